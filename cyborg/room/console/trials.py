"""The votes of the trial on show, and how the closed ones went."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from cyborg.record.messages.results import Decision, Outcome, Provisional
from cyborg.record.state.session import SessionState
from cyborg.record.state.trial import ClosedTrial, TrialState
from cyborg.storage.advice_rows import asks_twice
from cyborg.storage.folder import SessionFolder
from cyborg.storage.rows import trial_rows
from cyborg.storage.summary import Summary, summarise

RECENT = 12
_MARKS = {True: "right", False: "wrong", None: "unlabelled"}
_UNDECODED = {
    "untrained": "learning",
    "no_eeg": "no EEG",
    "dead_eeg": "dead EEG",
    "eeg_dropped": "EEG dropped",
    "failed": "failed",
}


@dataclass(frozen=True)
class MemberRow:
    """One member's part in one trial. `right` is None until the trial has closed."""

    vote: bool | None = None
    right: bool | None = None
    missed: bool = False
    late: bool = False
    confidence: float | None = None
    remark: str = ""
    time_ms: float | None = None
    rating: int | None = None
    left_out: bool = False
    second: "MemberRow | None" = None
    """Of a person who was asked again."""

    @property
    def mark(self) -> str:
        """How the last counted vote went."""
        if self.second and self.second.mark != "missed":
            return self.second.mark
        return (
            "out" if self.left_out else "missed" if self.missed or self.late else _MARKS[self.right]
        )


@dataclass(frozen=True)
class SoFar:
    """How the session has gone up to the last trial that closed."""

    summary: Summary
    recent: list[ClosedTrial]
    marks: dict[str | None, list[str]]
    """How each seat and machine, and the group, did in the recent trials."""
    latencies_ms: dict[str, tuple[float, float]]
    """The median and the longest of the recent trials."""


class TrialRows:
    """Gives each member's row of a trial, and the figures so far."""

    def __init__(self, folder: SessionFolder, state: SessionState) -> None:
        self._folder, self._state = folder, state
        self._so_far: tuple[object, SoFar] | None = None
        self.asks_twice = asks_twice(folder)
        self.provisional: Provisional | None = None

    def person(self, number: int | None, seat: str) -> MemberRow:
        """Once the trial is decided, the confidence is the one that was counted."""
        trial = self._state.trial(number)
        response, said = trial.first.responses.get(seat), trial.confidences.get(seat)
        rating, vote = trial.first.ratings.get(seat), response.present if response else None
        confidence = said.weight if said and said.status == "decoded" else None
        remark = _UNDECODED.get(said.status, "") if said else ""
        if (
            trial.first.decision
            and confidence is not None
            and seat not in trial.counted().confidences
        ):
            confidence, remark = self._folder.protocol.decoder.neutral_weight, "EEG late"
        late = bool(trial.first.decision and seat not in trial.first.decision.inputs.votes)
        return MemberRow(
            vote=vote,
            right=trial.right(vote),
            missed=vote is None and bool(response or trial.first.decision),
            late=late,
            confidence=None if late else confidence,
            remark="" if late else remark,
            time_ms=response.rt_ms if response else None,
            rating=rating.percent if rating else None,
            second=_second(trial, seat),
        )

    def machine(self, number: int | None, name: str) -> MemberRow:
        trial = self._state.trial(number)
        if not trial.seats_machine(name):
            return MemberRow(remark="left out", left_out=True)
        if (vote := trial.machines.get(name)) is None:
            return MemberRow(missed=trial.first.decision is not None)
        late = bool(trial.first.decision and name not in trial.first.decision.inputs.machines)
        return MemberRow(
            vote=vote.present,
            right=trial.right(vote.present),
            late=late,
            confidence=None if late else vote.weight,
            time_ms=trial.machine_latency_ms(name),
        )

    def group(self, number: int | None) -> MemberRow:
        trial, provisional = self._state.trial(number), self.provisional
        if trial.joint_missed:
            return MemberRow(remark="no answer")
        if decision := trial.second.decision or trial.first.decision:
            outcome, remark = decision.announced, "" if trial.final else "so far"
            right = trial.right(outcome.present)
            return MemberRow(outcome.present, right, confidence=_sure(outcome), remark=remark)
        if provisional and provisional.trial == number:
            outcome = provisional.outcome
            return MemberRow(outcome.present, confidence=_sure(outcome), remark="so far")
        return MemberRow()

    def weights(self, number: int | None) -> dict[str, float]:
        """Return what each vote added to the group's margin, and what the rule began with."""
        decision = self._state.trial(number).first.decision
        if decision is None or not (outcome := decision.outcomes[decision.rule]).weights:
            return {}
        rest = (outcome.margin or 0) - sum(outcome.weights.values())
        return outcome.weights | ({"before any vote": rest} if decision.rule == "bayes" else {})

    def weighs_against_a_vote(self, number: int) -> bool:
        counted = self._state.trial(number).counted()
        return any(
            abs(weight) >= 0.005
            and (weight < 0) in (counted.vote(name), counted.machine_vote(name))
            for name, weight in self.weights(number).items()
        )

    def so_far(self) -> SoFar:
        state = self._state
        closed = [trial for trial in state.closed() if trial.state.whole]
        broken = sum(bool(trial.broken) for trial in state.trials.values())
        key = (len(closed), broken, len(state.gaps))
        if self._so_far is None or self._so_far[0] != key:
            recent = sorted(closed, key=lambda trial: trial.state.sent[Decision, None])[-RECENT:]
            summary = summarise(self._folder, state)
            self._so_far = key, SoFar(summary, recent, self._marks(recent), self._latencies(recent))
        return self._so_far[1]

    def _marks(self, trials: list[ClosedTrial]) -> dict[str | None, list[str]]:
        numbers, folder = [trial.number for trial in trials], self._folder
        rows: dict[str | None, list[MemberRow]] = {None: [self.group(n) for n in numbers]}
        rows |= {seat: [self.person(n, seat) for n in numbers] for seat in folder.voters}
        for machine in folder.protocol.machines:
            rows[machine.name] = [self.machine(n, machine.name) for n in numbers]
        return {name: [row.mark for row in each] for name, each in rows.items()}

    def _latencies(self, trials: list[ClosedTrial]) -> dict[str, tuple[float, float]]:
        found = defaultdict(list)
        for row in trial_rows(self._folder, self._state, trials):
            if row["latency_ms"] is not None and row["kind"] == "machine":
                found["Scene to machine's vote"].append(row["latency_ms"])
            elif row["latency_ms"] is not None and row["seat"] in self._folder.members:
                found["Epoch's end to confidence"].append(row["latency_ms"])
        for trial in trials:
            sent, inputs = trial.state.sent, vars(trial.counted).values()
            if times := [sent[type(body), name] for each in inputs for name, body in each.items()]:
                found["Last input to decision"].append((sent[Decision, None] - max(times)) * 1e3)
        return {name: (median(values), max(values)) for name, values in found.items()}


def _second(trial: TrialState, seat: str) -> MemberRow | None:
    if (advice := trial.second.advice) is None or seat not in advice.asked:
        return None
    click, decision = trial.second.responses.get(seat), trial.second.decision
    vote = click.present if click else None
    return MemberRow(
        vote,
        trial.right(vote),
        missed=vote is None and bool(click or decision),
        late=bool(decision and seat not in decision.inputs.votes),
        remark="asked for all" if advice.for_group else "asked",
    )


def _sure(outcome: Outcome) -> float | None:
    if outcome.p_present is None:
        return None
    return outcome.p_present if outcome.present else 1 - outcome.p_present
