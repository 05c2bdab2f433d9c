"""Applies the rules to one trial's messages. Live fusion and replay both use this."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.influence import Case, Influence, fit_influence
from cyborg.aggregation.rules import RULES, Setting, margins
from cyborg.aggregation.votes import Votes
from cyborg.odds import sigmoid
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Advice
from cyborg.record.messages.results import Outcome
from cyborg.record.messages.room import Alarm
from cyborg.record.state.trial import JOINT, Counted, TrialState
from cyborg.util.plugins import PluginError


def counted_votes(seats: Sequence[str], machines: Sequence[str], counted: Counted) -> Votes:
    """Return one trial's inputs as the arrays that the rules take."""
    people, others = np.full((5, len(seats), 1), np.nan), np.full((3, len(machines), 1), np.nan)
    people[0] = others[0] = 0
    for row, seat in enumerate(seats):
        if click := counted.responses.get(seat):
            said, rating = counted.confidences.get(seat), counted.rating(seat)
            people[:, row, 0] = (
                1 if click.present else -1,
                said.weight if said else None,
                said.eeg_evidence if said else None,
                click.rt_ms,
                None if rating is None else rating / 100,
            )
    for row, name in enumerate(machines):
        if vote := counted.machines.get(name):
            others[:, row, 0] = (1 if vote.present else -1, vote.weight, vote.p_present)
    return Votes(*people, *others)


@dataclass(frozen=True)
class Ruling:
    """What every rule has decided on one trial.

    `rule` speaks for the group. A plugin that failed has no outcome, and may have an alarm.
    """

    rule: str
    outcomes: dict[str, Outcome]
    alarms: list[Alarm]


