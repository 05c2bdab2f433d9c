"""Slides the target's photo over the scene at several sizes. A baseline that knows no faces."""

from pathlib import Path

import cv2

from cyborg.arrays import Pixels
from cyborg.vision.engine import Face, Match
from cyborg.vision.plugin import VisionPlugin

_WIDTH_PX = 200  # scenes are searched at this size
_SIDES_PX = (14, 18, 23, 29, 36, 45)


class Correlation:
    def __init__(self, weights: Path | None) -> None:
        self._templates: dict[str, list[Pixels]] = {}

    def learn_target(self, key: str, pixels: Pixels) -> None:
        self._templates.setdefault(key, []).extend(_grey(pixels, side) for side in _SIDES_PX)

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        scene, zoom = _grey(pixels, _WIDTH_PX), pixels.shape[1] / _WIDTH_PX
        places = []
        for template in self._templates[target]:
            scores = cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED)
            _, best, _, (left, top) = cv2.minMaxLoc(scores)
            box = left, top, left + template.shape[1], top + template.shape[0]
            places.append(Face(tuple(zoom * edge for edge in box), max(0.0, 1 - best)))
        return Match.of([min(places, key=lambda place: place.distance)])


def _grey(pixels: Pixels, width_px: int) -> Pixels:
    size = width_px, max(1, round(width_px * pixels.shape[0] / pixels.shape[1]))
    return cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


CORRELATION = VisionPlugin(Correlation, threshold=0.3)
