"""How much each of a few cues says about a yes-or-no outcome, learnt from little data.

A logistic regression in which every cue may also say nothing at all. Averaging over which of them
do keeps the weights near zero while the data show nothing.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from cyborg.arrays import Flags, Floats

_SILENT_SD = 1e-4
_NEWTON_STEPS = 25


def logit(probability: Floats | float) -> Floats:
    """Return the log-odds of a probability."""
    odds: Floats = np.log(probability) - np.log1p(-np.asarray(probability))
    return odds


def sigmoid(log_odds: Floats | float) -> Floats:
    """Return the probability of some log-odds."""
    probability: Floats = 0.5 + 0.5 * np.tanh(0.5 * np.asarray(log_odds))
    return probability


@dataclass(frozen=True)
class Belief:
    """For each cue: the chance that it says anything, and its likely weight if it does."""

    chance: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, *cues: tuple[float, float, float]) -> "Belief":
        return cls(*np.array(cues, float).T)

    @property
    def expected(self) -> Floats:
        return self.chance * self.mean


def near(weight: float) -> tuple[float, float, float]:
    """Return the belief about a cue that had this weight with other people, or on another day."""
    return min(0.95, max(0.2, abs(weight) / 0.2)), weight, 0.3 + 0.3 * abs(weight)


def weigh(cues: Floats, outcomes: Flags, offsets: Floats, belief: Belief) -> Floats:
    """Return the posterior mean weights of (cases, cues); `offsets` are the log-odds without."""
    used = np.flatnonzero(cues.any(axis=0))
    weights = belief.expected
    if not len(used):
        return weights
    cues, chance = cues[:, used], belief.chance[used]
    speaks = np.array(list(product((False, True), repeat=len(used))))
    mean = speaks * belief.mean[used]
    precision = np.where(speaks, belief.sd[used], _SILENT_SD) ** -2
    pairs = (cues[:, :, None] * cues[:, None]).reshape(len(cues), -1)
    guess = np.zeros(speaks.shape)
    for _ in range(_NEWTON_STEPS):
        p = sigmoid(offsets + guess @ cues.T)
        slope = (outcomes - p) @ cues - precision * (guess - mean)
        curvature = ((p * (1 - p)) @ pairs).reshape(len(speaks), len(used), len(used))
        curvature += precision[:, :, None] * np.eye(len(used))
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        guess += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        if np.abs(step).max() < 1e-8:
            break
    # Laplace's approximation of how well each choice of cues explains the outcomes.
    signed = np.where(outcomes, 1, -1) * (offsets + guess @ cues.T)
    log_chances = np.minimum(signed, 0) - np.log1p(np.exp(-np.abs(signed)))  # logaddexp is slow
    support = log_chances.sum(axis=1) - 0.5 * np.linalg.slogdet(curvature)[1]
    support += 0.5 * (np.log(precision) - precision * (guess - mean) ** 2).sum(axis=1)
    support += np.log(np.where(speaks, chance, 1 - chance)).sum(axis=1)
    shares = np.exp(support - support.max())
    weights[used] = shares @ (guess * speaks) / shares.sum()
    return weights


def auc(scores: ArrayLike, outcomes: ArrayLike) -> float:
    """Return the chance that a yes scores above a no, with ties counting half.

    NaN scores are left out. The answer is NaN without both outcomes.
    """
    values, yes = np.asarray(scores, float), np.asarray(outcomes, bool)
    return float(stratified_auc(values, yes, np.zeros_like(yes))[0][0])


def stratified_auc(
    scores: Floats, outcomes: Flags, sides: Flags, cells: ArrayLike = 0, count: int = 1
) -> tuple[Floats, Floats]:
    """Return the AUC in each of `count` cells, and its SD by chance (van Elteren 1960).

    A case is compared only with those of its own cell and side, such as a person's on one button.
    """
    known = np.isfinite(scores)
    strata = (2 * np.asarray(cells) + sides)[known]
    order = np.lexsort((scores[known], strata))
    scores, outcomes, strata = scores[known][order], outcomes[known][order], strata[order]
    # Equal scores of one stratum form a run.
    begins = (np.diff(scores, prepend=np.nan) != 0) | (np.diff(strata, prepend=-1) != 0)
    yes, no = (np.bincount(begins.cumsum() - 1, each) for each in (outcomes, ~outcomes))
    yeses, noes = (np.bincount(strata[begins], each, 2 * count) for each in (yes, no))
    below = no.cumsum() - no / 2 - (noes.cumsum() - noes)[strata[begins]]
    wins = np.bincount(strata[begins], yes * below, 2 * count)
    parts = np.array([wins, yeses * noes, yeses * noes * (yeses + noes + 1) / 12])
    wins, pairs, variance = parts.reshape(3, count, 2).sum(axis=2)
    pairs = np.where(pairs, pairs, np.nan)
    return wins / pairs, np.sqrt(variance) / pairs


def is_high(values: Floats, strata: ArrayLike) -> Flags:
    """Return which values rank above the middle of their stratum. Equal ones go together, and NaN
    is not high."""
    known = np.flatnonzero(~np.isnan(values))
    _, stratum = np.unique(np.asarray(strata)[known], return_inverse=True)
    distinct, rank = np.unique(values[known], return_inverse=True)
    keys = stratum * len(distinct) + rank
    ordered, sizes = np.sort(keys), np.bincount(stratum)
    places = np.searchsorted(ordered, keys) + np.searchsorted(ordered, keys, "right")
    high = np.zeros(len(values), bool)
    high[known] = places > (2 * sizes.cumsum() - sizes)[stratum]
    return high
