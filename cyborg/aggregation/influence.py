"""What `bayes` makes of answers that were given after advice.

Whoever copies advice adds nothing to it. So how much such answers still say is learnt from the
closed trials, and is not taken from how often they are right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cyborg.aggregation.bayes import Crowd, fit_crowd
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats
from cyborg.odds import Belief, logit, weigh

# The machines' evidence, that of the people who agreed with their advice, and that of the others.
_ADVISED = Belief.of((0.99, 1.0, 0.3), (0.99, 0.3, 0.4), (0.99, 1.0, 0.6))
_SWITCHES = Belief.of((0.3, 0.0, 0.6))


@dataclass(frozen=True)
class Case:
    """One trial's first answers, and how they and the second ones came about."""

    votes: Votes
    advice: frozenset[bool] = frozenset()
    """What was advised before the first answer."""
    switches: int | None = None
    """How many more people then switched to present than to absent, if they could."""


@dataclass(frozen=True)
class Cases:
    """The same for many trials at once."""

    votes: Votes
    told: Flags
    """(2, trials): whether absent, and whether present, was advised."""
    switches: Floats

    @classmethod
    def of(cls, cases: "Sequence[Case] | Cases") -> "Cases":
        if isinstance(cases, Cases):
            return cases
        told = np.array([[side in each.advice for each in cases] for side in (False, True)])
        switches = np.array([each.switches or 0 for each in cases], float)
        return cls(Votes.joined([each.votes for each in cases]), told, switches)

    @property
    def advised(self) -> Flags:
        return np.asarray(self.told.any(axis=0))

    def on(self, trials: Flags | slice) -> "Cases":
        return Cases(self.votes.on(trials), self.told[:, trials], self.switches[trials])


@dataclass(frozen=True)
class Influence:
    """What is known of the same people on their own, and after advice."""

    alone: Crowd
    advised: Crowd
    advised_weights: Floats = field(default_factory=lambda: _ADVISED.expected)
    switch_weight: float = 0.0

    def log_odds(self, cases: Sequence[Case] | Cases) -> Floats:
        """Return each case's for present."""
        cases = Cases.of(cases)
        odds, advised = self.switch_weight * cases.switches, cases.advised
        if not advised.all():
            odds[~advised] += _of_everyone(self.alone, cases.votes.on(~advised))
        if advised.any():
            cues = _advised_cues(self.advised, cases.on(advised))
            odds[advised] += logit(self.advised.target_share) + cues @ self.advised_weights
        return odds


def fit_influence(cases: Sequence[Case] | Cases, truth: Flags, expected: Crowd) -> Influence:
    """Learn from closed trials what votes are worth, given alone and after advice."""
    cases = Cases.of(cases)
    advised = cases.advised
    alone, after_advice = (
        fit_crowd(cases.votes.on(among), truth[among], expected) if among.any() else expected
        for among in (~advised, advised)
    )
    fitted = Influence(alone, after_advice)
    if advised.any():
        prior_odds = np.full(advised.sum(), logit(fitted.advised.target_share))
        cues = _advised_cues(fitted.advised, cases.on(advised))
        weights = weigh(cues, truth[advised], prior_odds, _ADVISED).clip(0)
        fitted = replace(fitted, advised_weights=weights)
    if cases.switches.any():
        weights = weigh(cases.switches[:, None], truth, fitted.log_odds(cases), _SWITCHES)
        fitted = replace(fitted, switch_weight=float(weights[0]))
    return fitted


def _of_everyone(crowd: Crowd, votes: Votes) -> Floats:
    odds: Floats = crowd.log_odds(votes, np.ones((1, len(votes.signs))))[0]
    return odds


def _advised_cues(crowd: Crowd, cases: Cases) -> Floats:
    """Return (trials, 3), each as if the people had been on their own."""
    votes, told = cases.votes, cases.told
    agreed = np.where(votes.signs > 0, told[1], told[0])
    machines, agreeing, differing = (
        _of_everyone(crowd, replace(votes, signs=votes.signs * counted))
        for counted in (0, agreed, ~agreed)
    )
    prior_odds = logit(crowd.target_share)
    return np.column_stack([machines - prior_odds, agreeing - machines, differing - machines])
