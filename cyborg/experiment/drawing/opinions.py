"""Opinions as a table: each name in the middle, and its answer as an arrow to one side."""

from collections.abc import Sequence

from cyborg.experiment.drawing.marks import MarkedScreen
from cyborg.experiment.screens import Tile

# Okabe and Ito's sky blue and orange, which all kinds of colour blindness tell apart.
_COLOURS = {True: (86, 180, 233), False: (230, 159, 0)}
_BLACK = (0, 0, 0)
# In heights of a letter.
_ROW, _ARROW, _BAR, _BAR_HEIGHT, _SMALL, _NUMBER = 2.1, 1.5, 6.0, 0.55, 0.75, 2.8


def draw_opinions(
    sheet: MarkedScreen, tiles: Sequence[Tile], legend: Sequence[str], present_side: int
) -> None:
    """`legend` words the two kinds of bar. `present_side` is -1 for the left, or 1."""
    px = sheet.px
    names = max(sheet.width_of(_one_line(tile.label)) for tile in tiles) / 2 + px
    arrow = max(sheet.width_of(_one_line(tile.answer)) for tile in tiles) + px
    for tile, above in zip(tiles, (tiles[0], *tiles), strict=False):
        if tile.source != above.source:
            sheet.box(-names, names, sheet.y - px / 4, 1)
            sheet.skip(0.5)
        if tile.centred:
            _centred(sheet, tile)
            continue
        y = sheet.y - _ROW * px / 2
        sheet.write(_one_line(tile.label), 0, y)
        if tile.own:
            sheet.box(px / 3 - names, names - px / 3, y, 1.7 * px, hollow=True)
        if tile.present is None:
            sheet.write(_one_line(tile.answer), names + arrow / 2, y, _SMALL)
        else:
            side = present_side if tile.present else -present_side
            tip = _arrow(sheet, tile, side, names, names + arrow, y)
            _bars(sheet, tile, side, tip + px / 2, y)
        sheet.skip(_ROW)
    kinds = ([tile.rating for tile in tiles], [tile.confidence for tile in tiles])
    for text, values, hollow in zip(map(_one_line, legend), kinds, (False, True), strict=False):
        if any(value is not None for value in values):
            y, half = sheet.y - 0.8 * px, sheet.width_of(text, _SMALL) / 2
            sheet.box(-half - 1.25 * px, -half + px / 4, y, _BAR_HEIGHT * px, hollow)
            sheet.write(text, px, y, _SMALL)
            sheet.skip(1.1)


def _centred(sheet: MarkedScreen, tile: Tile) -> None:
    """The same shape and colour for both answers, with any bar growing from the middle."""
    px = sheet.px
    sheet.paragraphs(_one_line(tile.label), _SMALL)
    sheet.paragraphs(_one_line(tile.answer), _ARROW)
    for percent, hollow in ((tile.rating, False), (tile.confidence, True)):
        if percent is not None:
            half = _BAR * px * percent / 200
            sheet.box(-half, half, sheet.y - px / 2, _BAR_HEIGHT * px, hollow)
            sheet.box(-_BAR * px / 2, _BAR * px / 2, sheet.y - px / 2, 1)
            sheet.skip(1)
            sheet.paragraphs(_figure(tile, percent, hollow), _SMALL)


def _arrow(sheet: MarkedScreen, tile: Tile, side: int, begin: float, end: float, y: float) -> float:
    """Return how far out its tip is."""
    half = _ARROW * sheet.px / 2
    corners = ((begin, -half), (end, -half), (end + half, 0), (end, half), (begin, half))
    sheet.shape(*((side * x, y + up) for x, up in corners), colour=_COLOURS[bool(tile.present)])
    sheet.write(_one_line(tile.answer), side * (begin + end) / 2, y, colour=_BLACK)
    return end + half


def _bars(sheet: MarkedScreen, tile: Tile, side: int, begin: float, y: float) -> None:
    """They grow outwards, along a line whose end is 100%."""
    px, both = sheet.px, None not in (tile.rating, tile.confidence)
    end = begin + _BAR * px
    for percent, hollow in ((tile.rating, False), (tile.confidence, True)):
        if percent is not None:
            at, reach = (
                y + both * (-0.42 if hollow else 0.42) * px,
                begin + _BAR * px * percent / 100,
            )
            sheet.box(side * begin, side * reach, at, _BAR_HEIGHT * px, hollow)
            sheet.box(side * reach, side * end, at, 1)
            figure = _figure(tile, percent, hollow)
            room = max(_NUMBER * px, sheet.width_of(figure, _SMALL) + px / 2)
            sheet.write(figure, side * (end + room / 2), at, _SMALL)


def _figure(tile: Tile, percent: int, hollow: bool) -> str:
    return _one_line(tile.rated) if tile.rated and not hollow else f"{percent}%"


def _one_line(text: str) -> str:
    return " ".join(text.split())
