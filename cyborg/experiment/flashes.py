"""A white patch for a photodiode. It is drawn as a scene is, and where a scene's middle is."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Pixels
from cyborg.errors import refusal
from cyborg.experiment.screens import Hand, Input, Key, Press, Screen, Surface
from cyborg.protocol.protocol import Protocol

_PATCH, _PATCH_DEG = "patch", 3.0
# Irregular, so that a flash can be taken neither for its neighbour nor for a dark spell.
LIT_S, DARK_S = (0.2, 0.3), (0.25, 0.45)
_POLL_S = 0.01
_PLACING = "Fix the photodiode on the square, then click. Escape stops."

PATCH_PROTOCOL = Protocol.model_validate(
    {"trial": dict.fromkeys(("scene_width_deg", "scene_height_deg", "target_deg"), _PATCH_DEG)}
)


def white(_: str) -> Pixels:
    return np.full((2, 2, 3), 255, np.uint8)


@dataclass(frozen=True)
class Flash:
    """The times of the flips that brought the patch and took it away."""

    on: float
    off: float


class Flasher:
    """`surface` has PATCH_PROTOCOL's sizes and reads `white`."""

    def __init__(self, surface: Surface, hand: Hand, clock: Callable[[], float]) -> None:
        self._surface, self._hand, self._clock = surface, hand, clock
        self._rng = random.Random(0)
        surface.load(_PATCH, [_PATCH])
        surface.prepare(_PATCH)

    def await_click(self) -> None:
        while not any(isinstance(each, Press) for each in self._wait(10 * _POLL_S)):
            self._surface.show(Screen("target", _PLACING, _PATCH), self._clock())

    def rest(self, seconds: float) -> None:
        self._surface.show(Screen(), self._clock())
        self._wait(seconds)

    def flash(self, lit: Callable[[float], None], dark: Callable[[float], None]) -> Flash:
        """Call `lit` and `dark` straight after each flip, with its time."""
        lit(on := self._surface.show(Screen("scene", image=_PATCH), self._clock()))
        self._wait(self._rng.uniform(*LIT_S))
        dark(off := self._surface.show(Screen(), self._clock()))
        self._wait(self._rng.uniform(*DARK_S))
        return Flash(on, off)

    def _wait(self, seconds: float) -> list[Input]:
        until, inputs = self._clock() + seconds, list[Input]()
        while (left_s := until - self._clock()) > 0:
            time.sleep(min(left_s, _POLL_S))
            inputs += self._hand.poll(self._clock())
            if Key("escape") in inputs:
                raise refusal("stopped with Escape; nothing was stored")
        return inputs
