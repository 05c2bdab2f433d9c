"""Single members: detection theory, and how far apart their answers lie."""

from statistics import NormalDist

import numpy as np

from cyborg.aggregation.groups import share
from cyborg.arrays import Flags, Floats

_LAYOUT_STEPS = 300
_NEAREST = 0.01


def credit(signs: Floats, truth: Flags) -> Floats:
    """Return 1 for a right vote, 0 for a wrong one and a half for none."""
    return (1 + signs * np.where(truth, 1, -1)) / 2


def detection(signs: Floats, truth: Flags) -> tuple[float, float]:
    """Return d' and the criterion c, which is above 0 for a lean towards absent.

    Half a trial is added to each cell (the log-linear rule), so that no rate is 0 or 1.
    """
    answered = [signs[(signs != 0) & (truth == present)] for present in (True, False)]
    if not all(map(len, answered)):
        return np.nan, np.nan
    z = NormalDist().inv_cdf
    hits, false_alarms = (z(((each > 0).sum() + 0.5) / (len(each) + 1)) for each in answered)
    return hits - false_alarms, -(hits + false_alarms) / 2


def hamming(signs: Floats) -> Floats:
    """Return (members, members): the share of differing votes, on trials where both voted."""
    both = np.abs(signs) @ np.abs(signs).T
    return share((both - signs @ signs.T) / 2, both)


def layout(distances: Floats) -> Floats:
    """Return (members, 2): places whose distances keep to those given, the short ones best.

    This minimises the stress that Graphviz's neato does, from the classical scaling's solution.
    """
    count, known = len(distances), np.isfinite(distances)
    wanted = np.where(known, distances, np.nanmean(distances)).clip(_NEAREST) * (1 - np.eye(count))
    centring = np.eye(count) - 1 / count
    sizes, axes = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    places: Floats = axes[:, :-3:-1] * np.sqrt(sizes[:-3:-1].clip(1e-9))
    weights = (1 - np.eye(count)) / (wanted + np.eye(count)) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, rcond=1e-10, hermitian=True)
    for _ in range(_LAYOUT_STEPS):
        apart = np.linalg.norm(places[:, None] - places, axis=2)
        pull = weights * wanted / apart.clip(1e-12)
        places = inverse @ (np.diag(pull.sum(axis=1)) - pull) @ places
    return places


def mean_of(values: Floats) -> Floats:
    """Return the mean over the first axis of what is known, and NaN where nothing is."""
    return share(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def sd_of(values: Floats) -> Floats:
    """Return the sample's SD over the first axis; NaN with under two known values."""
    spare = (np.isfinite(values).sum(axis=0) - 1).clip(0)
    return np.sqrt(share(np.nansum((values - mean_of(values)) ** 2, axis=0), spare))
