"""Draws a seat's screens as pictures, without a window or PsychoPy."""

import sys
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from cyborg.experiment.bindings import present_side
from cyborg.experiment.drawing.composer import Composer
from cyborg.experiment.drawing.marks import (
    RIGHT_TO_LEFT_MARK,
    Line,
    Mark,
    PictureMark,
    Role,
    ShapeMark,
    is_right_to_left,
)
from cyborg.experiment.layout import Layout
from cyborg.protocol.fonts import font_for
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.stimuli.images import read_picture

_SYSTEM_FONT = {"linux": "DejaVu Sans", "darwin": "Helvetica"}.get(sys.platform, "Arial")


class StillPainter:
    """Lays screens out as this seat's window does. `files` are the pictures, by content hash."""

    def __init__(
        self, protocol: Protocol, seat: Seat, size_px: tuple[int, int], files: Mapping[str, Path]
    ) -> None:
        self.font, layout = font_for(protocol) or _SYSTEM_FONT, Layout(seat.monitor, size_px[0])
        self.background = layout.grey(protocol.look.background_percent)
        self._sized = lru_cache(16)(
            lambda key, role: self.composer.sized(read_picture(files[key]).convert("RGB"), role)
        )
        side = present_side(protocol, seat.keys)
        self.composer: Composer = Composer(
            protocol, layout, size_px, side, self._measure, self._size_of
        )

    def paint(self, marks: Iterable[Mark]) -> Image.Image:
        width, height = self.composer.window_px
        still = Image.new("RGB", (width, height), self.background)
        draw = ImageDraw.Draw(still)

        def place(x: float, y: float) -> tuple[float, float]:
            return width / 2 + x, height / 2 - y

        for mark in marks:
            match mark:
                case PictureMark():
                    image = self._sized(mark.key, mark.role)
                    left, top = place(mark.x - image.width / 2, mark.y + image.height / 2)
                    still.paste(image, (round(left), round(top)))
                case ShapeMark():
                    draw.polygon(_inside([place(*corner) for corner in mark.corners]), mark.colour)
                case Line():
                    face = _face(self.font, mark.px)
                    draw.text(place(mark.x, mark.y), _as_seen(mark.text), mark.colour, face, "mm")
        return still

    def _measure(self, text: str, px: int) -> float:
        return _face(self.font, px).getlength(text)

    def _size_of(self, key: str, role: Role) -> tuple[int, int]:
        return self._sized(key, role).size


def _inside(corners: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Pillow also fills a polygon's right and lower edge, which OpenGL leaves out."""
    right, bottom = map(max, zip(*corners, strict=True))
    return [(x - (x == right), y - (y == bottom)) for x, y in corners]


@cache
def _face(family: str, px: int) -> ImageFont.FreeTypeFont:
    """A window asks for whole points, of which three are four pixels."""
    from matplotlib.font_manager import FontProperties, findfont

    file = str(findfont(FontProperties(family=[family])))
    return ImageFont.truetype(file, int(0.75 * px) / 0.75, layout_engine=ImageFont.Layout.BASIC)


def _as_seen(text: str) -> str:
    """Return a line from left to right, with Arabic letters joined, as PsychoPy sets it."""
    if not any(map(is_right_to_left, text)):
        return text
    from arabic_reshaper import reshape
    from bidi import get_display

    return str(get_display(reshape(text))).replace(RIGHT_TO_LEFT_MARK, "")
