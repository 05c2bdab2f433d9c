"""Live fusion: gathers a trial's inputs until each is in or overdue, then decides."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol as Interface

from cyborg.aggregation.rules import Ballot, Vote, announced_rule, available_rules, decide
from cyborg.messages.bodies import (
    Confidence,
    Decision,
    Inputs,
    MachineVote,
    Outcome,
    Provisional,
    Rating,
    Response,
    Shown,
    Start,
)
from cyborg.messages.core import Core, Event
from cyborg.protocol.protocol import Protocol

MACHINE = ""  # in place of a seat's name, which is never empty


class Evidence(Interface):
    """One trial's messages by seat, whether they came in time or not."""

    @property
    def responses(self) -> Mapping[str, Response]: ...
    @property
    def confidences(self) -> Mapping[str, Confidence]: ...
    @property
    def ratings(self) -> Mapping[str, Rating]: ...
    @property
    def machine(self) -> MachineVote | None: ...


def count(
    protocol: Protocol, rules: Sequence[str], trial: int, evidence: Evidence, inputs: Inputs
) -> dict[str, Outcome]:
    """Apply the rules to those parts of the evidence that `inputs` names."""
    neutral = protocol.decoder.neutral_weight
    people = tuple(
        Vote(
            seat,
            bool(evidence.responses[seat].present),
            evidence.confidences[seat].weight if seat in inputs.confidences else neutral,
            evidence.ratings[seat].percent / 100 if seat in inputs.ratings else neutral,
        )
        for seat in inputs.votes
    )
    vote = evidence.machine if inputs.machine else None
    ballot = Ballot(people, Vote("machine", vote.present, vote.weight) if vote else None)
    return {rule: decide(rule, ballot, protocol.seed, trial) for rule in rules}


@dataclass
class _OpenTrial:
    """Senders are not in step with each other, so these fill in any order."""

    planned_onset: float | None = None
    onsets: dict[str, float] = field(default_factory=dict)
    responses: dict[str, Response] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    ratings: dict[str, Rating] = field(default_factory=dict)
    machine: MachineVote | None = None
    arrivals: dict[tuple[type, str], float] = field(default_factory=dict)
    counted: Inputs | None = None


class Fusion(Core):
    def __init__(self, protocol: Protocol, seats: Sequence[str], eeg_seats: Collection[str]):
        announced = announced_rule(protocol, bool(eeg_seats))
        if announced is None:
            raise ValueError("the session lacks an input of the rule to announce")
        self._protocol, self._seats, self._eeg_seats = protocol, seats, eeg_seats
        self._rules = available_rules(protocol, bool(eeg_seats))
        self._announced = announced
        self._open: dict[int, _OpenTrial] = {}
        self._last_closed = -math.inf
        self._wake_at = math.inf

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        if not isinstance(event, Start | Shown | Response | Confidence | Rating | MachineVote):
            return ()
        if event.trial <= self._last_closed:
            return ()
        trial = self._open.setdefault(event.trial, _OpenTrial())
        key = (type(event), getattr(event, "seat", MACHINE))
        if key in trial.arrivals:
            return ()
        trial.arrivals[key] = now
        match event:
            case Start():
                trial.planned_onset = event.at + self._protocol.trial.fixation_ms / 1e3
            case Shown():
                trial.onsets[event.seat] = event.time
            case Response():
                trial.responses[event.seat] = event
            case Confidence():
                trial.confidences[event.seat] = event
            case Rating():
                trial.ratings[event.seat] = event
            case MachineVote():
                trial.machine = event
        return self._review(now, may_expire=False)

    def wake_at(self) -> float:
        return self._wake_at

    def tick(self, now: float) -> Sequence[Event]:
        return self._review(now, may_expire=True)

    def _review(self, now: float, may_expire: bool) -> list[Event]:
        """Only a tick lets deadlines expire: it runs once all that arrived has been handled."""
        out: list[Event] = []
        self._wake_at = math.inf
        for number, trial in sorted(self._open.items()):
            if trial.planned_onset is None:
                continue
            inputs, awaited_until = self._take_stock(trial, trial.planned_onset)
            complete = awaited_until <= (now if may_expire else -math.inf)
            if complete and number == min(self._open):
                outcomes = count(self._protocol, self._rules, number, trial, inputs)
                out.append(
                    Decision(trial=number, rule=self._announced, outcomes=outcomes, inputs=inputs)
                )
                del self._open[number]
                self._last_closed = number
                continue
            if number == min(self._open):
                self._wake_at = awaited_until
            if inputs != trial.counted and (inputs.votes or inputs.machine):
                trial.counted = inputs
                rule = self._announced
                outcome = count(self._protocol, [rule], number, trial, inputs)[rule]
                out.append(Provisional(trial=number, rule=rule, outcome=outcome))
        return out

    def _take_stock(self, trial: _OpenTrial, planned_onset: float) -> tuple[Inputs, float]:
        """Return what came in time, and the last deadline of what has not come yet."""
        protocol, fusion = self._protocol, self._protocol.fusion
        awaited = [-math.inf]

        def in_time(kind: type, seat: str, deadline: float) -> bool:
            arrival = trial.arrivals.get((kind, seat))
            if arrival is None:
                awaited.append(deadline)
            return arrival is not None and arrival <= deadline

        votes, confidences, ratings = [], [], []
        for seat in self._seats:
            limit = trial.onsets.get(seat, planned_onset) + fusion.response_limit_s(
                len(self._seats)
            )
            if not in_time(Response, seat, limit + fusion.marker_deadline_ms / 1e3):
                continue
            click = trial.responses[seat]
            if click.present is None or click.time > limit:
                continue
            votes.append(seat)
            wait_ms = protocol.decoder.after_response_ms + fusion.confidence_deadline_ms
            if seat in self._eeg_seats and in_time(Confidence, seat, click.time + wait_ms / 1e3):
                confidences.append(seat)
            wait_ms = protocol.rating.window_ms + fusion.rating_deadline_ms
            if protocol.rating.window_ms and in_time(Rating, seat, click.time + wait_ms / 1e3):
                ratings.append(seat)
        first_onset = min(trial.onsets.values(), default=planned_onset)
        machine = protocol.has_machine and in_time(
            MachineVote, MACHINE, first_onset + fusion.machine_deadline_ms / 1e3
        )
        inputs = Inputs(
            votes=tuple(votes),
            confidences=tuple(confidences),
            ratings=tuple(ratings),
            machine=machine,
        )
        return inputs, max(awaited)
