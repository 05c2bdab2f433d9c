"""Marks that are set one under the other. Pixels count from the middle, rightwards and upwards."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

Colour = tuple[int, int, int]
Role = Literal["scene", "target", "page"]
Measure = Callable[[str, int], float]
"""The width of a line of text whose letters are so many pixels high."""

LEADING = 1.2
_IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff"
# A line may end after a space, or after an ideograph with its punctuation.
_WORDS = re.compile(rf"[{_IDEOGRAPHS}][\u3001\u3002\uff01-\uff1f]* *|[^ {_IDEOGRAPHS}]+ *| +")
RIGHT_TO_LEFT_MARK = "\u200f"


@dataclass(frozen=True)
class Line:
    """It is placed by its middle, as a picture is."""

    text: str
    px: int
    colour: Colour
    x: float
    y: float


@dataclass(frozen=True)
class PictureMark:
    """A picture at its place on the screen."""

    key: str
    role: Role
    x: float
    y: float


@dataclass(frozen=True)
class ShapeMark:
    """A filled convex polygon."""

    corners: tuple[tuple[float, float], ...]
    colour: Colour


Mark = Line | PictureMark | ShapeMark


@dataclass
class MarkedScreen:
    """`px` is the height of ordinary letters, and `y` how far down it is filled."""

    px: int
    ink: Colour
    measure: Measure
    line_width: float
    marks: list[Mark] = field(default_factory=list)
    y: float = 0
    width: float = 0
    centre: float | None = None
    """The height that belongs in the middle of the screen, if not the sheet's own middle."""

    def skip(self, lines: float) -> None:
        self.y -= lines * self.px

    def paragraphs(self, text: str, size: float = 1) -> None:
        px = round(size * self.px)
        for line in wrapped(text, lambda each: self.measure(each, px) <= self.line_width):
            self.write(line, 0, self.y - LEADING * px / 2, size)
            self.y -= LEADING * px

    def write(
        self, text: str, x: float, y: float, size: float = 1, colour: Colour | None = None
    ) -> None:
        if text.strip():
            self.marks.append(Line(text, round(size * self.px), colour or self.ink, x, y))
            self.width = max(self.width, 2 * abs(x) + self.width_of(text, size))

    def width_of(self, text: str, size: float = 1) -> float:
        return self.measure(text, round(size * self.px))

    def shape(self, *corners: tuple[float, float], colour: Colour | None = None) -> None:
        self.marks.append(ShapeMark(corners, colour or self.ink))
        self.width = max(self.width, *(2 * abs(x) for x, _ in corners))

    def box(self, x: float, to_x: float, y: float, height: float, hollow: bool = False) -> None:
        """`y` is its middle."""
        left, right = sorted((round(x), round(to_x)))
        low, high, edge = round(y - height / 2), round(y + height / 2), max(1, self.px // 12)
        parts = [(left, right, low, high)]
        if hollow:
            parts = [(left, right, at, at + edge) for at in (low, high - edge)]
            parts += [(at, at + edge, low, high) for at in (left, right - edge)]
        for x0, x1, y0, y1 in parts:
            self.shape((x0, y0), (x1, y0), (x1, y1), (x0, y1))


def wrapped(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Yield the lines. PsychoPy would reverse a right-to-left paragraph before breaking it, and
    breaks none that lacks spaces."""
    for paragraph in text.expandtabs(4).splitlines():
        # Each line is reordered by itself, and must not take another direction from its first word.
        mark, line = RIGHT_TO_LEFT_MARK * is_right_to_left(paragraph), ""
        for word in [paragraph] if fits(paragraph) else _WORDS.findall(paragraph):
            for piece in [word] if fits(word.rstrip()) else word:
                if line and not fits((line + piece).rstrip()):
                    yield mark + line.rstrip()
                    line = ""
                line += piece
        yield mark + line.rstrip()


def is_right_to_left(text: str) -> bool:
    """By most of its letters, since it may well begin with the name of a key."""
    ways = [unicodedata.bidirectional(letter) for letter in text]
    return ways.count("R") + ways.count("AL") > ways.count("L")
