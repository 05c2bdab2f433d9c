"""Intervals of shares, and of their differences, that allow for other scenes and other people.

Scenes that are not independent form a cluster. The variance is the cluster-robust one, in two ways
where people are a sample too (Cameron, Gelbach and Miller 2011).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtrit

from cyborg.aggregation.groups import share
from cyborg.analysis.contrasts.t_test import ALPHA, Difference
from cyborg.analysis.measures.cells import Cells
from cyborg.arrays import Floats

FEWEST_PEOPLE, FEWEST_CLUSTERS, FEWEST_TRIALS = 3, 3, 40


@dataclass(frozen=True)
class Estimate:
    """A share or a difference of shares, and how much each cluster and person moves it."""

    value: float
    by_cluster: Floats
    clusters: int
    """How many of them it rests on."""
    trials: int
    by_person: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    """(people, 1 + bundles): each one's jackknife influence, then its luck in bundles of scenes."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return combined([self, other], [1, -1])

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The variance, and its degrees of freedom by Satterthwaite.

        People also seem to differ by their luck with these scenes, which the scenes' variance holds
        already. That share is taken out, but by one standard error less: taking all of it left 95%
        intervals covering only 90%.
        """
        df = max(1, self.clusters - 1)
        of_scenes = float(self.by_cluster @ self.by_cluster) * self.clusters / df
        people, squares = len(self.by_person), (self.by_person**2).sum(axis=0)
        if not squares[0]:
            return of_scenes, df
        luck = (1 - np.sqrt(2 / (people - 1))) * squares[1:].sum()
        of_people = float(max(0, squares[0] - luck)) / people / (people - 1)
        variance, doubt = of_scenes + of_people, of_scenes**2 / df + of_people**2 / (people - 1)
        return variance, variance**2 / doubt if doubt else df

    @property
    def interval(self) -> tuple[float, float]:
        """That of a share."""
        low, high = _share_interval(self.value, *self.spread, self.clusters)
        return float(low), float(high)

    def tested(self, n: int = 0) -> Difference:
        """Return it as a difference from `n` units. No interval is narrower than one trial."""
        if self.trials < FEWEST_TRIALS or self.clusters < FEWEST_CLUSTERS or np.isnan(self.value):
            return Difference(self.value, n)
        variance, df = self.spread
        return Difference.of(round(self.value, 12), max(variance**0.5, 0.5 / self.trials), df, n)


def combined(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Return a weighted sum of estimates from the same clusters and people."""
    value, by_cluster, by_person = (
        np.tensordot(weights, [getattr(each, name) for each in estimates], 1)
        for name in ("value", "by_cluster", "by_person")
    )
    clusters, trials = (max(getattr(e, name) for e in estimates) for name in ("clusters", "trials"))
    return Estimate(float(value), by_cluster, clusters, trials, by_person)


def estimate(
    right: Floats, scored: Floats, clusters: ArrayLike, without: Floats | None = None
) -> Estimate:
    """Return the share of right decisions, from counts for each scene.

    `without` is (2, people, bundles): both counts of the groups that lack each person.
    """
    sums = [np.bincount(np.asarray(clusters), each) for each in (right, scored)]
    total = float(sums[1].sum()) or np.nan
    value = float(sums[0].sum()) / total
    counts = int(np.count_nonzero(sums[1])), int(np.count_nonzero(scored))
    by_person = np.zeros((0, 1)) if without is None else _influences(*without)
    return Estimate(value, (sums[0] - value * sums[1]) / total, *counts, by_person)


def _influences(right: Floats, scored: Floats) -> Floats:
    """Return the jackknife's centred pseudo-values, from two of (people, bundles)."""
    people, bundles = right.shape
    totals = scored.sum(axis=1, keepdims=True)
    rates = share(right.sum(axis=1, keepdims=True), totals)
    luck = share(right - rates * scored, totals) * np.sqrt(bundles / max(1, bundles - 1))
    both = np.hstack([rates, luck])
    means = share(np.nansum(both, axis=0), np.isfinite(both).sum(axis=0))
    return np.asarray(np.nan_to_num((people - 1) * (means - both)))


def shares(cells: Cells, values: Floats, cluster: str = "moment") -> tuple[Floats, Floats, Floats]:
    """Return each cell's mean of values from 0 to 1, and the two ends of its interval.

    NaN is left out. `cluster` names the column whose values are independent of each other.
    """
    known, mean = ~np.isnan(values), cells.mean(values)
    departures = pd.Series((values - mean[cells.ids])[known])
    sums = departures.groupby([cells.ids[known], np.asarray(cells.rows[cluster])[known]]).sum()
    owners = sums.index.get_level_values(0).to_numpy(np.intp)
    clusters = np.bincount(owners, minlength=len(cells)).astype(float)
    df = np.maximum(1, clusters - 1)
    variance = share(
        np.bincount(owners, sums**2, len(cells)) * clusters / df, cells.sum(known) ** 2
    )
    return mean, *_share_interval(mean, variance, df, clusters)


def _share_interval(
    value: ArrayLike, variance: ArrayLike, df: ArrayLike, clusters: ArrayLike
) -> tuple[Floats, Floats]:
    """Clopper and Pearson's, for as many independent trials as would vary this much.

    That is Korn and Graubard's (1998). Where nothing varies, each cluster counts as one trial.
    """
    mean, spread = np.clip(value, 0, 1), np.asarray(variance)
    varied = spread > 1e-20
    narrower = (ndtri(ALPHA / 2) / stdtrit(df, ALPHA / 2)) ** 2
    worth = np.where(varied, narrower * mean * (1 - mean) / np.where(varied, spread, 1), clusters)
    right, wrong = worth * mean, worth * (1 - mean)
    low, high = betaincinv(right, wrong + 1, ALPHA / 2), betaincinv(right + 1, wrong, 1 - ALPHA / 2)
    return np.where(mean == 0, 0, low), np.where(mean == 1, 1, high)
