"""The conductor: keeps every seat on the same step, and alone says how each trial ends."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from cyborg.experiment.advice import Adviser
from cyborg.experiment.attendance import Attendance
from cyborg.experiment.page_content import block_scores, page_content
from cyborg.experiment.script import PageStep, TrialStep, targets_of, write_script
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, Schedule
from cyborg.record.messages import roles
from cyborg.record.messages.bodies import (
    Advice,
    Body,
    Broken,
    Closed,
    Command,
    Decided,
    Decision,
    Done,
    End,
    Page,
    Start,
    State,
    Synced,
    is_practice,
)
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.runs import NEW_RUN, started
from cyborg.record.state.session import SessionState

_STATE_EVERY_S = 1.0
_SYNC_WITHIN_S = 15.0  # after a decision; an input that the recorder lacks by then died unrecorded
_STOOD_STILL_S = 5.0  # this late for its own tick, the conductor was frozen, and likely its PC
_UNRECORDED_STEPS = 100  # more than a conductor can have said without its reaching the disk
_READ_AGAIN = ("instructions", "preview", "break", "end")


class Conductor(Core):
    """Takes all seats through the session's pages and trials, and closes or breaks each trial.

    It only listens in `receive`, and acts in `tick`, once it has heard all that was said.
    """

    def __init__(
        self,
        protocol: Protocol,
        schedule: Schedule,
        seats: Sequence[str],
        eeg_seats: Collection[str],
        other_roles: Collection[str],
        teammates: Sequence[str] = (),
    ) -> None:
        self._protocol, self._seats = protocol, seats
        self._eeg_seats, self._teammates = eeg_seats, teammates
        self._adviser: Adviser | None = None
        self._steps = write_script(protocol, schedule)
        self._items, self._state = schedule.items, SessionState()
        self._blocks, self._condition = schedule.blocks, schedule.condition
        self._room = Attendance(seats, eeg_seats, other_roles, self._state)
        self._step = self._place = -1
        self._current: Page | Start | None = None
        self._starts: dict[str, int | None] = {}
        """Each role's start count when the current step began."""
        self._prepared: dict[str, int | None] | None = None
        """The same, when this block's images were loaded; None after an interruption."""
        self._awaited: set[str] = set()
        self._synced: dict[int, int] = {}
        self._sync_by = math.inf
        self._started = self._pause_wanted = self._abort_wanted = self._ended = False
        self._restarted = self._stirred = False
        self._reported: tuple[object, ...] = ()
        self._state_at = math.inf

    def recall(self, past: Sequence[Envelope]) -> None:
        for envelope in past:
            self.receive(envelope, envelope.sent)
        if self._current:
            self._step += _UNRECORDED_STEPS
            self._restarted, self._prepared, self._sync_by = True, None, math.inf
        self._ended = False  # not everyone may have heard that

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        assert isinstance(item, Envelope)
        self._stirred, self._started = True, started(self._started, item.body)
        self._room.hear(item)
        match body := item.body:
            case Done() if self._current and body.step == self._current.step:
                self._awaited.discard(body.seat)
            case Synced():
                self._synced.setdefault(body.trial, item.start)
            case Command() if body.action in ("pause", "resume"):
                self._pause_wanted = body.action == "pause"
            case Command() if body.action == "abort":
                self._abort_wanted = True
            case _ if body == NEW_RUN:
                self._pause_wanted = self._abort_wanted = False
        if isinstance(body, Decided | Synced) and body.trial == self._open_trial:
            repeated = isinstance(body, Decision) and 2 in self._state.trial(body.trial).advice
            self._sync_by = min(self._sync_by, math.inf if repeated else now + _SYNC_WITHIN_S)
        self._note(body, now)
        return ()

    def wake_at(self) -> float:
        if self._ended or not self._started:
            return math.inf
        return -math.inf if self._stirred else min(self._state_at, self._sync_by, self._advise_at)

    def tick(self, now: float) -> Sequence[Event]:
        self._stirred = False
        out: list[Body] = []
        if now - self._state_at > _STOOD_STILL_S:
            self._prepared = None
            if (trial := self._open_trial) is not None:
                out.append(Broken(trial=trial, reason="the PC stood still"))
                self._note(out[-1], now)
        while not self._ended and (body := self._next_word(now)):
            self._note(body, now)
            self._restarted &= not isinstance(body, Page | Start)
            out.append(body)
        if self._restarted and self._current and self._open_trial is not None:
            # Not everyone may have heard these.
            out += [self._current, *self._state.trial(self._open_trial).advice.values()]
        self._restarted = False
        return out if self._ended else out + self._report(now)

    @property
    def _open_trial(self) -> int | None:
        if isinstance(self._current, Start) and not self._settled(self._current.trial):
            return self._current.trial
        return None

    @property
    def _advise_at(self) -> float:
        return self._adviser.due() if self._adviser and self._open_trial is not None else math.inf

    @property
    def _paused(self) -> bool:
        return isinstance(self._current, Page) and self._current.page == "paused"

    def _settled(self, trial: int) -> bool:
        return self._state.trial(trial).settled

    def _note(self, body: Body, now: float) -> None:
        """Follow what is said, by others or by this or an earlier conductor."""
        self._state.hear(body, now)
        match body:
            case Page() | Start() if body.step > self._step:
                self._current, self._step, self._place = body, body.step, body.place
                self._starts = self._room.start_counts()
                self._awaited = set() if self._paused else set(self._seats) - set(body.absent)
                if isinstance(body, Page) and body.scenes:
                    self._prepared = self._starts
                elif isinstance(body, Start):
                    people = self._seats, self._eeg_seats, self._teammates
                    self._adviser = Adviser(self._protocol, self._state, body.trial, *people)
            case Closed() | Advice():
                self._sync_by = math.inf
            case Broken():
                self._sync_by, self._awaited, self._prepared = math.inf, set(), None
            case End():
                self._ended = True

    def _next_word(self, now: float) -> Body | None:
        if (trial := self._open_trial) is not None:
            if outcome := self._outcome(trial, now):
                return outcome
            return self._adviser.advice(now) if self._adviser and now >= self._advise_at else None
        if self._abort_wanted:
            return self._end()
        self._awaited -= set(self._room.absent)
        if self._awaited:
            if not self._restarted and not self._lost(map(roles.display, self._awaited)):
                return None
            self._awaited = set()
            if isinstance(self._current, Page) and self._current.page in _READ_AGAIN:
                self._place -= 1
        return self._advance(now)

    def _outcome(self, trial: int, now: float) -> Closed | Broken | None:
        recorder = self._starts.get(roles.RECORDER)
        if self._state.trial(trial).final and self._synced.get(trial, 0) == recorder:
            return Closed(trial=trial, present=self._items[trial].present)
        needed = [roles.RECORDER, roles.TEAMMATES, *map(roles.display, sorted(self._awaited))]
        if self._abort_wanted:
            return Broken(trial=trial, reason="the session was aborted")
        if lost := self._lost(needed):
            what = "a seat was lost" if roles.is_display(lost[0]) else f"the {lost[0]} stopped"
            return Broken(trial=trial, reason=what)
        if now >= self._sync_by:
            return Broken(trial=trial, reason="an input of its decision was not recorded")
        return None

    def _lost(self, needed: Iterable[str]) -> list[str]:
        """A seat that is dropped meanwhile is not lost: it finishes its trial."""
        return [
            r for r in needed if r in self._starts and self._room.start_of(r) != self._starts[r]
        ]

    def _advance(self, now: float) -> Body | None:
        """A pause falls between trials, after any feedback, so it costs nothing."""
        place = self._place + 1
        if missing := self._missing():
            self._prepared = None
        while place < len(self._steps) and self._is_moot(self._steps[place]):
            place += 1
        if place == len(self._steps):
            return self._end()
        step = self._steps[place]
        ends_trial = isinstance(step, PageStep) and step.page == "feedback"
        if missing or (self._pause_wanted and not ends_trial):
            self._prepared = None
            silent = self._paused or self._current is None
            return None if silent else self._page(PageStep("paused"), self._place)
        if isinstance(step, PageStep):
            return self._page(step, place)
        if (earlier := self._state.trial(step.trial)).shown or earlier.decision:
            return Broken(trial=step.trial, reason="the conductor stopped")
        if self._prepared != self._room.start_counts():
            # Each person goes on when ready, and a role that is new gets the block's images.
            preview = next(each for each in self._steps if each.block is step.block)
            assert isinstance(preview, PageStep)
            return self._page(replace(preview, page="return"), self._place)
        item, protocol = self._items[step.trial], self._protocol.under(step.block.condition)
        seated = {machine.name for machine in protocol.machines}
        return Start(
            step=self._step + 1,
            place=place,
            absent=self._room.absent,
            without_eeg=self._room.without_eeg,
            without_machines=[m.name for m in self._protocol.machines if m.name not in seated],
            trial=step.trial,
            block=step.block.name,
            condition=step.block.condition,
            scene=item.scene,
            target=item.target,
            images=item.images,
            drawn_ms=protocol.timeline().draw(f"{protocol.seed} durations {step.trial}"),
            at=now + self._protocol.trial.gap_ms / 1e3,
        )

    def _is_moot(self, step: PageStep | TrialStep) -> bool:
        if step.block and step.block.spare and self._passed_before(step.block):
            return True
        if isinstance(step, TrialStep):
            return self._settled(step.trial)
        stale = not self._state.trial(step.trial).closed or self._prepared is None
        return step.page == "feedback" and stale

    def _passed_before(self, spare: Block) -> bool:
        """Only closed trials decide this, so a conductor that restarts finds the same."""
        mark, place = self._protocol.blocks.practice_pass_share or 0, self._blocks.index(spare)
        earlier = (block_scores(b, self._seats, self._state) for b in self._blocks[:place][::-1])
        return all(share >= mark for share in next(filter(None, earlier), {}).values())

    @property
    def _through(self) -> bool:
        """The practice comes first, and some of it may have been left out."""
        return all(self._settled(n) for n in reversed(self._items) if not is_practice(n))

    def _missing(self) -> tuple[str, ...]:
        """After the last trial, only the displays are needed."""
        over = self._through
        return tuple(role for role in self._room.missing() if not over or roles.is_display(role))

    def _page(self, step: PageStep, place: int) -> Page:
        shown = page_content(step, self._protocol, self._seats, self._state)
        block = step.block
        shown["condition"] = block.condition if block else step.condition or self._condition
        shown["targets"] = targets_of(block) if block else step.targets
        shown["voters"] = (*self._seats, *self._teammates)
        return Page(
            step=self._step + 1, place=place, absent=self._room.absent, page=step.page, **shown
        )

    def _end(self) -> End:
        return End(status="complete" if self._through else "aborted")

    def _report(self, now: float) -> list[Body]:
        missing, halted = self._missing(), self._paused or self._current is None
        phases = {
            "paused": self._pause_wanted and halted,
            "pausing": self._pause_wanted,
            "starting": self._current is None,
            "waiting": halted,
            "running": True,
        }
        state = State.model_validate(
            {
                "phase": next(phase for phase, holds in phases.items() if holds),
                "step": self._step,
                "closed_trials": sum(trial.closed for trial in self._state.trials.values()),
                "waiting_for": missing,
            }
        )
        if now < self._state_at and self._reported == (state.phase, missing):
            return []
        self._reported, self._state_at = (state.phase, missing), now + _STATE_EVERY_S
        return [state]
