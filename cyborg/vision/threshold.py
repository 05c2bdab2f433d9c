"""From a distance to a vote: the threshold, and the weight of the paper's Eq. 1."""

import math
from typing import Literal

import numpy as np

from cyborg.arrays import Flags, Floats

Criterion = Literal["accuracy", "f1", "kappa"]

_STEPS = 2000
_GRID = np.arange(1, _STEPS) / _STEPS


def fit_threshold(
    distances: Floats,
    present: Flags,
    *,
    criterion: Criterion = "accuracy",
    lowest: float | None = None,
) -> float:
    """Return the threshold that scores best on these trials, the lowest on a tie.

    `distances` (trials,) is NaN where no face was found; `present` is (trials,). The grid runs
    from `lowest` to just below 1 in steps of 0.0005.
    """
    distances, present = np.asarray(distances, dtype=float), np.asarray(present, dtype=bool)
    grid = _GRID[np.searchsorted(_GRID, lowest or 0) :]
    if not grid.size:
        raise ValueError(f"the lowest threshold is {lowest}, but thresholds lie below 1")
    # NaN sorts last, so a scene without a face is never counted as a vote for present.
    hits = np.searchsorted(np.sort(distances[present]), grid, side="right")
    false_alarms = np.searchsorted(np.sort(distances[~present]), grid, side="right")
    positives, negatives = int(present.sum()), int((~present).sum())
    voted = hits + false_alarms
    # Whole numbers up to the one division, so that equal scores are exactly equal.
    top, bottom = {
        "accuracy": (hits + negatives - false_alarms, np.full_like(hits, present.size)),
        "f1": (2 * hits, voted + positives),
        "kappa": (
            2 * (hits * negatives - false_alarms * positives),
            voted * negatives + positives * (present.size - voted),
        ),
    }[criterion]
    return float(grid[np.argmax(top / np.maximum(bottom, 1))])


def cast_vote(distance: float | None, threshold: float) -> tuple[bool, float]:
    """Return whether the vote is present, and its weight in [0, 1). No face is absent with 0."""
    if not 0 < threshold < 1:
        raise ValueError(f"the threshold is {threshold}, but must lie between 0 and 1")
    if distance is None or math.isnan(distance):
        return False, 0.0
    if distance < threshold:
        margin = 1 - distance / threshold
    else:
        margin = (distance - threshold) / (1 - threshold)
    return bool(distance <= threshold), 2 / (1 + math.exp(-10 * margin)) - 1
