"""Accuracy, as every screen, table and report gives it, and as pay goes by it.

It is the share of right votes among the closed, labelled trials in which a member took part. A
vote that is missing, or came too late to be counted, is not a right one. A broken trial, and one
that a dropped seat sat out, count neither way. Of two answers in a trial, the last counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cyborg.record.state.trial import ClosedTrial


@dataclass(frozen=True)
class Score:
    """How well one member or rule has done."""

    votes: dict[int, tuple[bool | None, bool | None]]
    """The counted vote and the truth, by trial."""

    def share(self, *truths: bool) -> float | None:
        """Return the share of right votes among the trials with these truths; None without any."""
        right = [vote == truth for vote, truth in self.votes.values() if truth in truths]
        return sum(right) / len(right) if right else None

    @property
    def accuracy(self) -> float | None:
        return self.share(True, False)

    @property
    def sensitivity(self) -> float | None:
        return self.share(True)

    @property
    def specificity(self) -> float | None:
        return self.share(False)

    @property
    def missing(self) -> int:
        return sum(vote is None for vote, _ in self.votes.values())


@dataclass(frozen=True)
class Scoreboard:
    """Everyone's scores over the same trials."""

    people: dict[str, Score]
    """By seat."""
    machines: dict[str, Score]
    rules: dict[str, Score]


def scoreboard(
    trials: Sequence[ClosedTrial], seats: Iterable[str], machines: Iterable[str] = ()
) -> Scoreboard:
    """Score each seat, machine and rule on these trials."""
    rules: dict[str, Score] = defaultdict(lambda: Score({}))
    for trial in trials:
        for rule, decision in trial.last_decisions.items():
            rules[rule].votes[trial.number] = decision, trial.truth

    def person(seat: str) -> Score:
        own = (trial for trial in trials if trial.state.took_part(seat))
        return Score({trial.number: (trial.last_vote(seat), trial.truth) for trial in own})

    def machine(name: str) -> Score:
        own = (trial for trial in trials if trial.state.seats_machine(name))
        return Score({t.number: (t.counted.machine_vote(name), t.truth) for t in own})

    people = {seat: person(seat) for seat in seats}
    return Scoreboard(people, {name: machine(name) for name in machines}, dict(rules))
