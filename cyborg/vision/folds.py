"""Cross-validated votes: each trial is judged by what the other folds' labels teach."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold

from cyborg.arrays import Flags, Floats
from cyborg.vision.calibration import Criterion, DistanceCalibration, cast_vote, fit_threshold

FOLDS = 8


@dataclass(frozen=True)
class FoldedVotes:
    """`vote`, `weight` and `p_present` are (trials,); `thresholds` is (folds,)."""

    vote: Flags
    weight: Floats
    p_present: Floats
    thresholds: Floats


def cross_validate(
    distances: Floats, present: Flags, criterion: Criterion = "accuracy"
) -> FoldedVotes:
    """Vote over 8 unshuffled folds. Both arrays are (trials,); NaN is a scene with no face."""
    vote = np.zeros(present.size, dtype=bool)
    weight, p_present = np.zeros((2, present.size))
    thresholds = []
    for train, test in KFold(FOLDS).split(distances):
        threshold = fit_threshold(distances[train], present[train], criterion=criterion)
        thresholds.append(threshold)
        calibration = DistanceCalibration()
        for trial in train:
            calibration.learn(distances[trial], bool(present[trial]))
        for trial in test:
            vote[trial], weight[trial] = cast_vote(distances[trial], threshold)
            p_present[trial] = calibration.p_present(distances[trial])
    return FoldedVotes(vote, weight, p_present, np.array(thresholds))
