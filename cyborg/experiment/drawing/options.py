"""What a person chooses among: a form's answers, and the points of a labelled scale."""

from cyborg.experiment.drawing.marks import LEADING, MarkedScreen, wrapped
from cyborg.experiment.screens import Screen

# In heights of a letter.
_SMALL, _NARROWEST_LIST, _NARROWEST_POINT, _WIDEST_POINT, _BOX = 0.8, 12, 2.5, 8, 1.3


def draw_list(sheet: MarkedScreen, screen: Screen) -> None:
    """Each answer has a frame. The marked one has an arrow at either side."""
    px, rows = sheet.px, [*screen.options, *screen.ways]
    half = max(_NARROWEST_LIST * px, min(max(map(sheet.width_of, rows)), sheet.line_width)) / 2 + px
    for place, text in enumerate(rows):
        is_way = place >= len(screen.options)
        sheet.skip(1 if place in (0, len(screen.options)) else 0.3)
        top = sheet.y
        sheet.skip(0.25)
        sheet.paragraphs(text, _SMALL if is_way else 1)
        sheet.skip(0.25)
        middle, height = (top + sheet.y) / 2, top - sheet.y
        if not is_way or place == screen.chosen:
            sheet.box(-half, half, middle, height, hollow=True)
        for side in (-1, 1) if place == screen.chosen else ():
            tip, foot = side * (half + px / 4), side * (half + 1.25 * px)
            sheet.shape((tip, middle), (foot, middle + px / 2), (foot, middle - px / 2))
    sheet.width = max(sheet.width, 2 * half + 2.5 * px)  # so that no arrow changes the size


def draw_points(sheet: MarkedScreen, screen: Screen) -> None:
    """Each point is a box above its label. A two-sided scale has a gap, and its answers on top."""
    px, count = sheet.px, len(screen.options)
    words = (word for label in screen.options for word in label.split())
    widest_word = max((sheet.width_of(word, _SMALL) for word in words), default=0)
    widest = max(sheet.width_of(label, _SMALL) for label in screen.options)
    room = max(widest_word, min(widest, _WIDEST_POINT * px, sheet.line_width / count - px))
    apart, gap = max(_NARROWEST_POINT * px, room + 0.7 * px), px if screen.ways else 0
    sheet.skip(1)
    for side, answer in zip((-1, 1), screen.ways, strict=False):
        sheet.write(answer, side * (count * apart / 4 + gap), sheet.y - px / 2)
        sheet.box(side * gap, side * (count * apart / 2 + gap), sheet.y - 1.3 * px, 2)
    sheet.skip(1.8 if screen.ways else 0)
    y, most_lines = sheet.y - _BOX * px / 2, 1
    for place, label in enumerate(screen.options):
        x = (place - (count - 1) / 2) * apart + (gap if 2 * place >= count else -gap)
        sheet.box(x - _BOX * px / 2, x + _BOX * px / 2, y, _BOX * px, hollow=place != screen.chosen)
        lines = list(wrapped(label, lambda line: sheet.width_of(line, _SMALL) <= room))
        for number, line in enumerate(lines):
            sheet.write(line, x, y - (1.5 + number * LEADING * _SMALL) * px, _SMALL)
        most_lines = max(most_lines, len(lines))
    sheet.skip(_BOX + 0.5 + most_lines * LEADING * _SMALL)
