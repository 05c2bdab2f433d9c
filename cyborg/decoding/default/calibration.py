"""From scores on any scale to evidence in log-odds."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.odds import Belief, logit, weigh

_LARGEST_SDS = 4.0
_RATE_WORTH = 12  # trials that the expected accuracy counts for; people's differ by an SD of 12%
_CENTRE_WORTH = _SPREAD_WORTH = 4


@dataclass(frozen=True)
class EvidenceScale:
    """Turns a decoder's scores into evidence, in log-odds, that an answer was right."""

    centres: Floats
    """(2, scores): for each vote, the scores that say nothing either way."""
    spreads: Floats
    weights: Floats
    base_rate: float

    def standard(self, scores: Floats, votes: Flags) -> Floats:
        """A score that is NaN says nothing."""
        standard = (scores - self.centres[votes.astype(int)]) / self.spreads
        bounded: Floats = np.where(np.isnan(standard), 0, standard).clip(
            -_LARGEST_SDS, _LARGEST_SDS
        )
        return bounded

    def evidence(self, scores: Floats, votes: Flags) -> Floats:
        return self.standard(scores, votes) * self.weights


def shrunk_accuracy(correct: Flags, expected: float) -> float:
    """Return a person's share of right answers, drawn towards the expected one."""
    return float((correct.sum() + _RATE_WORTH * expected) / (len(correct) + _RATE_WORTH))


def calibrate(
    scores: Floats,
    votes: Flags,
    correct: Flags,
    belief: Belief,
    expected_rate: float,
    usual_spreads: Floats,
    trust: Floats | float = 1.0,
) -> EvidenceScale:
    """`scores` (trials, scores) must come from models that had not seen those trials.

    The weights tell only what the scores add to the vote itself. `usual_spreads` keep a few trials
    from making a score's SD tiny by chance, and `trust` scales each score.
    """
    base_rate = shrunk_accuracy(correct, expected_rate)
    known = ~np.isnan(scores)
    filled = np.nan_to_num(scores)
    overall = filled.sum(axis=0) / np.maximum(1, known.sum(axis=0))
    means, rates, seen = np.zeros((2, scores.shape[1])), np.zeros(2), np.zeros(2)
    for vote in (0, 1):
        alike = votes == vote
        total = filled[alike].sum(axis=0) + 1e-6 * overall
        means[vote] = total / (known[alike].sum(axis=0) + 1e-6)
        seen[vote] = correct[alike if alike.any() else ~alike].mean()
        rates[vote] = (correct[alike].sum() + _CENTRE_WORTH * base_rate) / (
            alike.sum() + _CENTRE_WORTH
        )
    rate = rates[votes.astype(int)]
    centred = known * (filled - means[votes.astype(int)])
    squares = (centred**2).sum(axis=0)
    counts = np.maximum(1, known.sum(axis=0) - 2) + _SPREAD_WORTH
    spreads = np.sqrt((squares + _SPREAD_WORTH * usual_spreads**2) / counts)
    spreads = np.where(squares > 1e-18, spreads, np.inf)
    # Evidence is zero midway between right and wrong trials, and their mean is nearer the right.
    apart = (correct - rate) @ centred / (((correct - rate) ** 2).sum() + 1)
    centres = means - np.outer(seen - 0.5, apart)
    unweighted = EvidenceScale(centres, spreads, np.ones(len(spreads)), float(base_rate))
    cues = unweighted.standard(scores, votes) * trust
    return EvidenceScale(
        centres, spreads, weigh(cues, correct, logit(rate), belief), float(base_rate)
    )
