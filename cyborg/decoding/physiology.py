"""What errors are known to do to the EEG, in round textbook figures. Nothing here is fitted.

An error is followed by a negativity over the mid-frontal scalp (the ERN), then by a broad
positivity further back (the Pe), and comes with more mid-frontal theta power.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from cyborg.arrays import Floats

# Wrong less right: microvolts, site, spread on the scalp in m, peak after the click in s, its SD.
_WAVES = ((-8.0, "FCz", 0.07, 0.05, 0.035), (7.0, "CPz", 0.08, 0.28, 0.09))
THETA_SITE, THETA_SPREAD_M = "FCz", 0.05

# A person's own wave lies mostly after the click.
_BEFORE_CLICK = 0.2
_ONSET_S = -0.05


@cache
def template_head() -> Any:
    """Return MNE's montage of the 10-05 sites, which had another name before MNE 1.13."""
    from mne.channels import get_builtin_montages, make_standard_montage

    renamed = "colin27_1005" in get_builtin_montages()
    return make_standard_montage("colin27_1005" if renamed else "standard_1005")


@cache
def _standard_places() -> dict[str, Floats]:
    places = template_head().get_positions()["ch_pos"]
    return {site.lower(): place for site, place in places.items()}


def places(sites: Sequence[str]) -> Floats:
    """Return (sites, 3) in metres; NaN for a name that is not a 10-05 site."""
    known = _standard_places()
    return np.array([known.get(site.lower(), (np.nan,) * 3) for site in sites])


def _bell(distance: Floats, spread: float) -> Floats:
    return np.nan_to_num(np.exp(-0.5 * (distance / spread) ** 2))


def field(
    sites: Sequence[str], centre: str, spread_m: float, reference: Sequence[str] = ()
) -> Floats:
    """Return a source's size at each site, less its mean at the sites of the reference."""
    sizes = _bell(np.linalg.norm(places(sites) - places([centre]), axis=1), spread_m)
    return sizes - field(reference, centre, spread_m).mean() if reference else sizes


def expected_difference(
    sites: Sequence[str], times_s: Floats, reference: Sequence[str] = ()
) -> Floats:
    """Return (sites, times): right less wrong."""
    waves = [
        np.outer(uv * field(sites, site, spread_m, reference), _bell(times_s - peak_s, width_s))
        for uv, site, spread_m, peak_s, width_s in _WAVES
    ]
    difference: Floats = -np.sum(waves, axis=0)
    return difference


def expectation(
    sites: Sequence[str], times_s: Floats, scene_samples: int, reference: Sequence[str]
) -> tuple[Floats, Floats]:
    """Return an epoch's expected difference, and each sample's likely size of the person's own.

    Of the samples that follow the scene nothing is expected, and all are as likely as each other.
    """
    rise = 1 / (1 + np.exp(-np.clip((times_s - _ONSET_S) / 0.04, -50, 50)))
    sizes = np.r_[np.ones(scene_samples), _BEFORE_CLICK + (1 - _BEFORE_CLICK) * rise]
    difference = expected_difference(sites, times_s, reference)
    return np.pad(difference, ((0, 0), (scene_samples, 0))), sizes
