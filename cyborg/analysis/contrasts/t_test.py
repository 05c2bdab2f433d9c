"""The test of every contrast, and of `power`: a two-sided t-test on one value for each unit."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy  # loads scipy.stats at its first use, which a session's own page never comes to
from scipy.special import stdtr, stdtrit

from cyborg.arrays import Floats

ALPHA = 0.05
FEWEST_PAIRS, FEWEST_A_SIDE = 3, 2
_NO_SPREAD = 1e-10


@dataclass(frozen=True)
class Difference:
    """A difference with its 95% interval and two-sided p, from `n` units.

    With too few units, or none that differ, there is no interval and no p: they are NaN.
    """

    value: float
    n: int
    test: str = ""
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    t: float = math.nan
    df: float = math.nan

    @classmethod
    def of(cls, value: float, error: float, df: float, n: int, test: str = "") -> Self:
        """Return that of an estimate whose standard error has so many degrees of freedom."""
        reach, t = error * float(stdtrit(df, 1 - ALPHA / 2)), value / error
        p = 2 * float(stdtr(df, -abs(t)))
        return cls(value, n, test, value - reach, value + reach, p, t, df)


def one_sample(values: Floats) -> Difference:
    """Test whether the mean of the values that are not NaN is zero."""
    return difference(values, np.zeros_like(values), paired=True)


def difference(a: Floats, b: Floats, paired: bool) -> Difference:
    """Return a less b. Both are (units,), with NaN where a unit lacks that condition."""
    samples = _samples(a, b, paired)
    sizes = [len(each) for each in samples]
    value = float(samples[0].mean() - sum(map(np.mean, samples[1:]))) if all(sizes) else math.nan
    name, found = _test(samples)
    if found is None or max(map(np.ptp, samples)) < _NO_SPREAD:
        return Difference(value, sum(sizes), name)
    figures = *found.confidence_interval(1 - ALPHA), found.pvalue, found.statistic, found.df
    return Difference(value, sum(sizes), name, *map(float, figures))


def significant_signs(a: Floats, b: Floats, paired: bool) -> Floats:
    """Test many studies at once, from (studies, units). Return 1 or -1 for each that differs."""
    found = _test(_samples(a, b, paired))[1]
    if found is None:
        return np.zeros(len(a))
    return np.where(
        np.isfinite(found.statistic) & (found.pvalue < ALPHA), np.sign(found.statistic), 0
    )


def _samples(a: Floats, b: Floats, paired: bool) -> list[Floats]:
    samples = [a - b] if paired else [a, b]
    return [each[..., ~np.isnan(np.atleast_2d(each)).all(axis=0)] for each in samples]


def _test(samples: list[Floats]) -> tuple[str, Any]:
    """Return the test's name, and scipy's result unless there are too few units."""
    sizes, options = [each.shape[-1] for each in samples], {"axis": -1, "nan_policy": "omit"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of units that do not differ
        if len(samples) == 1:
            enough = sizes[0] >= FEWEST_PAIRS
            return "paired t-test", scipy.stats.ttest_1samp(
                *samples, 0, **options
            ) if enough else None
        # Equal samples make Student's test safe from unequal spreads, and Welch's is timid on few.
        equal = sizes[0] == sizes[1]
        name = "Student's t-test" if equal else "Welch's t-test"
        enough = min(sizes) >= FEWEST_A_SIDE
        return name, scipy.stats.ttest_ind(*samples, equal_var=equal, **options) if enough else None
