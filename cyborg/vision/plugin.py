"""What a lab's own vision engine is, and the checks on all that it returns."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cyborg.arrays import Pixels
from cyborg.util.plugins import VISION
from cyborg.vision.engine import Engine, Face, Match, TargetFaceError

FARTHEST = 10.0


@dataclass(frozen=True)
class VisionPlugin:
    """What a lab's package gives to add a vision engine."""

    create: Callable[[Path | None], Engine]
    """Is given the machine's `weights` folder, if the protocol names one."""
    threshold: float
    """The distance, between 0 and 1, at which its vote turns until trials give a better one."""

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError(f"the threshold is {self.threshold}, but must lie between 0 and 1")


@cache
def vision_plugin(name: str) -> VisionPlugin:
    """Load the installed vision engine of this name."""
    return VISION.load(name, VisionPlugin)


class CheckedEngine:
    """A plugin's engine, which raises only TargetFaceError and PluginError."""

    def __init__(self, name: str, weights: Path | None) -> None:
        self._name, plugin = name, vision_plugin(name)
        with VISION.guard(name, "could not start"):
            self._engine = plugin.create(weights)

    def learn_target(self, key: str, pixels: Pixels) -> None:
        with VISION.guard(self._name):
            try:
                return self._engine.learn_target(key, pixels)
            except TargetFaceError as error:
                unusable = error
        raise unusable

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        with VISION.guard(self._name):
            # A copy, because the other machines look at the same pixels.
            found: object = self._engine.match(pixels.copy(), target, remember)
            if not isinstance(found, Match):
                raise VISION.error(self._name, f"returned a {type(found).__name__}, not a Match")
            distance = None if found.distance is None else self._distance(found.distance)
            faces = tuple(map(self._face, found.nearest_first))
            return Match(distance, operator.index(found.faces), faces)

    def _distance(self, value: float) -> float:
        if not 0 <= value <= FARTHEST:
            what = f"returned the distance {value}, not one from 0 to {FARTHEST:g}"
            raise VISION.error(self._name, what)
        return float(value)

    def _face(self, face: Face) -> Face:
        left, top, right, bottom = box = tuple(map(float, face.box_px))
        if not (all(map(math.isfinite, box)) and left < right and top < bottom):
            raise VISION.error(self._name, f"returned {box}, not left, top, right and bottom")
        return Face((left, top, right, bottom), self._distance(face.distance))