class RuleEvaluator:
    """Turns a trial's counted inputs into each rule's outcome, and learns from closed trials.

    `expected` is what the bayes rule starts from.
    """

    def __init__(self, protocol: Protocol, seats: Sequence[str], expected: Crowd) -> None:
        self._protocol, self._seats, self._expected = protocol, seats, expected
        self._machines = [machine.name for machine in protocol.machines]
        self._everyone = np.ones((1, len(seats)))
        self._unlabelled: dict[int, Case] = {}
        self._history: list[Case] = []
        self._truths: list[bool] = []
        self._known, self.learnt_from = Influence(expected, expected), 0
        self._told: set[str] = set()

    def ruling(
        self,
        rules: Sequence[str],
        announced: str,
        trial: int,
        counted: Counted,
        advice: Advice | None = None,
    ) -> Ruling:
        """As `outcomes`, but a plugin's failure costs only its own outcome, and is told once.

        If it was to speak for the group, one of cyborg's rules does, under its own name.
        """
        case = self._kept(trial, self._case(counted, advice))
        ruling = self._ruling(rules, announced, trial, case, case.votes)
        if ruling.rule in RULES:
            outcome = ruling.outcomes[ruling.rule]
            weights = self._weights(ruling.rule, trial, counted, advice, outcome.margin or 0)
            ruling.outcomes[ruling.rule] = outcome.model_copy(update={"weights": weights})
        return ruling

    def outcomes(
        self, rules: Sequence[str], trial: int, counted: Counted, advice: Advice | None = None
    ) -> dict[str, Outcome]:
        """`advice` preceded these first answers. The last call for a trial is the one that is
        learnt from, once its truth is told."""
        case = self._kept(trial, self._case(counted, advice))
        return {rule: self._outcome(rule, trial, case, case.votes) for rule in rules}

    def second_ruling(
        self, rules: Sequence[str], announced: str, number: int, trial: TrialState, again: Counted
    ) -> Ruling:
        """The rules count each person's last answer. `bayes` counts the first, and the switches."""
        first = trial.counted()
        case, votes = (
            self._case(first, trial.first.advice),
            counted_votes(self._seats, self._machines, _revised(first, again)),
        )
        switches = round((votes.signs - case.votes.signs)[case.votes.signs != 0].sum() / 2)
        case = self._kept(number, replace(case, switches=switches))
        ruling = self._ruling(
            [rule for rule in rules if rule != JOINT], announced, number, case, votes
        )
        if not (trial.second.advice and trial.second.advice.for_group):
            return ruling
        # Nobody is asked where all agree. If whoever was asked is silent, there is no joint answer.
        said = (again if trial.second.asked else first).responses.values()
        if len(given := {click.present for click in said}) != 1:
            return ruling
        joint = Outcome(present=True in given, margin=1 if True in given else -1)
        return Ruling(JOINT, ruling.outcomes | {JOINT: joint}, ruling.alarms)

    def closed(self, trial: int, present: bool) -> None:
        if trial in self._unlabelled:
            self._history.append(self._unlabelled.pop(trial))
            self._truths.append(present)

    def learn(self, trials: int | None = None) -> None:
        """Learn from all closed trials, or, in a replay, from the first so many."""
        history, truths = self._history[:trials], np.array(self._truths[:trials], bool)
        if history and len(history) != self.learnt_from:
            self._known = fit_influence(history, truths, self._expected)
            self.learnt_from = len(history)

    def _ruling(
        self, rules: Sequence[str], announced: str, trial: int, case: Case, votes: Votes
    ) -> Ruling:
        outcomes, alarms = {}, []
        stand_in = next((rule for rule in RULES if rule in rules), "majority")
        for rule in rules:
            try:
                outcomes[rule] = self._outcome(rule, trial, case, votes)
            except PluginError as error:
                if str(error) not in self._told:
                    self._told.add(str(error))
                    cost = "Such a trial has no decision by it"
                    cost += ", and another rule speaks for the group." if rule == announced else "."
                    text = f"On trial {trial}, {error}. {cost}"
                    alarms.append(Alarm(text=text, about=f"rule {rule}"))
        if announced not in outcomes:
            announced = stand_in
            outcomes[stand_in] = self._outcome(stand_in, trial, case, votes)
        return Ruling(announced, outcomes, alarms)

    def _weights(
        self, rule: str, trial: int, counted: Counted, advice: Advice | None, margin: float
    ) -> dict[str, float]:
        """Return how much lower the margin would be without each member's vote."""
        weights = {}
        for kind in ("responses", "machines"):
            for name in (said := getattr(counted, kind)):
                others = replace(counted, **{kind: {n: said[n] for n in said if n != name}})
                case = self._case(others, advice)
                weights[name] = margin - (self._outcome(rule, trial, case, case.votes).margin or 0)
        return weights

    def _case(self, counted: Counted, advice: Advice | None) -> Case:
        told = (opinion.present for opinion in advice.opinions) if advice else ()
        votes = counted_votes(self._seats, self._machines, counted)
        return Case(votes, frozenset(side for side in told if side is not None))

    def _kept(self, trial: int, case: Case) -> Case:
        if not is_practice(trial):
            self._unlabelled[trial] = case
        return case

    def _outcome(self, rule: str, trial: int, case: Case, votes: Votes) -> Outcome:
        protocol, known = self._protocol, self._known

        def coin(member: str) -> int:
            toss = hashlib.sha256(f"{protocol.seed} {trial} {rule} {member}".encode())
            return 1 if toss.digest()[0] < 128 else -1

        neutral, cost = protocol.decoder.neutral_weight, protocol.fusion.miss_cost
        if rule == "bayes" and (case.advice or case.switches is not None):
            margin = float(known.log_odds([case])[0] + np.log(cost))
        else:
            coins = np.array([[coin(seat)] for seat in self._seats]) if rule == "paired" else 0.0
            setting = Setting(known.alone, neutral, neutral, cost, coins)
            margin = float(margins(rule, votes, self._everyone, setting)[0, 0])
        p_present = float(sigmoid(margin - np.log(cost))) if rule == "bayes" else None
        return Outcome(present=(margin or coin("")) > 0, margin=margin, p_present=p_present)


def _revised(first: Counted, again: Counted) -> Counted:
    """What was decoded and rated of a first answer holds for the second only if they agree."""
    kept = {seat for seat in first.responses if again.vote(seat) in (None, first.vote(seat))}
    rated_again = {seat: each for seat, each in again.ratings.items() if each.percent is not None}
    return Counted(
        {**first.responses, **again.responses},
        {seat: each for seat, each in first.confidences.items() if seat in kept},
        {seat: each for seat, each in first.ratings.items() if seat in kept} | rated_again,
        first.machines,
    )
