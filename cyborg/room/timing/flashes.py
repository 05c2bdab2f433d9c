"""A white patch for a photodiode. It is drawn as a scene is, and where a scene's middle is."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Pixels
from cyborg.experiment.screens import Input, InputDevice, Key, Press, Renderer, Screen
from cyborg.protocol.protocol import Protocol
from cyborg.util.errors import refusal

_PATCH, _PATCH_DEG = "patch", 3.0
# Irregular, so that a flash can be taken neither for its neighbour nor for a dark spell.
LIT_S, DARK_S = (0.2, 0.3), (0.25, 0.45)
_POLL_S = 0.01
_PLACING = "Fix the photodiode on the square, then click. Escape stops."

PATCH_PROTOCOL = Protocol.model_validate(
    {"trial": dict.fromkeys(("scene_width_deg", "scene_height_deg", "target_deg"), _PATCH_DEG)}
)


def white(_: str) -> Pixels:
    """Return the patch's picture, whatever key is asked for."""
    return np.full((2, 2, 3), 255, np.uint8)


@dataclass(frozen=True)
class Flash:
    """The times of the flips that brought the patch and took it away."""

    on: float
    off: float


class Flasher:
    """`renderer` has PATCH_PROTOCOL's sizes and reads `white`."""

    def __init__(self, renderer: Renderer, device: InputDevice, clock: Callable[[], float]) -> None:
        self._renderer, self._device, self._clock = renderer, device, clock
        self._rng = random.Random(0)
        self._screen = Screen()
        renderer.load(_PATCH, [_PATCH])
        renderer.prepare([_PATCH])

    def await_click(self) -> None:
        while not any(isinstance(each, Press) for each in self._wait(10 * _POLL_S)):
            self._show(Screen("target", _PLACING, _PATCH))

    def rest(self, seconds: float) -> None:
        self._show(Screen())
        self._wait(seconds)

    def flash(self, lit: Callable[[float], None], dark: Callable[[float], None]) -> Flash:
        """Call `lit` and `dark` as the patch comes and goes, each with that time."""
        lit(on := self._show(Screen("scene", images=(_PATCH,))))
        self._wait(self._rng.uniform(*LIT_S))
        dark(off := self._show(Screen()))
        self._wait(self._rng.uniform(*DARK_S))
        return Flash(on, off)

    def _show(self, screen: Screen) -> float:
        """Return once it has lit up."""
        self._screen = screen
        times = [
            self._renderer.show(screen, self._clock()) for _ in range(1 + self._renderer.queued)
        ]
        return times[0]

    def _wait(self, seconds: float) -> list[Input]:
        """Where frames are counted, flip all the while, as a trial does."""
        until, inputs = self._clock() + seconds, list[Input]()
        while (left_s := until - self._clock()) > 0:
            if self._renderer.refresh_hz:
                self._renderer.show(self._screen, self._clock())
            else:
                time.sleep(min(left_s, _POLL_S))
            inputs += self._device.poll(self._clock())
            if Key("escape") in inputs:
                raise refusal("stopped with Escape; nothing was stored")
        return inputs
