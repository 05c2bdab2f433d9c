"""`bayes` after the fact, where some votes followed a machine's advice.

Pooled people met a scene under different conditions, so advice belongs to a vote and not, as it
does live, to a trial. Each vote is weighed by that person's record after the same advice. Whoever
copies it then says present as often without the target as with it, and so adds nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cyborg.aggregation.bayes import Crowd, fit_crowd
from cyborg.aggregation.hit_rates import HitRates
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Flags, Floats
from cyborg.odds import logit

_NONE = 2  # among the signs of advice


@dataclass(frozen=True)
class AdvisedCrowd(Crowd):
    """It holds only for the trials that it was made for."""

    by_advice: tuple[tuple[Flags, Crowd], ...] = ()
    """The votes that followed one advice, as (people, trials), and what is known of such votes."""

    def weighing(self, votes: Votes) -> Callable[[Floats], Floats]:
        others = super().weighing(votes)(np.zeros((1, len(votes.signs))))
        others -= sum(logit(crowd.target_share) for _, crowd in self.by_advice)
        people = [crowd.weighing(_only(votes, cells)) for cells, crowd in self.by_advice]
        return lambda groups: sum((person(groups) for person in people), others)


def given_advice(
    crowd: Crowd, votes: Votes, truth: Flags, advice: Floats, tested: Flags, expected: Crowd
) -> AdvisedCrowd:
    """Return the crowd for the `tested` trials, having learnt from the others."""
    kinds, by_advice = np.nan_to_num(np.sign(advice), nan=_NONE), []
    for kind in np.unique(kinds[:, tested]):
        cells = kinds == kind
        known = cells.any(axis=0) & ~tested
        own = _only(votes, cells).on(known)
        start = expected if kind == _NONE else _saying_nothing(expected, own.signs)
        fitted = fit_crowd(own, truth[known], start)
        by_advice.append((cells[:, tested], fitted))
    return AdvisedCrowd(**vars(crowd), by_advice=tuple(by_advice))


def _saying_nothing(expected: Crowd, signs: Floats) -> Crowd:
    """Advice is seldom wrong, so few trials show what such votes are worth. Until then, nothing."""
    present = ((signs > 0).sum() + 1) / (np.count_nonzero(signs) + 2)
    return replace(expected, records=HitRates(np.array([1 - present, present])))


def _only(votes: Votes, cells: Flags) -> Votes:
    """Return these votes of the people, and no machine's."""
    return replace(votes.without_machines(), signs=votes.signs * cells)
