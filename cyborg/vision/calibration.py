"""From a distance to a vote, to its weight in the paper's Eq. 1, and to a probability."""

import math
from typing import Literal

import numpy as np

from cyborg.arrays import Flags, Floats

Criterion = Literal["accuracy", "f1", "kappa"]

_STEPS = 2000
_GRID = np.arange(1, _STEPS) / _STEPS

_CENTRES = np.geomspace(0.02, 1, 200)
_SLOPES = np.geomspace(4, 64, 7)
_FLOORS = np.array([0.005, 0.03, 0.08, 0.15, 0.25])
_CEILING = 0.99
# The prior, in logarithms of the centre: near the expected threshold or, for unusual images, not.
_NEAR_SD, _FAR_SD, _FAR_SHARE = 0.08, 0.8, 0.25
_USUAL_SLOPE, _SLOPE_LOG_SD = 16, 0.6
# The published task's share of target scenes, worth this many trials.
_USUAL_SHARE, _PRIOR_TRIALS = 0.25, 8
_SMALLEST_DISTANCE = 1e-3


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


class DistanceCalibration:
    """`expected` is the distance at which the odds should be even; None is no expectation."""

    def __init__(self, expected: float | None = None) -> None:
        centres = np.ones_like(_CENTRES)
        if expected is not None:
            offsets = np.log(_CENTRES / expected)
            near, far = _bell(offsets, _NEAR_SD), _bell(offsets, _FAR_SD)
            centres = (1 - _FAR_SHARE) * near + _FAR_SHARE * far
        slopes = _bell(np.log(_SLOPES / _USUAL_SLOPE), _SLOPE_LOG_SD)
        self._log_weights = np.log(np.einsum("c,s,f->csf", centres, slopes, np.ones_like(_FLOORS)))
        self.trials = self._targets = 0

    def learn(self, distance: float | None, present: bool) -> None:
        """Take in a labelled trial. Its distance is None or NaN where no face was found."""
        self.trials += 1
        self._targets += present
        if distance is not None and not math.isnan(distance):
            curves = _curves(distance)
            self._log_weights += np.log(curves if present else 1 - curves)

    def p_present(self, distance: float | None) -> float:
        """Without a face, the answer is the share of target scenes."""
        if distance is None or math.isnan(distance):
            return (self._targets + _USUAL_SHARE * _PRIOR_TRIALS) / (self.trials + _PRIOR_TRIALS)
        return float(np.sum(self._weights() * _curves(distance)))

    @property
    def centre(self) -> float:
        """The distance at which the curve most likely falls: the median over all curves."""
        below = np.cumsum(self._weights().sum(axis=(1, 2)))
        return float(_CENTRES[min(int(np.searchsorted(below, 0.5)), _CENTRES.size - 2)])

    def _weights(self) -> Floats:
        weights = np.exp(self._log_weights - self._log_weights.max())
        return np.asarray(weights / weights.sum())


def _curves(distance: float) -> Floats:
    """Return each curve's probability at this distance, (centres, slopes, floors)."""
    falling = 1 / (1 + (max(distance, _SMALLEST_DISTANCE) / _CENTRES[:, None]) ** _SLOPES)
    return np.asarray(_FLOORS + (_CEILING - _FLOORS) * falling[..., None])


def _bell(offsets: Floats, sd: float) -> Floats:
    return np.asarray(np.exp(-0.5 * (offsets / sd) ** 2) / sd + np.finfo(float).tiny ** 0.25)
