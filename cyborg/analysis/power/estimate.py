"""The plan's test on many simulated studies, at every number of groups."""

from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import get_context

import numpy as np
from scipy import stats

from cyborg.analysis.contrasts.compare import planned
from cyborg.analysis.contrasts.t_test import ALPHA, Difference, difference, significant_signs
from cyborg.analysis.power.assumptions import Assumptions
from cyborg.analysis.power.layout import StudyLayout
from cyborg.analysis.power.simulated_study import SimulatedStudy
from cyborg.analysis.table.exclusions import reasons
from cyborg.arrays import Floats
from cyborg.protocol.analysis import BEST_MEMBER, Exclude

WANTED_POWER, MOST_GROUPS = 0.8, 1000
_WORTH_A_PROCESS_TRIALS, _STUDIES_A_TASK = 400_000, 10


@dataclass(frozen=True)
class Power:
    """`low` and `high` are Wilson's 95% interval, for the luck of the simulation alone."""

    groups: int
    trials: int
    power: float
    low: float
    high: float


@dataclass(frozen=True)
class Studies:
    """`values` is (studies, 2, groups): each group's outcome on the plan's two sides, or NaN.

    A study's first groups are a smaller study, so one simulation serves every size.
    """

    values: Floats
    paired: bool
    trials: int
    only_better: bool = False
    """Whether the question is if a baseline is beaten, so that falling short finds nothing."""

    def power(self, groups: int) -> Power:
        a, b = self.values[:, :, :groups].swapaxes(0, 1)
        signs = significant_signs(a, b, self.paired)
        found = int(np.count_nonzero(signs > 0 if self.only_better else signs))
        low, high = stats.binomtest(found, len(self.values)).proportion_ci(method="wilson")
        return Power(groups, self.trials, found / len(self.values), float(low), float(high))

    @cached_property
    def curve(self) -> list[Power]:
        return [self.power(groups) for groups in range(1, self.values.shape[2] + 1)]

    @cached_property
    def overall(self) -> Difference:
        """The difference over all groups of all studies: the truth that each study estimates."""
        a, b = self.values.swapaxes(0, 1).reshape(2, -1)
        return difference(a, b, self.paired)

    @property
    def smallest(self) -> int | None:
        """The number of groups from which on the power is enough, if the largest has enough."""
        short = max(each.groups for each in self.curve if each.power < WANTED_POWER)
        return short + 1 if short < len(self.curve) else None

    def extrapolated(self) -> int | None:
        """Return the groups needed by the noncentral t distribution, if the effect is clear."""
        found, simulated = self.overall, self.values[:, 0].size
        if not found.p < 0.001 or (self.only_better and found.value < 0):
            return None
        groups = np.arange(len(self.curve) + 1, MOST_GROUPS + 1)
        df = np.maximum(groups * found.n / simulated - (1 if self.paired else 2), 1)
        power = stats.nct.sf(
            stats.t.isf(ALPHA / 2, df), df, abs(found.t) * np.sqrt(groups / simulated)
        )
        return next(iter(groups[power >= WANTED_POWER].tolist()), None)


def simulate_studies(
    layout: StudyLayout,
    assumed: Assumptions,
    studies: int,
    seed: int = 0,
    workers: int = 1,
    advance: Callable[[], None] = lambda: None,
) -> Studies:
    """`workers` changes no result. With several, a script needs its `__main__` guard."""
    one, seeds, values = partial(_one, layout, assumed), [(seed, n) for n in range(studies)], []
    with ExitStack() as stack:
        results: Iterable[Floats] = map(one, seeds)
        if workers > 1 and studies * len(layout.truth) > _WORTH_A_PROCESS_TRIALS:
            pool = ProcessPoolExecutor(workers, get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(one, seeds, chunksize=_STUDIES_A_TASK)
        for result in results:
            values.append(result)
            advance()
    paired = layout.protocol.is_paired(assumed.primary)
    only_better = assumed.primary.against in (BEST_MEMBER, "chance")
    return Studies(np.array(values), paired, len(layout.truth) // layout.groups, only_better)


def _one(layout: StudyLayout, assumed: Assumptions, seed: tuple[int, int]) -> Floats:
    answers = SimulatedStudy(layout, assumed, np.random.default_rng(seed)).answers()
    if answers.plan.exclude != Exclude():
        answers = answers.only(reasons(answers, answers.plan.exclude) == "")
    return planned(answers, assumed.primary).values[:2]  # to be better, beat the best in hindsight
