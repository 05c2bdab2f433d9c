"""Live fusion: gathers a trial's inputs until each is in or overdue, then decides."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.deadlines import Stocktaking, Voters
from cyborg.aggregation.evaluator import RuleEvaluator
from cyborg.aggregation.missed_votes import MissedVotes
from cyborg.aggregation.rules import announced_rule, available_rules
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.timeline import Timeline
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Advice, Broken, Closed, Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.labels import LabelQueue
from cyborg.record.messages.results import (
    Confidence,
    Decision,
    Inputs,
    MachineVote,
    Provisional,
    SecondDecision,
    is_final,
)
from cyborg.record.messages.seat import Click, RatingBase, Shown
from cyborg.record.state.trial import TrialState, as_run
from cyborg.util.plugins import PluginError

_Input = Start | Advice | Shown | Click | Confidence | RatingBase | MachineVote


@dataclass(frozen=True)
class _Terms:
    """What a trial's start settles."""

    protocol: Protocol
    line: Timeline
    rules: list[str]
    announced: str


@dataclass
class _OpenTrial(TrialState):
    """Its `sent` holds when each message arrived here, which is what deadlines go by."""

    terms: _Terms | None = None
    provisional: Inputs | None = None
    """Those of the last provisional decision."""


class FusionRole(Core):
    """Decides which of a trial's inputs came in time, and then has the rules decide the trial.

    `teammates` are recorded people, whose answer is whole once its click is in.
    """

    def __init__(
        self,
        protocol: Protocol,
        seats: Sequence[str],
        eeg_seats: Collection[str],
        expected: Crowd,
        teammates: Sequence[str] = (),
    ) -> None:
        self._protocol, self._voters = protocol, Voters(seats, eeg_seats, teammates)
        self._evaluator = RuleEvaluator(protocol, [*seats, *teammates], expected)
        self._missed = MissedVotes(seats, [machine.name for machine in protocol.machines])
        self._label_queue = LabelQueue(protocol.learning.when)
        self._open: dict[int, _OpenTrial] = {}
        self._last_closed = {True: -math.inf, False: -math.inf}
        """Of the practice, and of the rest."""
        self._wake_at = math.inf
        self._to_repeat: list[Event] = []

    def recall(self, past: Sequence[Envelope]) -> None:
        for envelope in past:
            self._take(envelope.body, envelope.sent)
        for body in (envelope.body for envelope in past):
            if isinstance(body, Decision | SecondDecision) and body.trial in self._open:
                self._recall_decision(body)
                self._to_repeat = [body]  # not everyone may have heard it
            elif isinstance(body, Closed | Broken):
                self._close(body.trial)
                self._to_repeat = []
            for label in self._label_queue.due(body):
                self._evaluator.closed(*label)
        self._evaluator.learn()
        self._wake_at = -math.inf

    def _recall_decision(self, decision: Decision | SecondDecision) -> None:
        number, trial = decision.trial, self._open[decision.trial]
        trial.hear(decision, -math.inf)
        if isinstance(decision, Decision):
            self._missed.review(trial, decision.inputs)
            if trial.is_whole(1):
                self._evaluator.outcomes([], number, trial.counted(), trial.first.advice)
        elif trial.whole:
            self._evaluator.second_ruling([], "majority", number, trial, trial.counted(2))
        if is_final(decision):
            self._close(number)

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        if due_labels := self._label_queue.due(event):
            for closed in due_labels:
                self._evaluator.closed(closed.trial, closed.present)
            self._evaluator.learn()
        if isinstance(event, Broken):
            self._close(event.trial)
        elif not self._take(event, now):
            return ()
        return self._review(-math.inf)

    def _close(self, trial: int) -> None:
        self._open.pop(trial, None)
        kind = is_practice(trial)
        self._last_closed[kind] = max(self._last_closed[kind], trial)

    def _take(self, event: Event, now: float) -> bool:
        """Return whether the event is news about an open trial."""
        if not isinstance(event, _Input):
            return False
        if event.trial <= self._last_closed[is_practice(event.trial)]:
            return False
        trial = self._open.setdefault(event.trial, _OpenTrial())
        if not trial.hear(event, now):
            return False
        if isinstance(event, Start):
            trial.terms = self._terms(event)
        return True

    def wake_at(self) -> float:
        return self._wake_at

    def tick(self, now: float) -> Sequence[Event]:
        """Only a tick lets deadlines expire: it runs once all that arrived has been handled."""
        return self._review(now)

    def _terms(self, start: Start) -> _Terms:
        protocol, has_eeg = self._protocol.under(start.condition), bool(self._voters.eeg_seats)
        announced = announced_rule(protocol, has_eeg)
        if announced is None:
            raise ValueError("the session lacks an input of the rule to announce")
        line = protocol.timeline().drawn(start.drawn_ms)
        return _Terms(protocol, line, available_rules(protocol, has_eeg), announced)

    def _review(self, expired_until: float) -> list[Event]:
        out, self._to_repeat = self._to_repeat, []
        self._wake_at = math.inf
        for number, trial in sorted(self._open.items(), key=as_run):
            if (terms := trial.terms) is None:
                continue
            stock = Stocktaking(trial, terms.protocol, terms.line, self._voters)
            inputs = stock.second() if trial.first.decision else stock.first()
            oldest = number == min(self._open.items(), key=as_run)[0]
            if oldest and stock.awaited_until <= expired_until:
                out += self._decide(number, trial, terms, inputs)
                # Advice for its second stage may be here already, as in a replay.
                self._wake_at = -math.inf if number in self._open else self._wake_at
                continue
            if oldest:
                self._wake_at = stock.awaited_until
            if not trial.first.decision:
                out += self._provisional(number, trial, terms.announced, inputs)
        return out

    def _decide(self, number: int, trial: _OpenTrial, terms: _Terms, inputs: Inputs) -> list[Event]:
        judge, asked = self._evaluator, (terms.rules, terms.announced, number)
        make: Callable[..., Decision | SecondDecision]
        if trial.first.decision:
            ruling = judge.second_ruling(*asked, trial, trial.counted(2, inputs))
            alarms, make = ruling.alarms, SecondDecision
        else:
            ruling = judge.ruling(*asked, trial.counted(1, inputs), trial.first.advice)
            alarms = ruling.alarms + self._missed.review(trial, inputs)
            make = partial(
                Decision, after_advice=bool(trial.first.advice), last=terms.line.stages == 1
            )
        decision = make(
            trial=number,
            rule=ruling.rule,
            outcomes=ruling.outcomes,
            inputs=inputs,
            learnt_from=judge.learnt_from,
        )
        trial.hear(decision, -math.inf)
        if is_final(decision):
            self._close(number)
        return [*alarms, decision]

    def _provisional(
        self, number: int, trial: _OpenTrial, rule: str, inputs: Inputs
    ) -> list[Event]:
        if inputs != trial.provisional and (inputs.votes or inputs.machines):
            trial.provisional = inputs
            with suppress(PluginError):  # the final decision will say so
                counted, advice = trial.counted(1, inputs), trial.first.advice
                outcome = self._evaluator.outcomes([rule], number, counted, advice)[rule]
                return [Provisional(trial=number, rule=rule, outcome=outcome)]
        return []
