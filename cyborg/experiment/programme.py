"""What comes next in a session's script, and the message that puts it on the screens."""

from collections.abc import Sequence
from dataclasses import replace

from cyborg.experiment.advice import Adviser
from cyborg.experiment.attendance import Attendance
from cyborg.experiment.page_content import block_scores, page_content
from cyborg.experiment.script import PageStep, TrialStep, targets_of, write_script
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, Schedule
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Closed, Page, Start
from cyborg.record.state.adaptive import staircase_height
from cyborg.record.state.session import SessionState

RECORDED_PAGES = ("form", "resting")
"""A session is not complete without these, and they need the recorder."""


class Programme:
    """The conductor's script, read in the light of what has happened. It keeps no state of its own.

    A `place` is one in the script, and a `step` counts all that has been put on the screens.
    """

    def __init__(
        self,
        protocol: Protocol,
        schedule: Schedule,
        state: SessionState,
        room: Attendance,
        teammates: Sequence[str],
    ) -> None:
        self._protocol, self._schedule, self._items = protocol, schedule, schedule.items
        self._state, self._room, self._teammates = state, room, teammates
        self.script = write_script(protocol, schedule)
        recorded = (
            n
            for n, s in enumerate(self.script)
            if isinstance(s, PageStep) and s.page in RECORDED_PAGES
        )
        self.last_recorded_page = max(recorded, default=-1)

    @property
    def is_through(self) -> bool:
        """Whether every scored trial is settled. Some of the practice may have been left out."""
        scored = (number for number in reversed(self._items) if not is_practice(number))
        return all(self._state.trial(number).settled for number in scored)

    def place_after(self, place: int, interrupted: bool) -> int | None:
        """Return the next place that is still worth showing, or None at the end."""
        later = range(place + 1, len(self.script))
        return next((n for n in later if not self._is_moot(self.script[n], interrupted)), None)

    def page(self, page: PageStep, step: int, place: int) -> Page:
        shown = page_content(page, self._protocol, self._room.seats, self._state)
        block, condition = page.block, page.condition or self._schedule.condition
        shown["condition"] = block.condition if block else condition
        shown["targets"] = targets_of(block) if block else page.targets
        shown["voters"] = (*self._room.seats, *self._teammates)
        return Page(step=step, place=place, absent=self._room.absent, page=page.page, **shown)

    def way_back(self, block: Block) -> PageStep:
        """Return the page after an interruption. It also gives a new role the block's images."""
        preview = next(each for each in self.script if each.block is block)
        assert isinstance(preview, PageStep)
        return replace(preview, page="return")

    def start(self, trial: TrialStep, step: int, place: int, now: float) -> Start:
        item, protocol = self._items[trial.trial], self._protocol.under(trial.block.condition)
        if item.levels:
            item = item.at(staircase_height(self._state, self._protocol, trial.trial, step))
        seated, line = {machine.name for machine in protocol.machines}, protocol.timeline()
        return Start(
            step=step,
            place=place,
            absent=self._room.absent,
            without_eeg=self._room.without_eeg,
            without_machines=[m.name for m in self._protocol.machines if m.name not in seated],
            trial=trial.trial,
            block=trial.block.name,
            condition=trial.block.condition,
            scene=item.scene,
            target=item.target,
            images=item.images,
            cells=item.cells,
            drawn_ms=line.draw(f"{protocol.seed} durations {trial.trial}")
            | line.listed(item.number),
            at=now + self._protocol.trial.gap_ms / 1e3,
        )

    def adviser(self, trial: int) -> Adviser:
        people = self._room.seats, self._room.eeg_seats, self._teammates
        return Adviser(self._protocol, self._state, trial, *people)

    def truth(self, trial: int) -> Closed:
        return Closed(trial=trial, present=self._items[trial].present)

    def _is_moot(self, step: PageStep | TrialStep, interrupted: bool) -> bool:
        if step.block and step.block.spare and self._passed_before(step.block):
            return True
        if isinstance(step, TrialStep):
            return self._state.trial(step.trial).settled
        return step.page == "feedback" and (interrupted or not self._state.trial(step.trial).closed)

    def _passed_before(self, spare: Block) -> bool:
        """Only closed trials decide this, so a conductor that restarts finds the same."""
        blocks, mark = self._schedule.blocks, self._protocol.blocks.practice_pass_share or 0
        latest_first = reversed(blocks[: blocks.index(spare)])
        scores = (block_scores(block, self._room.seats, self._state) for block in latest_first)
        return all(share >= mark for share in next(filter(None, scores), {}).values())
