"""What the conductor has heard of each trial, and the pages that it makes of that."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from cyborg.experiment import feedback
from cyborg.experiment.script import PageStep
from cyborg.messages.bodies import (
    Body,
    Broken,
    Closed,
    Decision,
    MachineVote,
    Response,
    Shown,
    is_practice,
)
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Schedule


class Tally:
    def __init__(self, protocol: Protocol, schedule: Schedule, seats: Sequence[str]) -> None:
        self._protocol, self._seats, self.items = protocol, seats, schedule.items
        self._votes: dict[int, dict[str, bool | None]] = defaultdict(dict)
        self._machine_votes: dict[int, dict[str, bool]] = defaultdict(dict)
        self.decisions: dict[int, Decision] = {}
        self.spent: set[int] = set()
        """Those that must not be started: somebody has seen the scene, or may have."""
        self.closed: set[int] = set()
        self.broken: set[int] = set()

    def hear(self, body: Body) -> None:
        match body:
            case Shown():
                self.spent.add(body.trial)
            case Response():
                self._votes[body.trial].setdefault(body.seat, body.present)
            case MachineVote():
                self._machine_votes[body.trial].setdefault(body.machine, body.present)
            case Decision():
                self.decisions.setdefault(body.trial, body)
                self.spent.add(body.trial)
            case Closed():
                self.closed.add(body.trial)
            case Broken():
                self.broken.add(body.trial)

    def settled(self, trial: int) -> bool:
        return trial in self.closed or trial in self.broken

    def page(self, step: PageStep) -> dict[str, Any]:
        """Return what a page shows, as the fields of its message."""
        if step.page == "end":
            return {"scores": self._scores([n for n in self.items if not is_practice(n)])}
        if step.block is None:
            return {}
        if step.page == "feedback":
            told = feedback.gather(
                self._protocol.under(step.block.condition),
                self.items[step.trial].present,
                self.decisions[step.trial],
                self._seats,
                self._votes[step.trial],
                self._machine_votes[step.trial],
            )
            return {"told": told}
        if step.page == "score":
            return {"scores": self._scores(step.block.trials)}
        items = list(step.block.trials.values())
        return {
            "block_number": step.block_number,
            "block_count": step.block_count,
            "practice": step.block.practice,
            "target": items[0].target,
            "scenes": tuple(sorted({item.scene for item in items})),
        }

    def _scores(self, trials: Collection[int]) -> dict[str, float]:
        """A broken trial costs nobody any pay."""
        scored = [n for n in trials if n in self.closed and self.items[n].present is not None]
        return {
            seat: fmean(self._votes[n].get(seat) == self.items[n].present for n in scored)
            for seat in (self._seats if scored else ())
        }
