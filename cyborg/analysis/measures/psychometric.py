"""The slope of the psychometric function, as Bahrami et al. (2010) define it."""

import numpy as np
from scipy.special import log_ndtr

from cyborg.aggregation.groups import share
from cyborg.analysis.measures.cells import Cells
from cyborg.arrays import Floats

FEWEST_TRIALS = 20
_STEPS, _SMALL = 30, 1e-6
_LOG_PEAK = -0.5 * np.log(2 * np.pi)


def slope(cells: Cells, answer: str) -> Floats:
    """Return the steepest rise, for one unit of `level`, in the chance of the answer 1.

    A cumulative normal is fitted by maximum likelihood (a probit regression) to the level, which
    is taken as negative where the truth is 0. NaN where no finite slope fits, as without errors.
    """
    level, side = np.abs(cells["level"]) * (2 * cells["truth"] - 1), 2 * cells[answer] - 1
    known = ~np.isnan(level + side)
    scale = np.abs(level[known]).max(initial=0) or 1.0
    level, side, ids = level[known] / scale, side[known], cells.ids[known]
    bias, gain, step = np.zeros((3, len(cells)))
    for _ in range(_STEPS):
        z = side * (bias[ids] + gain[ids] * level)
        hazard = np.exp(_LOG_PEAK - z**2 / 2 - log_ndtr(z))
        pull, bend = side * hazard, hazard * (hazard + z)
        parts = pull, pull * level, bend, bend * level, bend * level**2
        pull_0, pull_1, bend_0, bend_1, bend_2 = (np.bincount(ids, p, len(cells)) for p in parts)
        spread = bend_0 * bend_2 - bend_1**2
        spread *= spread > 1e-12 * bend_0 * bend_2
        step = share(bend_0 * pull_1 - bend_1 * pull_0, spread)
        bias += np.nan_to_num(share(bend_2 * pull_0 - bend_1 * pull_1, spread))
        gain += np.nan_to_num(step)
        if not (np.abs(step) > _SMALL).any():
            break
    fits = (np.abs(step) <= _SMALL) & (cells.sum(known) >= FEWEST_TRIALS)
    return np.where(fits, gain / scale * np.exp(_LOG_PEAK), np.nan)
