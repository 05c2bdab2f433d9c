"""Lays out each kind of screen so that nothing runs off the window."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL import Image

from cyborg.experiment.drawing.marks import (
    Line,
    Mark,
    MarkedScreen,
    Measure,
    PictureMark,
    Role,
    ShapeMark,
)
from cyborg.experiment.drawing.opinions import draw_opinions
from cyborg.experiment.drawing.options import draw_list, draw_points
from cyborg.experiment.layout import Layout
from cyborg.experiment.screens import Screen
from cyborg.protocol.protocol import Protocol

_USED_SHARE = 0.96  # of the window
_LONGEST_LINE, _HEADING, _SMALL = 48, 1.6, 0.8  # in heights of a letter
_SMALLEST_PX = 4


@dataclass(frozen=True)
class Composer:
    """Pictures keep their size, and the middle if there is room. Text shrinks until all fits."""

    protocol: Protocol
    layout: Layout
    window_px: tuple[int, int]
    present_side: int
    measure: Measure
    size_of: Callable[[str, Role], tuple[int, int]]

    @property
    def text_px(self) -> int:
        return max(10, self.layout.px(self.protocol.look.text_deg))

    def box_px(self, role: Role) -> tuple[int, int]:
        """Return the room for a picture."""
        trial, px = self.protocol.trial, self.layout.px
        return {
            "scene": (px(trial.scene_width_deg), px(trial.scene_height_deg)),
            "target": (px(trial.target_deg),) * 2,
            "page": (round(0.9 * self.window_px[0]), self.window_px[1] // 2),
        }[role]

    def sized(self, image: Image.Image, role: Role) -> Image.Image:
        """Return a picture as it appears in a role. A page's is neither enlarged nor stretched."""
        box, layout = self.box_px(role), self.layout
        if role == "page":
            scale = min(1, box[0] / image.width, box[1] / image.height)
            box = 2 * math.ceil(scale * image.width / 2), 2 * math.ceil(scale * image.height / 2)
        sized = image.resize(layout.fit(image.size, box), Image.Resampling.LANCZOS)
        return sized.point(layout.level) if layout.monitor.gamma else sized

    def misfit(self) -> str | None:
        """Say what to do if the window is too small for the scenes."""
        needed, (width, height) = self.needed_px(), self.window_px
        if needed[0] <= width and needed[1] <= height:
            return None
        return (
            f"the scene needs {needed[0]} x {needed[1]} pixels and the window has {width} x "
            f"{height}; check the rig's width_cm and distance_cm, or move the seat closer"
        )

    def needed_px(self) -> tuple[int, int]:
        """Return the least window for the scenes, with a question and advice where they join."""
        (width, height), across, lines = self.box_px("scene"), 1, 0
        for _, protocol in self.protocol.variants():
            line = protocol.timeline()
            for place, scene in line.scenes.items():
                across = max(across, len(scene.image))
                if scene.until:
                    lines = max(lines, 6 if line.advice(line.stage(place)) else 3)
        return across * width + (across - 1) * self.text_px, height + lines * self.text_px

    def marks(self, screen: Screen) -> list[Mark]:
        width, height = (_USED_SHARE * each for each in self.window_px)
        px = self.text_px
        while True:
            sheet, shown = self._sheet(screen, px)
            if (sheet.width <= width and -sheet.y <= height) or px <= _SMALLEST_PX:
                break
            px = int(0.9 * px)
        rise = -(sheet.y / 2 if sheet.centre is None else sheet.centre)
        if screen.text or screen.tiles:
            rise = min(max(rise, -height / 2 - sheet.y), height / 2)
        marks = [_raised(mark, round(rise)) for mark in sheet.marks[:shown]]
        if screen.footer:
            foot = replace(sheet, marks=[], y=0)
            foot.paragraphs(screen.footer)
            marks += [_raised(mark, round(-height / 2 - foot.y)) for mark in foot.marks]
        return marks

    def _sheet(self, screen: Screen, px: int) -> tuple[MarkedScreen, int | None]:
        """Return it, and how many of its marks show, if not all."""
        look = self.protocol.look
        ink = self.layout.grey(look.cross_percent if screen.kind == "cross" else look.text_percent)
        sheet = MarkedScreen(
            px, ink, self.measure, min(0.9 * self.window_px[0], _LONGEST_LINE * px)
        )
        if screen.kind == "cross":
            arm = self.layout.px(look.cross_deg)
            for across, up in ((arm, max(2, arm // 8)), (max(2, arm // 8), arm)):
                corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
                sheet.shape(*((x * across / 2, y * up / 2) for x, y in corners))
        if screen.heading:
            sheet.paragraphs(screen.heading, _SMALL if screen.kind == "form" else _HEADING)
            sheet.skip(1)
        if screen.tiles:
            draw_opinions(sheet, screen.tiles, screen.labels, self.present_side)
            sheet.skip(bool(screen.text))
        advice = len(sheet.marks)
        self._pictures(sheet, screen)
        sheet.paragraphs(screen.text)
        if screen.options:
            (draw_list if screen.kind == "form" else draw_points)(sheet, screen)
            sheet.skip(1)
            sheet.paragraphs(screen.hint, _SMALL)
        elif screen.kind == "rating":
            self._rating(sheet, screen)
        elif screen.percent:
            self._scale(sheet, screen.percent, sheet.px / 2)
        return sheet, advice if screen.kind == "advice" else None

    def _pictures(self, sheet: MarkedScreen, screen: Screen) -> None:
        role: Role = "scene" if screen.images else "page" if screen.kind == "text" else "target"
        if not (keys := screen.images or ((screen.image,) if screen.image else ())):
            return
        width, height = self.box_px(role)
        # Advice keeps its place and size, whatever the shape of a trial's pictures.
        if not screen.tiles:
            height = max(self.size_of(key, role)[1] for key in keys)
        middle, apart = round(sheet.y - height / 2), (width + self.text_px) // 2 * (len(keys) - 1)
        sheet.marks += [
            PictureMark(k, role, x, middle) for k, x in zip(keys, (-apart, apart), strict=False)
        ]
        sheet.y, sheet.centre = middle - height / 2, None if role == "page" else middle
        sheet.skip(bool(screen.text))

    def _rating(self, sheet: MarkedScreen, screen: Screen) -> None:
        sheet.centre, half = self._scale(sheet, screen.percent, sheet.px)
        sheet.skip(1)
        below = sheet.y
        sheet.paragraphs(f"{screen.percent}%")
        if screen.labels:
            low, high, hint = screen.labels
            # Ends that would run into the percentage go under it.
            room = 2 * half - sheet.width_of("100%") - sheet.px
            crowded = max(sheet.width_of(each, _SMALL) for each in (low, high)) > room
            for text, x in ((low, -half), (high, half)):
                sheet.write(text, x, (sheet.y if crowded else below) - 0.6 * sheet.px, _SMALL)
            sheet.skip(1.5)
            sheet.paragraphs(hint, _SMALL)

    def _scale(self, sheet: MarkedScreen, percent: int, height: float) -> tuple[float, float]:
        """Return the height of its middle, and half its width."""
        width = min(self.layout.px(self.protocol.rating.width_deg), 0.9 * self.window_px[0])
        sheet.skip(1)
        y = sheet.y - height / 2
        sheet.box(-width / 2, width / 2, y, height, hollow=True)
        sheet.box(-width / 2, width * (percent / 100 - 0.5), y, height)
        sheet.y -= height
        return y, width / 2


def _raised(mark: Mark, by: int) -> Mark:
    if isinstance(mark, Line | PictureMark):
        return replace(mark, x=round(mark.x), y=round(mark.y) + by)
    return ShapeMark(tuple((x, y + by) for x, y in mark.corners), mark.colour)
