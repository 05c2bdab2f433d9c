"""Learns a person's noise from their trials. It sees no label, so all folds can share it."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.default.noise import Noise, discounts, loudness, powers_of, scatters, sizes_of

_PULL = 3.0  # samples a channel that the target of a shrinkage counts for
_LEAST_RIDGE = 0.005
_TIME_RIDGE, _FEW_CHANNELS = 0.4, 16
RIDGES = {1.0: 0.6, 0.03: 0.2, 5.0: 0.2}
"""Multiples of the usual ridge, each with the chance that it suits a person best."""


@dataclass(frozen=True)
class Whitener:
    """Whitens one side of a (rows, frequencies) matrix, as far as its shrinkage lets it."""

    matrix: Floats
    left: Floats
    """The covariance of the noise afterwards."""


@dataclass(frozen=True)
class Background:
    """A person's noise, in the forms that the search for their signal needs."""

    noise: Noise
    weights: Floats
    """(trials,): loud ones count for less."""
    over_scalp: tuple[Whitener, ...]
    """For each ridge, the usual one first. With `over_time`, the noise as scalp times time."""
    over_time: Whitener


def fit_background(spectra: Floats, bands: tuple[slice, ...]) -> Background:
    """Raw power shows little but the eyes, so loudness is judged against a first, rough noise."""

    def less_mean(weights: Floats) -> Floats:
        centred: Floats = spectra - (weights / weights.sum() @ spectra)[:, None]
        return centred

    powers = powers_of(less_mean(discounts(loudness(powers_of(spectra)))))
    weights, levels = discounts(loudness(powers)), np.median(powers, axis=1) + 1e-12
    for _ in range(2):
        centred, scales = less_mean(weights), np.sqrt(weights / levels[:, None])
        weighted, sizes = centred * scales[..., None], np.sqrt(levels)
        covariances = _band_covariances(weighted, bands)
        powers = powers_of(Noise(covariances, levels).whiten(centred, bands)) + 1e-12
        weights = discounts(loudness(powers))
        levels = levels * (powers @ weights / len(weights))
    weighted *= sizes[:, None, None]
    return Background(Noise(covariances, levels), weights, *_separable(weighted))


def _usual_ridge(spectra: Floats) -> float:
    """It falls as the samples outnumber the channels."""
    pull = _PULL * len(spectra.T)
    return _LEAST_RIDGE + (1 - _LEAST_RIDGE) * pull / (pull + spectra[..., 0].size)


def _band_covariances(spectra: Floats, bands: tuple[slice, ...]) -> Floats:
    """Each band is shrunk towards all of them together, and that towards its diagonal."""
    sums, pull = scatters(spectra, bands), _PULL * spectra.shape[2]
    counts = np.array([spectra[band, :, 0].size for band in bands], float)[:, None, None]
    common, ridge = sums.sum(axis=0) / counts.sum(), _usual_ridge(spectra)
    common = (1 - ridge) * common + ridge * np.diag(np.diag(common))
    covariances: Floats = (sums + pull * common) / (counts + pull)
    return covariances


def _separable(spectra: Floats) -> tuple[tuple[Whitener, ...], Whitener]:
    flat = spectra.reshape(-1, spectra.shape[2])
    covariance = flat.T @ flat / len(flat)
    sizes = sizes_of(covariance)
    scale = 1 / np.where(sizes, sizes, np.inf)
    variances, shapes = np.linalg.eigh(covariance * np.outer(scale, scale))
    over_scalp = []
    for ridge in np.minimum(1, np.multiply(list(RIDGES), _usual_ridge(spectra))):
        shrunk = (1 - ridge) * variances.clip(0) + ridge
        matrix = (shapes / shrunk**0.5).T * scale
        over_scalp.append(Whitener(matrix, np.diag(variances.clip(0) / shrunk)))

    white = (flat @ over_scalp[0].matrix.T).reshape(len(spectra), -1)
    covariance = white @ white.T / (spectra.shape[1] * np.trace(over_scalp[0].left) + 1e-30)
    # Among few channels, a strong wave's own time course would pass for noise's, and be taken out.
    diagonal = _FEW_CHANNELS / (_FEW_CHANNELS + len(sizes))
    shrunk = (1 - diagonal) * covariance + diagonal * np.diag(np.diag(covariance))
    variances, shapes = np.linalg.eigh(shrunk)
    spreads = np.sqrt((1 - _TIME_RIDGE) * variances + _TIME_RIDGE * variances.mean() + 1e-30)
    matrix = shapes / spreads @ shapes.T  # symmetric, so that each frequency stays near its place
    return tuple(over_scalp), Whitener(matrix, matrix @ covariance @ matrix)
