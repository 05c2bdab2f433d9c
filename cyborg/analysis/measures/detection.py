"""Psychophysics: sensitivity d', bias c, metacognitive sensitivity meta-d', and the slope of the
psychometric function as Bahrami et al. (2010) define it."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr, ndtri

from cyborg.aggregation.groups import share
from cyborg.analysis.measures.cells import Cells
from cyborg.arrays import Floats
from cyborg.protocol.analysis import FEWEST_RATINGS

RATING_BINS = 4
LEAST_D_PRIME = 0.3  # below it, dividing by d' gives nothing but noise
_STEPS, _SMALL = 40, 1e-5

FEWEST_TRIALS = 20
_SLOPE_STEPS, _SLOPE_SMALL = 30, 1e-6
_LOG_PEAK = -0.5 * np.log(2 * np.pi)


def detection(cells: Cells, answer: str) -> tuple[Floats, Floats]:
    """Return d' and the bias c, which is above 0 for a lean towards the answer 0.

    Half a trial is added to each count, so that no rate is 0 or 1 (Hautus 1995).
    """
    votes = (np.where(cells["truth"] == side, cells[answer], np.nan) for side in (1, 0))
    counts = ((cells.sum(vote), cells.sum(~np.isnan(vote))) for vote in votes)
    hits, alarms = (ndtri(share(yeses + 0.5, (given + 1) * (given > 0))) for yeses, given in counts)
    return hits - alarms, -(hits + alarms) / 2


def m_ratio(cells: Cells) -> Floats:
    """Return meta-d' over d' of the first answers: 1 if ratings know all that the answers do.

    Each cell's ratings go into RATING_BINS by their rank, with equal ones in one bin.
    """
    rated = ~np.isnan(cells["rating"] + cells["vote"])
    ratings, ids = pd.Series(cells["rating"][rated]), cells.ids[rated]
    own = ratings.groupby(ids)
    bins = ((own.rank() - 0.5) / own.transform("size") * RATING_BINS).to_numpy(int)
    truth, vote = (cells[name][rated].astype(int) for name in ("truth", "vote"))
    counts = np.zeros((len(cells), 2, 2, RATING_BINS))
    np.add.at(counts, (ids, truth, vote, bins), 1)
    varied = np.count_nonzero(counts.sum(axis=(1, 2)), axis=1) > 1
    usable = varied & (counts.sum(axis=(1, 2, 3)) >= FEWEST_RATINGS)
    usable &= counts.sum(axis=(2, 3)).all(axis=1)
    ratios = np.full(len(cells), np.nan)
    meta, d_prime = meta_d_prime(counts[usable] + 0.5 / RATING_BINS)
    ratios[usable] = meta / np.where(d_prime >= LEAST_D_PRIME, d_prime, np.nan)
    return ratios


def meta_d_prime(counts: Floats) -> tuple[Floats, Floats]:
    """Return meta-d' and d', from counts of (observers, truth, answer, rating from low to high).

    meta-d' is the d' of the ideal observer whose ratings, given each answer, would be most likely
    to fall as these do (Maniscalco and Lau 2012). All observers are fitted at once, by Fisher
    scoring. Their parameters are meta-d', then the log of each bin's width on either side.
    """
    alarms, hits = ndtri(counts[:, :, 1].sum(axis=2) / counts.sum(axis=(2, 3))).T
    d_prime, bins = hits - alarms, counts.shape[3]
    relative_bias = -(hits + alarms) / 2 / np.maximum(d_prime, LEAST_D_PRIME)
    fitted = np.column_stack([d_prime, np.full((len(counts), 2 * (bins - 1)), np.log(0.5))])
    totals, nudges = counts.sum(axis=3, keepdims=True), _SMALL * np.eye(fitted.shape[1])
    for _ in range(_STEPS):
        chances = _rating_chances(fitted, relative_bias)
        slopes = [(_rating_chances(fitted + n, relative_bias) - chances) / _SMALL for n in nudges]
        score = np.einsum("potab,otab->op", slopes, counts / chances)
        information = np.einsum("potab,qotab,otab->opq", slopes, slopes, totals / chances)
        step = np.linalg.solve(information + nudges, score[..., None])[..., 0]
        fitted += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        if np.abs(step).max(initial=0) < _SMALL:
            break
    return fitted[:, 0], d_prime


def _rating_chances(fitted: Floats, relative_bias: Floats) -> Floats:
    """Return (observers, truth, answer, rating): each rating's chance, given truth and answer."""
    meta, sides = fitted[:, 0, None, None, None], np.array([-1, 1])
    widths = np.exp(fitted[:, 1:]).reshape(len(fitted), 1, 2, fitted.shape[1] // 2)
    edges = np.pad(widths.cumsum(axis=3), [(0, 0)] * 3 + [(1, 1)], constant_values=(0, np.inf))
    # How far the evidence lies beyond the criterion on average, towards each answer.
    beyond = meta * (sides[:, None, None] / 2 - relative_bias[:, None, None, None]) * sides[:, None]
    above = ndtr(beyond - edges)
    chances: Floats = -np.diff(above, axis=3) / (above[..., :1] + 1e-300) + 1e-12
    return chances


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
    for _ in range(_SLOPE_STEPS):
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
        if not (np.abs(step) > _SLOPE_SMALL).any():
            break
    fits = (np.abs(step) <= _SLOPE_SMALL) & (cells.sum(known) >= FEWEST_TRIALS)
    return np.where(fits, gain / scale * np.exp(_LOG_PEAK), np.nan)
