"""The conductor: keeps every seat on the same step, and tells each trial's truth once it closes."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from cyborg.experiment import feedback
from cyborg.experiment.script import PageStep, TrialStep, write_script
from cyborg.messages.bodies import (
    Action,
    Body,
    Closed,
    Command,
    Decision,
    Done,
    End,
    Filtering,
    MachineVote,
    Page,
    Ready,
    Response,
    Start,
    State,
    Synced,
    is_practice,
)
from cyborg.messages.core import Core, Event
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Schedule

_STATE_EVERY_S = 1.0


class Conductor(Core):
    def __init__(
        self,
        protocol: Protocol,
        schedule: Schedule,
        seats: Sequence[str],
        eeg_seats: Collection[str],
        other_roles: Collection[str],
    ) -> None:
        self._protocol, self._seats = protocol, seats
        self._steps = write_script(protocol, schedule)
        self._items = schedule.items
        self._step = -1
        # All that must still be heard before the next step, as (what, from whom or of which trial).
        self._awaited: set[tuple[type, str | int]] = {(Ready, role) for role in other_roles}
        self._awaited |= {(Filtering, seat) for seat in eeg_seats}
        self._votes: dict[int, dict[str, bool | None]] = defaultdict(dict)
        self._machine_votes: dict[int, dict[str, bool]] = defaultdict(dict)
        self._decisions: dict[int, Decision] = {}
        self._pause_wanted = self._paused = self._ended = False
        self._state_at = -math.inf

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        out: list[Body] = []
        if self._ended:
            return out
        match event:
            case Ready():
                self._awaited.discard((Ready, event.role))
            case Filtering():
                self._awaited.discard((Filtering, event.seat))
            case Done() if event.step == self._step:
                self._awaited.discard((Done, event.seat))
            case Synced():
                self._awaited.discard((Synced, event.trial))
            case Response():
                self._votes[event.trial].setdefault(event.seat, event.present)
            case MachineVote():
                self._machine_votes[event.trial].setdefault(event.machine, event.present)
            case Decision() if (Decision, event.trial) in self._awaited:
                self._awaited.remove((Decision, event.trial))
                self._decisions[event.trial] = event
                out.append(Closed(trial=event.trial, present=self._items[event.trial].present))
            case Command():
                out += self._obey(event.action)
        if not self._awaited and not self._ended:
            out += self._advance(now)
        return out

    def wake_at(self) -> float:
        return math.inf if self._ended else self._state_at

    def tick(self, now: float) -> Sequence[Event]:
        self._state_at = now + _STATE_EVERY_S
        pause = "paused" if self._paused else "pausing" if self._pause_wanted else None
        phase = pause or ("starting" if self._step < 0 else "running")
        state = {"phase": phase, "step": self._step, "closed_trials": len(self._decisions)}
        return [State.model_validate(state)]

    def _obey(self, action: Action) -> list[Body]:
        if action == "abort":
            return [self._end()]
        self._pause_wanted, self._state_at = action == "pause", -math.inf
        return []

    def _end(self) -> End:
        self._ended = True
        return End(status="complete" if len(self._decisions) == len(self._items) else "aborted")

    def _advance(self, now: float) -> list[Body]:
        """A pause falls between steps, so it costs no trial."""
        if self._step + 1 == len(self._steps):
            return [self._end()]
        was_paused, self._paused = self._paused, self._pause_wanted
        if self._paused:
            self._state_at = self._state_at if was_paused else -math.inf
            return [] if was_paused else [Page(step=self._step, page="paused")]
        self._step += 1
        self._awaited = {(Done, seat) for seat in self._seats}
        step = self._steps[self._step]
        return [self._page(step) if isinstance(step, PageStep) else self._start(step, now)]

    def _start(self, step: TrialStep, now: float) -> Start:
        self._awaited |= {(Decision, step.trial), (Synced, step.trial)}
        item = self._items[step.trial]
        return Start(
            step=self._step,
            trial=step.trial,
            block=step.block.name,
            condition=step.block.condition,
            scene=item.scene,
            target=item.target,
            at=now + self._protocol.trial.gap_ms / 1e3,
        )

    def _page(self, step: PageStep) -> Page:
        if step.page == "end":
            trials = [trial for trial in self._items if not is_practice(trial)]
            return Page(step=self._step, page="end", scores=self._scores(trials))
        if step.block is None:
            return Page(step=self._step, page=step.page)
        if step.page == "feedback":
            told = feedback.gather(
                self._protocol.under(step.block.condition),
                self._items[step.trial].present,
                self._decisions[step.trial],
                self._seats,
                self._votes[step.trial],
                self._machine_votes[step.trial],
            )
            return Page(step=self._step, page="feedback", told=told)
        if step.page == "score":
            return Page(step=self._step, page="score", scores=self._scores(step.block.trials))
        items = list(step.block.trials.values())
        return Page(
            step=self._step,
            page=step.page,
            block_number=step.block_number,
            block_count=step.block_count,
            practice=step.block.practice,
            target=items[0].target,
            scenes=tuple(sorted({item.scene for item in items})),
        )

    def _scores(self, trials: Collection[int]) -> dict[str, float]:
        scored = [trial for trial in trials if self._items[trial].present is not None]
        return {
            seat: fmean(self._votes[n].get(seat) == self._items[n].present for n in scored)
            for seat in (self._seats if scored else ())
        }
