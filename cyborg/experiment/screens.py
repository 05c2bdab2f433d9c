"""What a seat can show and what a hand can do, apart from any window system."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ScreenKind = Literal["blank", "text", "target", "cross", "scene", "rating"]


@dataclass(frozen=True)
class Screen:
    kind: ScreenKind = "blank"
    text: str = ""
    image: str | None = None
    percent: int = 0
    trial: int | None = None
    wants_click: bool = False


@dataclass(frozen=True)
class Press:
    button: str
    time: float


@dataclass(frozen=True)
class Scroll:
    notches: float
    time: float


@dataclass(frozen=True)
class Key:
    name: str


Input = Press | Scroll | Key


class Surface:
    """A monitor. This one is imaginary: it shows nothing and takes no time."""

    refresh_hz: float | None = None
    """Set where flips follow the monitor's refresh, so that frames can be counted."""
    screen_px: tuple[int, int] | None = None
    scene_px: tuple[int, int] | None = None
    scaling = 1.0

    def load(self, target: str, scenes: Sequence[str]) -> None:
        """Read a block's images, and let go of the previous block's."""

    def prepare(self, scene: str) -> None:
        """Get a loaded scene ready to be drawn at once."""

    def show(self, screen: Screen, now: float) -> float:
        """Draw and flip; return the time of the flip."""
        return now

    def close(self) -> None:
        pass


class Hand:
    """Where a seat's input comes from: a mouse, or a simulated person."""

    def see(self, screen: Screen, time: float) -> None:
        """Take note of a screen that has just appeared."""

    def poll(self, now: float) -> Sequence[Input]:
        return ()

    def wake_at(self) -> float:
        return math.inf
