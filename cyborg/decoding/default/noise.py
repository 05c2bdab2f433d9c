"""A person's background EEG: for each frequency, how the channels vary together.

An epoch's cosine transform leaves its frequencies nearly independent, and each band has a spatial
pattern of its own: eyes at the bottom, alpha in the middle, muscle at the top.

Spectra are (frequencies, trials, rows), so that a band is one matrix. They are float64 on purpose:
covariances of EEG are ill-conditioned, and a replay on another processor must still agree.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import fft
from scipy.linalg import blas, lapack

from cyborg.arrays import Floats, Samples

_BAND_EDGES_HZ = (1.5, 4.0, 8.0, 13.0)
_RIDGE = 1e-4
_DEAD = 1e-6  # of the median channel's power


@dataclass(frozen=True)
class Spectrum:
    """The cosine transform of an epoch, without its mean."""

    basis: Floats
    """(frequencies, samples)"""
    hz: Floats
    bands: tuple[slice, ...]

    def of(self, epochs: Samples) -> Floats:
        """Turn (trials, rows, samples) into spectra. A sample that is not finite counts as 0."""
        finite = epochs.astype(float)
        finite[~np.isfinite(epochs)] = 0
        return np.tensordot(self.basis, finite, (1, 2))


@cache
def spectrum(samples: int, rate_hz: float, top_hz: float) -> Spectrum:
    """Return the transform for epochs of this length, up to `top_hz`."""
    hz = np.arange(1, samples) * rate_hz / (2 * samples)
    hz = hz[: max(1, int((hz <= top_hz).sum()))]
    basis = fft.dct(np.eye(samples), norm="ortho", axis=0)[1 : len(hz) + 1]
    edges = sorted({0, *np.searchsorted(hz, _BAND_EDGES_HZ).tolist(), len(hz)})
    return Spectrum(basis, hz, tuple(map(slice, edges, edges[1:])))


@dataclass(frozen=True)
class Noise:
    """A person's background EEG, with the matrices that make it white."""

    covariances: Floats
    """(bands, rows, rows)"""
    levels: Floats
    """(frequencies,): each one's variance, as a multiple of its band's covariance."""

    @cached_property
    def colourers(self) -> Floats:
        """(bands, rows, rows): each turns white noise into its band's."""
        sizes, factors = self._factors
        return sizes[:, :, None] * factors

    @cached_property
    def whiteners(self) -> Floats:
        """(bands, rows, rows). A dead channel gets no weight, though it has no noise."""
        sizes, factors = self._factors
        inverses = np.array([lapack.dtrtri(factor, lower=True)[0] for factor in factors])
        whiteners: Floats = inverses / np.where(sizes, sizes, np.inf)[:, None]
        return whiteners

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """Each channel's SD, 0 if it is dead, and the Cholesky factor of their correlations."""
        sizes = sizes_of(self.covariances)
        scale = 1 / np.where(sizes, sizes, np.inf)
        correlations = self.covariances * scale[:, :, None] * scale[:, None]
        return sizes, np.asarray(np.linalg.cholesky(correlations + _RIDGE * np.eye(len(sizes.T))))

    def whiten(self, spectra: Floats, bands: tuple[slice, ...]) -> Floats:
        """Make contiguous spectra of background, in place, as white as it was learnt to be."""
        spectra *= self.levels[:, None, None] ** -0.5
        for matrix, band in zip(self.whiteners, bands, strict=True):
            flat = spectra[band].reshape(-1, spectra.shape[-1], copy=False)
            # The matrix is triangular, which halves the work.
            blas.dtrmm(1, matrix, flat.T, lower=True, overwrite_b=True)
        return spectra

    def for_whitened(self, weights: Floats, bands: tuple[slice, ...]) -> Floats:
        """Turn a filter for spectra, (rows, frequencies), into the same for whitened ones."""
        parts = zip(self.colourers, bands, strict=True)
        turned: Floats = np.hstack([matrix.T @ weights[:, band] for matrix, band in parts])
        return turned * np.sqrt(self.levels)

    def for_raw(self, weights: Floats, bands: tuple[slice, ...]) -> Floats:
        """The reverse of `for_whitened`."""
        parts = zip(self.whiteners, bands, strict=True)
        turned: Floats = np.hstack([matrix.T @ weights[:, band] for matrix, band in parts])
        return turned / np.sqrt(self.levels)


def sizes_of(covariances: Floats) -> Floats:
    """Return each channel's SD, or 0 if it is dead."""
    powers = np.einsum("...ii->...i", covariances)
    sizes: Floats = np.sqrt(powers * (powers > _DEAD * np.median(powers, axis=-1, keepdims=True)))
    return sizes


def powers_of(spectra: Floats) -> Floats:
    """Return (frequencies, trials): the mean square over the rows."""
    powers: Floats = np.vecdot(spectra, spectra) / spectra.shape[-1]
    return powers


def loudness(powers: Floats) -> Floats:
    """Return each trial's power; if whitened, as a multiple of what the noise leads to expect."""
    power: Floats = powers.mean(axis=0) + 1e-12
    return power


def discounts(power: Floats) -> Floats:
    """Return each trial's weight: those louder than the median count for less."""
    weights: Floats = np.minimum(1, np.median(power) / power)
    return weights


def scatters(spectra: Floats, bands: tuple[slice, ...]) -> Floats:
    """Return (bands, rows, rows): each band's sum of outer products."""
    flat = [spectra[band].reshape(-1, spectra.shape[-1]) for band in bands]
    return np.array([part.T @ part for part in flat])
