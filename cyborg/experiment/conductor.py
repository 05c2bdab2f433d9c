"""The conductor: keeps every seat on the same step, and alone says how each trial ends.

docs/explanation/architecture.md draws its phases.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from cyborg.experiment.advice import Adviser
from cyborg.experiment.attendance import Attendance
from cyborg.experiment.programme import RECORDED_PAGES, Programme
from cyborg.experiment.script import PageStep
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Schedule
from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Broken, Closed, End, Page, Start, State
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Decided, Decision
from cyborg.record.messages.room import Orders, Synced
from cyborg.record.messages.seat import Done, Stored
from cyborg.record.state.session import SessionState

_STATE_EVERY_S = 1.0
_SYNC_WITHIN_S = 15.0  # after a decision; an input that the recorder lacks by then died unrecorded
_STOOD_STILL_S = 5.0  # this late for its own tick, the conductor was frozen, and likely its PC
_UNRECORDED_STEPS = 100  # more than a conductor can have said without its reaching the disk
_READ_AGAIN = ("instructions", "preview", "break", "end", "debrief", "before_rest", *RECORDED_PAGES)
_NO_PAUSE_BEFORE = ("feedback", "resting", "after_rest")


class Phase(Enum):
    """Where the session stands."""

    STARTING = auto()
    """Nothing has been shown yet."""
    PAGE = auto()
    TRIAL = auto()
    SETTLED = auto()
    """The trial is closed or broken, and a seat may still be showing its last steps."""
    HALTED = auto()
    """By a pause, or until a role or an amplifier is back."""
    ENDED = auto()


@dataclass
class _OnScreens:
    """The latest page or trial, and what it waits for."""

    body: Page | Start | None = None
    step: int = -1
    place: int = -1
    """The next step and the next place of the script follow these."""
    starts: dict[str, int | None] = field(default_factory=dict)
    """Each role's start count as it began."""
    awaited: set[str] = field(default_factory=set)
    """The seats that are not through with it."""
    adviser: Adviser | None = None
    sync_by: float = math.inf
    inherited: bool = False
    """Whether an earlier conductor began it, and this one has not yet spoken."""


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
        self._state = SessionState()
        self._room = Attendance(seats, eeg_seats, other_roles, self._state)
        self._programme = Programme(protocol, schedule, self._state, self._room, teammates)
        self._phase, self._orders, self._shown = Phase.STARTING, Orders(), _OnScreens()
        self._prepared: dict[str, int | None] | None = None
        """The start counts when this block's images were loaded; None after an interruption."""
        self._has_news = False
        self._reported: State | None = None
        self._report_at = math.inf

    def recall(self, past: Sequence[Envelope]) -> None:
        # Not everyone may have heard an End, so it is said again.
        for envelope in (each for each in past if not isinstance(each.body, End)):
            self.receive(envelope, envelope.sent)
        if self._phase is not Phase.STARTING:
            self._shown.step += _UNRECORDED_STEPS
            self._shown.inherited, self._shown.sync_by, self._prepared = True, math.inf, None

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        assert isinstance(item, Envelope)
        body, shown = item.body, self._shown
        self._has_news, self._orders = True, self._orders.after(body)
        self._room.hear(item)
        if isinstance(body, Done) and shown.body and body.step == shown.body.step:
            shown.awaited.discard(body.seat)
        if isinstance(body, Decided | Synced) and body.trial == self._open_trial:
            repeated = isinstance(body, Decision) and self._state.trial(body.trial).second.advice
            shown.sync_by = min(shown.sync_by, math.inf if repeated else now + _SYNC_WITHIN_S)
        self._follow(body, now)
        return [body] if isinstance(body, Stored) else ()  # a seat hears only the conductor

    def wake_at(self) -> float:
        if self._phase is Phase.ENDED or not self._orders.start:
            return math.inf
        if self._has_news:
            return -math.inf
        return min(self._report_at, self._shown.sync_by, self._advise_at)

    def tick(self, now: float) -> Sequence[Event]:
        self._has_news = False
        out: list[Body] = []
        if now - self._report_at > _STOOD_STILL_S:
            self._prepared = None
            if (trial := self._open_trial) is not None:
                out.append(Broken(trial=trial, reason="the PC stood still"))
                self._follow(out[-1], now)
        while body := self._next_message(now):
            self._follow(body, now)
            out.append(body)
        if self._shown.inherited and self._shown.body and self._open_trial is not None:
            stages = self._state.trial(self._open_trial).stages.values()
            # Not everyone may have heard these.
            out += [self._shown.body, *(stage.advice for stage in stages if stage.advice)]
        self._shown.inherited = False
        return out if self._phase is Phase.ENDED else out + self._report(now)

    @property
    def _open_trial(self) -> int | None:
        body = self._shown.body
        return body.trial if self._phase is Phase.TRIAL and isinstance(body, Start) else None

    @property
    def _advise_at(self) -> float:
        adviser = self._shown.adviser
        return adviser.due() if adviser and self._phase is Phase.TRIAL else math.inf

    def _follow(self, body: Body, now: float) -> None:
        """Change phase by what is said, by others or by this or an earlier conductor."""
        self._state.hear(body, now)
        match body:
            case Page() | Start() if body.step > self._shown.step:
                self._begin(body)
            case Closed() | Advice():
                self._shown.sync_by = math.inf
            case Broken():
                self._shown.sync_by, self._shown.awaited, self._prepared = math.inf, set(), None
            case End():
                self._phase = Phase.ENDED
        if self._state.trial(self._open_trial).settled:
            self._phase = Phase.SETTLED

    def _begin(self, body: Page | Start) -> None:
        seated = set(self._room.seats) - set(body.absent)
        self._shown = _OnScreens(body, body.step, body.place, self._room.start_counts(), seated)
        if isinstance(body, Start):
            self._phase, self._shown.adviser = Phase.TRIAL, self._programme.adviser(body.trial)
        elif body.page == "paused":
            self._phase, self._shown.awaited = Phase.HALTED, set()
        else:
            self._phase = Phase.PAGE
            if body.scenes:
                self._prepared = self._shown.starts

    def _next_message(self, now: float) -> Body | None:
        if self._phase is Phase.ENDED:
            return None
        if (trial := self._open_trial) is not None:
            return self._outcome(trial, now) or self._advice(now)
        if self._orders.abort:
            return self._end()
        return self._advance(now) if self._seats_are_through() else None

    def _advice(self, now: float) -> Advice | None:
        adviser = self._shown.adviser
        return adviser.advice(now) if adviser and now >= self._advise_at else None

    def _outcome(self, trial: int, now: float) -> Closed | Broken | None:
        shown = self._shown
        on_disk = self._room.synced_by(trial) == shown.starts.get(roles.RECORDER)
        advised = shown.adviser is None or shown.adviser.is_through
        if self._state.trial(trial).final and on_disk and advised:
            return self._programme.truth(trial)
        needed = [roles.RECORDER, roles.TEAMMATES, *map(roles.display, sorted(shown.awaited))]
        if self._orders.abort:
            return Broken(trial=trial, reason="the session was aborted")
        if lost := self._lost(needed):
            what = "a seat was lost" if roles.is_display(lost[0]) else f"the {lost[0]} stopped"
            return Broken(trial=trial, reason=what)
        if now >= shown.sync_by:
            return Broken(trial=trial, reason="an input of its decision was not recorded")
        return None

    def _lost(self, needed: Iterable[str]) -> list[str]:
        """Return those that have stopped since. A seat that is dropped finishes its trial."""
        starts = self._shown.starts
        return [r for r in needed if r in starts and self._room.start_of(r) != starts[r]]

    def _seats_are_through(self) -> bool:
        """Nobody waits for a display that was lost. A page that had to be read comes again."""
        shown = self._shown
        shown.awaited -= set(self._room.absent)
        needed = [*map(roles.display, shown.awaited)]
        if isinstance(shown.body, Page) and shown.body.page in RECORDED_PAGES:
            needed.append(roles.RECORDER)
        if shown.awaited and (shown.inherited or self._lost(needed)):
            shown.awaited = set()
            if isinstance(shown.body, Page) and shown.body.page in _READ_AGAIN:
                shown.place -= 1
        return not shown.awaited

    def _advance(self, now: float) -> Body | None:
        """Go on in the script. A pause falls between trials, after any feedback."""
        programme, step, here = self._programme, self._shown.step + 1, self._shown.place
        if missing := self._missing():
            self._prepared = None
        if (place := programme.place_after(here, interrupted=self._prepared is None)) is None:
            return self._end()
        coming = programme.script[place]
        page = coming.page if isinstance(coming, PageStep) else None
        if missing or (self._orders.pause and page not in _NO_PAUSE_BEFORE):
            self._prepared = None
            here -= page == "resting"  # people are first told of it again
            return None if self._is_still else programme.page(PageStep("paused"), step, here)
        if isinstance(coming, PageStep):
            return programme.page(coming, step, place)
        if (earlier := self._state.trial(coming.trial)).shown or earlier.first.decision:
            return Broken(trial=coming.trial, reason="the conductor stopped")
        if self._prepared != self._room.start_counts():
            return programme.page(programme.way_back(coming.block), step, here)
        return programme.start(coming, step, place, now)

    @property
    def _is_still(self) -> bool:
        return self._phase in (Phase.STARTING, Phase.HALTED)

    def _missing(self) -> tuple[str, ...]:
        """For the last pages, only the displays are needed."""
        over = self._is_through
        return tuple(role for role in self._room.missing() if not over or roles.is_display(role))

    @property
    def _is_through(self) -> bool:
        """Whether all trials, forms and rests are over."""
        done = self._shown.place - bool(self._shown.awaited)
        last = self._programme.last_recorded_page
        return (last < 0 or done >= last) and self._programme.is_through

    def _end(self) -> End:
        return End(status="complete" if self._is_through else "aborted")

    def _report(self, now: float) -> list[Body]:
        """Tell the operator how things stand: at each change, and every second."""
        phase, missing, last = self._phase_for_operator(), self._missing(), self._reported
        if now < self._report_at and last and (last.phase, last.waiting_for) == (phase, missing):
            return []
        closed = sum(trial.closed for trial in self._state.trials.values())
        state = State(phase=phase, step=self._shown.step, closed_trials=closed, waiting_for=missing)
        self._reported, self._report_at = state, now + _STATE_EVERY_S
        return [state]

    def _phase_for_operator(self) -> Literal["starting", "running", "pausing", "paused", "waiting"]:
        if self._orders.pause:
            return "paused" if self._is_still else "pausing"
        if self._phase is Phase.STARTING:
            return "starting"
        return "waiting" if self._phase is Phase.HALTED else "running"
