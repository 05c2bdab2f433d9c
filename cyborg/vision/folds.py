"""Cross-validated votes: each trial is judged by what the other folds' labels teach."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from cyborg.arrays import Flags, Floats
from cyborg.vision.threshold import Criterion, cast_vote, fit_threshold

FOLDS = 8


@dataclass(frozen=True)
class Votes:
    """`vote`, `weight` and `p_present` are (trials,); `thresholds` is (folds,)."""

    vote: Flags
    weight: Floats
    p_present: Floats
    thresholds: Floats


def cross_validate(distances: Floats, present: Flags, criterion: Criterion = "accuracy") -> Votes:
    """Vote over 8 unshuffled folds. Both arrays are (trials,); NaN is a scene with no face."""
    vote = np.zeros(present.size, dtype=bool)
    weight, p_present = np.zeros((2, present.size))
    thresholds = []
    for train, test in KFold(FOLDS).split(distances):
        threshold = fit_threshold(distances[train], present[train], criterion=criterion)
        thresholds.append(threshold)
        for trial in test:
            vote[trial], weight[trial] = cast_vote(distances[trial], threshold)
        p_present[test] = _calibrate(distances[train], present[train], distances[test])
    return Votes(vote, weight, p_present, np.array(thresholds))


def _calibrate(known: Floats, present: Flags, distances: Floats) -> Floats:
    """Return the probability of the target at `distances`, by a logistic curve fitted to `known`.

    Without a face, or without anything to fit, it is the smoothed share of target scenes.
    """
    p_present = np.full(distances.size, (present.sum() + 1) / (present.size + 2))
    seen, found = ~np.isnan(known), ~np.isnan(distances)
    known, present = known[seen], present[seen]
    if present.any() and not present.all() and np.ptp(known) > 0 and found.any():
        # On the raw scale, a few hundredths wide, the penalty would flatten the curve.
        centre, spread = known.mean(), known.std()
        curve = LogisticRegression().fit((known[:, None] - centre) / spread, present)
        p_present[found] = curve.predict_proba((distances[found, None] - centre) / spread)[:, 1]
    return p_present
