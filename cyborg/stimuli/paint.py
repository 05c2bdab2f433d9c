"""Soft-edged masks, and a grey canvas on which they are painted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[np.floating[Any]]


class Canvas:
    """A transparent picture with coordinates `x` (1, columns) and `y` (rows, 1), y downwards."""

    def __init__(self, left: float, top: float, right: float, bottom: float, unit_px: float):
        self._unit_px = unit_px
        self.x: Field = np.arange(left, right, 1 / unit_px).astype(np.float32)[None, :]
        self.y: Field = np.arange(top, bottom, 1 / unit_px).astype(np.float32)[:, None]
        self._tone = np.zeros((self.y.size, self.x.size), np.float32)
        self._cover = np.zeros_like(self._tone)

    def inside(self, depth: Field) -> Field:
        """Return the mask of where `depth` is positive, its edge one pixel soft."""
        return ramp(depth * self._unit_px + 0.5)

    def paint(self, mask: Field, tone: Field | float) -> None:
        self._tone += mask * (tone - self._tone)
        self._cover += mask * (1 - self._cover)

    def image(self) -> Image.Image:
        """Return the picture as grey and alpha."""
        grey = self._tone / np.maximum(self._cover, 1e-3)
        bands = ((ramp(band) * 255).astype(np.uint8) for band in (grey, self._cover))
        return Image.merge("LA", [Image.fromarray(band) for band in bands])


def ramp(values: Field) -> Field:
    """Return a mask that rises from 0 to 1 where the values do."""
    return values.clip(0, 1)


def blob(x: Field, y: Field, width: float, height: float) -> Field:
    """Return a smooth spot that is 1 at the origin."""
    fall = 1 - 0.25 * (np.square(x / width) + np.square(y / height))
    return np.square(np.square(ramp(fall)))


def oval(x: Field, y: Field, width: float, height: float) -> Field:
    """Return roughly the depth inside an ellipse with these half-axes, negative outside."""
    radius: Field = np.sqrt(np.square(x / width) + np.square(y / height))
    return (1 - radius) * min(width, height)
