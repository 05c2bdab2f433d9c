"""What the preview shows of a plan: one condition's screens and timeline, on one scene."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle

from PIL import Image

from cyborg.experiment.drawing.marks import Line, Mark
from cyborg.experiment.drawing.still import StillPainter
from cyborg.experiment.storyboard import Frame, Storyboard
from cyborg.protocol.rig import Eeg, Seat
from cyborg.protocol.schedule import Block, Item, Schedule
from cyborg.protocol.scheduling import period
from cyborg.study.plan import Plan
from cyborg.study.plan_text import describe_plan
from cyborg.util.errors import refusal

_MOST_ROWS_TRIED = 24


@dataclass(frozen=True)
class Still:
    """A frame as it is laid out. Its `name` changes whenever its picture does."""

    frame: Frame
    marks: tuple[Mark, ...]
    painter: StillPainter

    @cached_property
    def name(self) -> str:
        composer = self.painter.composer
        sizes = composer.window_px, composer.box_px("scene"), composer.box_px("target")
        look = self.painter.font, self.painter.background, composer.layout, sizes
        return hashlib.sha256(repr((self.marks, look)).encode()).hexdigest()[:16]

    @property
    def words(self) -> str:
        return " ".join(mark.text for mark in self.marks if isinstance(mark, Line))

    def picture(self) -> Image.Image:
        return self.painter.paint(self.marks)


class PlanView:
    """The screens are those of the rig's first seat, or of a usual one."""

    def __init__(self, plan: Plan, screen_px: tuple[int, int]) -> None:
        if plan.stimuli is None:
            raise refusal("the protocol names no stimuli; set stimuli.folder, or pass --stimuli")
        self.plan, protocol = plan, plan.protocol
        self.seat = plan.rig.seats[0] if plan.rig else Seat(name="seat1", eeg=Eeg())
        self.painter = StillPainter(protocol, self.seat, screen_px, plan.images)
        self.conditions: list[str | None] = [c.name for c in protocol.conditions] or [None]
        self.scenes = [(name, item) for name, items in plan.blocks.items() for item in items]

    @cached_property
    def lines(self) -> list[str]:
        """The plan, as `check` prints it."""
        return list(describe_plan(self.plan))

    @property
    def visits(self) -> int:
        """The last one that has parts of its own."""
        return max(
            (visit for part in self.plan.protocol.session for visit in part.visits), default=1
        )

    @property
    def people(self) -> int:
        """As many as the rig seats, and two at least where teammates are shown."""
        variants = [variant for _, variant in self.plan.protocol.variants()]
        alone = self.plan.protocol.has_staircase
        shown = not alone and any(
            "teammates" in each.opinions_shown
            or ("ratings" in each.opinions_shown and not each.machines)
            for each in variants
        )
        return max(len(self.plan.rig.seats) if self.plan.rig and not alone else 1, 1 + shown)

    def stills(
        self, condition: str | None, scene: int = 0, people: int = 0, visit: int = 1
    ) -> list[Still]:
        """`scene` counts through the set from 0."""
        schedule, block = self._session(condition, *self.scenes[scene], visit)
        story = Storyboard(self.plan.protocol, schedule, block, self.seat, people or self.people)
        marks = self.painter.composer.marks
        return [Still(frame, tuple(marks(frame.screen)), self.painter) for frame in story.frames()]

    def timeline(self, condition: str | None, scene: int) -> Iterator[tuple[str, float, bool]]:
        """Yield each step's words, its ms, and whether that is fixed and not up to the person."""
        protocol = self.plan.protocol.under(condition)
        line = protocol.timeline()
        for step in line.drawn(line.listed(self.scenes[scene][1].number)).steps:
            if step.in_plan():
                ms = step.planned_ms or protocol.simulation.response_ms
                yield step.in_plan(), ms, bool(step.planned_ms) and step.kind != "rating"
        if protocol.shown_as_feedback:
            ms = protocol.feedback.duration_ms
            yield f"feedback {ms:g} ms", ms, True

    def _session(
        self, condition: str | None, name: str, item: Item, visit: int
    ) -> tuple[Schedule, Block]:
        """Return a session's schedule, and its first block of the condition, led by this scene."""
        rows = range(min(period(self.plan.protocol, self.plan.blocks), _MOST_ROWS_TRIED))
        for schedule in (self.plan.schedule(row, visit) for row in rows):
            scored = [block for block in schedule.blocks if not block.practice]
            if carrying := [block for block in scored if block.condition == condition]:
                break
        old = (carrying or scored)[0]
        others = cycle(self.plan.blocks[name])
        trials = dict(zip(old.trials, chain([item], others), strict=False))
        new = old.model_copy(update={"trials": trials, "condition": condition})
        blocks = tuple(new if block is old else block for block in schedule.blocks)
        return schedule.model_copy(update={"blocks": blocks}), new
