"""Intervals that resample moments and people, with the same draws for every estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cyborg.aggregation.groups import share
from cyborg.analysis.stats.members import mean_of
from cyborg.arrays import Flags, Floats

DRAWS = 2000
FEWEST_PEOPLE = 3
_MOST_CLUSTERS = 2000  # further moments are bundled at random, which leaves the variance as it is


@dataclass(frozen=True)
class Estimate:
    """A value, and what it comes to in each resample. Differences keep the draws paired."""

    value: float
    draws: Floats
    least: float = 0.0

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws, -1.0)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the draws."""
        draws = self.draws[np.isfinite(self.draws)]
        if not len(draws):
            return np.nan, np.nan
        low, high = np.quantile(draws, [0.025, 0.975]).clip(self.least, 1)
        return float(low), float(high)


@dataclass(frozen=True)
class Rates:
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate


MEASURES = ("accuracy", "sensitivity", "specificity")


class Resampler:
    """Moments are drawn with replacement, each with all of its scenes, and so are people.

    A person cannot sit in a group twice. So a draw of people moves an estimate by each person's
    influence, which is found by leaving them out: the bootstrap's linear (jackknife) form.
    """

    def __init__(self, moments: NDArray[np.intp], truth: Flags, people: int, seed: int) -> None:
        rng = np.random.default_rng([seed, 0])
        numbers = np.unique(moments, return_inverse=True)[1]
        count = int(numbers.max()) + 1
        self._clusters = rng.permutation(count)[numbers] % _MOST_CLUSTERS
        self._moment_draws = _counts(min(count, _MOST_CLUSTERS), rng)
        self._classes = np.array([np.ones_like(truth), truth, ~truth], float)
        self._people_draws = None
        if people >= FEWEST_PEOPLE:
            from scipy.special import ndtri, stdtrit

            # A bootstrap of few people is too narrow; this makes it as wide as Student's interval.
            wider = np.sqrt(people / (people - 1)) * stdtrit(people - 1, 0.975) / ndtri(0.975)
            self._people_draws = wider * (_counts(people, rng) - 1) / people

    def rates(self, right: Floats, scored: Floats, influences: Floats | None = None) -> Rates:
        """`right` and `scored` are (scenes,); `influences` is (people, measures)."""
        weighted = np.vstack([right * self._classes, scored * self._classes])
        sums = np.array([np.bincount(self._clusters, each) for each in weighted])
        totals, drawn = sums.sum(axis=1), sums @ self._moment_draws.T
        values, draws = share(totals[:3], totals[3:]), share(drawn[:3], drawn[3:])
        if influences is not None and self._people_draws is not None:
            draws += influences.T @ self._people_draws.T
        return Rates(*(Estimate(float(v), d) for v, d in zip(values, draws, strict=True)))


def _counts(units: int, rng: np.random.Generator) -> Floats:
    """Return (draws, units): how often each unit is in each resample."""
    return rng.multinomial(units, np.full(units, 1 / units), DRAWS).astype(float)


def influences(groups: Floats, by_group: Floats) -> Floats:
    """Return (people, measures): the jackknife's pseudo-values, centred. See Tally for shapes."""
    without = by_group.sum(axis=1, keepdims=True) - groups.T @ by_group
    measures = np.concatenate([without.sum(axis=2, keepdims=True), without[..., ::-1]], axis=2)
    rates = share(measures[0], measures[1])
    centre = mean_of(rates)
    return np.nan_to_num((len(rates) - 1) * (centre - rates))
