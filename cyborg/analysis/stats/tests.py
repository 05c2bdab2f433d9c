"""The paper's tests, and a permutation test of AUC. Each gives NaN where it cannot be made."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.stats at its first use, which a session's own page never comes to

from cyborg.arrays import Flags, Floats

FEWEST_PAIRS = 6  # with fewer, no arrangement of signs is rarer than 1 in 20
PERMUTATIONS = 1999


def wilcoxon(first: Floats, second: Floats) -> tuple[float, float]:
    """Return the signed-rank statistic and its two-sided p, by the normal approximation."""
    # Equal counts of right answers must tie, whatever their rounding.
    differences = np.round(first - second, 10)
    differences = differences[np.isfinite(differences) & (differences != 0)]
    if len(differences) < FEWEST_PAIRS:
        return np.nan, np.nan
    result = scipy.stats.wilcoxon(differences, method="asymptotic")
    return float(result.statistic), float(result.pvalue)


@dataclass(frozen=True)
class Contrast:
    """A confidence's values after wrong answers and after right ones."""

    wrong: Floats
    right: Floats
    kruskal_h: float = np.nan
    kruskal_p: float = np.nan
    levene_w: float = np.nan
    levene_p: float = np.nan


def contrast(values: Floats, right: Flags) -> Contrast:
    known = np.isfinite(values)
    samples = values[known & ~right], values[known & right]
    if min(map(len, samples)) < 2 or not np.ptp(values[known]):
        return Contrast(*samples)
    varied = any(np.ptp(np.abs(each - np.median(each))) > 1e-12 for each in samples)
    levene = scipy.stats.levene(*samples) if varied else (np.nan, np.nan)
    return Contrast(*samples, *map(float, (*scipy.stats.kruskal(*samples), *levene)))


def permuted_auc(
    scores: Floats, right: Flags, strata: Floats, rng: np.random.Generator, folded: bool
) -> tuple[float, Floats]:
    """Return the AUC over pairs of trials of one stratum, and (PERMUTATIONS,) of it by chance.

    Right and wrong are shuffled inside each stratum. The scores stay as they are. If they come
    from folds, each pair of trials meets twice, with either as the one learnt from. That doubles
    the variance by chance, which shuffles without refits would miss.
    """
    wins, pairs = np.zeros(1 + PERMUTATIONS), 0
    for stratum in np.unique(strata):
        among = (strata == stratum) & np.isfinite(scores)
        yes, no = int(right[among].sum()), int((~right[among]).sum())
        if yes and no:
            labels = np.tile(right[among], (1 + PERMUTATIONS, 1))
            rng.permuted(labels[1:], axis=1, out=labels[1:])
            wins += labels @ scipy.stats.rankdata(scores[among]) - yes * (yes + 1) / 2
            pairs += yes * no
    aucs = wins / (pairs or np.nan)
    return float(aucs[0]), 0.5 + (aucs[1:] - 0.5) * np.sqrt(1 + folded)


def chance_of(observed: float, by_chance: Floats) -> float:
    """Return the one-sided p of a permutation test."""
    if np.isnan(observed):
        return np.nan
    return float((1 + (by_chance >= observed - 1e-12).sum()) / (1 + len(by_chance)))
