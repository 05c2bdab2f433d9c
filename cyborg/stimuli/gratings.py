"""Two intervals of six gratings, of which one has more contrast (Bahrami et al. 2010)."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from PIL import Image

from cyborg.stimuli.drawn import DrawnBlock, standardised
from cyborg.stimuli.manifest import ManifestRow

SIDE_DEG = 19.2
BASE_CONTRAST = 0.1
INCREMENTS = (0.015, 0.035, 0.07, 0.15)
PATCHES = 6
_GRADED = 0.008, 0.6  # the least increment is one grey level
_RADIUS_DEG, _SD_DEG, _CYCLES_PER_DEG = 8.0, 0.45, 1.5
_PX_PER_DEG = 40
_MID_GREY = 128


def draw_gratings(contrasts: Sequence[float], phase: float) -> Image.Image:
    """Return a ring of upright Gabor patches of these Michelson contrasts, linear in luminance."""
    side_px = round(SIDE_DEG * _PX_PER_DEG)
    degrees = (np.arange(side_px) - (side_px - 1) / 2) / _PX_PER_DEG
    signal = np.zeros((side_px, side_px))
    for place, contrast in enumerate(contrasts):
        angle = math.tau * place / len(contrasts)
        x, y = degrees - _RADIUS_DEG * math.sin(angle), degrees + _RADIUS_DEG * math.cos(angle)
        across, down = np.exp(-0.5 * np.square(np.array([x, y]) / _SD_DEG))
        signal += np.outer(down, contrast * across * np.cos(math.tau * _CYCLES_PER_DEG * x + phase))
    return Image.fromarray(np.rint(_MID_GREY * (1 + signal)).astype(np.uint8))


def oddball_intervals(block: DrawnBlock, levels: int = 1) -> Iterator[ManifestRow]:
    """`present` says that the oddball is in the first interval. Each block has its own phase.

    With several `levels`, each trial has a row for each of so many contrasts, for a staircase.
    """
    phase = block.rng.uniform(0, math.tau)

    @cache
    def picture(place: int | None = None, increment: float = 0) -> str:
        contrasts = [BASE_CONTRAST + increment * (n == place) for n in range(PATCHES)]
        name = "even" if place is None else f"odd-{place + 1}-{1000 * increment:05.1f}"
        return block.save(draw_gratings(contrasts, phase), name.removesuffix(".0"), "png")

    def row(first: bool, place: int, increment: float, **more: str) -> ManifestRow:
        odd, even = picture(place, increment), picture()
        extra = {
            "second": even if first else odd,
            "contrast": f"{increment:g}",
            "place": str(place + 1),
        }
        return ManifestRow(odd if first else even, block.name, "", first, extra | more)

    if levels > 1:
        for item, (first, place) in enumerate(block.crossed(PATCHES), start=1):
            for increment in np.geomspace(*_GRADED, levels).round(4).tolist():
                yield row(first, place, increment, item=str(item), level=f"{increment:g}")
        return
    hardness = [-math.log(increment) for increment in INCREMENTS]
    for first, kind in block.crossed(len(INCREMENTS) * PATCHES):
        place, level = divmod(kind, len(INCREMENTS))
        yield row(
            first, place, INCREMENTS[level], difficulty=standardised(hardness[level], hardness)
        )
