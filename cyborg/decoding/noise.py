"""A person's background EEG: for each frequency, how the channels vary together.

An epoch's cosine transform leaves its frequencies nearly independent, and each band has a spatial
pattern of its own: eyes at the bottom, alpha in the middle, muscle at the top.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from cyborg.arrays import Floats

_BAND_EDGES_HZ = (1.5, 4.0, 8.0, 13.0)
_SHRINKAGE_PER_CHANNEL = 3  # in samples' worth, towards the other bands' pattern
_RIDGE = 1e-4
_DEAD = 1e-6  # of the median channel's power
_ROBUST_PASSES = 2


@dataclass(frozen=True)
class Spectrum:
    """The cosine transform of an epoch, without its mean."""

    basis: Floats
    """(frequencies, samples)"""
    hz: Floats
    bands: tuple[slice, ...]

    def of(self, epochs: np.ndarray) -> Floats:
        transformed: Floats = epochs @ self.basis.T
        return transformed


@cache
def spectrum(samples: int, rate_hz: float, top_hz: float) -> Spectrum:
    hz = np.arange(1, samples) * rate_hz / (2 * samples)
    hz = hz[: max(1, int((hz <= top_hz).sum()))]
    basis = fft.dct(np.eye(samples), norm="ortho", axis=0)[1 : len(hz) + 1]
    edges = sorted({0, *np.searchsorted(hz, _BAND_EDGES_HZ).tolist(), len(hz)})
    return Spectrum(basis, hz, tuple(map(slice, edges, edges[1:])))


@dataclass(frozen=True)
class Noise:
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
        powers = np.einsum("bii->bi", self.covariances)
        sizes = np.sqrt(powers * (powers > _DEAD * np.median(powers, axis=1, keepdims=True)))
        scale = 1 / np.where(sizes, sizes, np.inf)
        correlations = self.covariances * scale[:, :, None] * scale[:, None]
        return sizes, np.asarray(np.linalg.cholesky(correlations + _RIDGE * np.eye(len(sizes.T))))

    def whiten(self, spectra: Floats, bands: tuple[slice, ...]) -> Floats:
        """Make (..., rows, frequencies) of background as white as it was learnt to be."""
        white = np.empty(spectra.shape)
        for matrix, band in zip(self.whiteners, bands, strict=True):
            np.matmul(matrix, spectra[..., band], out=white[..., band])
        white /= np.sqrt(self.levels)
        return white


def loudness(white: Floats) -> Floats:
    """Return each trial's power, as a multiple of what the noise leads one to expect."""
    power: Floats = np.einsum("nij,nij->n", white, white) / white[0].size + 1e-12
    return power


def fit_noise(
    spectra: Floats, bands: tuple[slice, ...], earlier: Noise | None = None, worth: float = 0
) -> Noise:
    """Loud trials count for less. An `earlier` estimate counts as `worth` trials."""
    trials, rows, _ = spectra.shape
    power = np.einsum("nij,nij->n", spectra, spectra) + 1e-12
    weights = np.minimum(1, np.median(power) / power)
    levels = np.median(np.einsum("nij,nij->nj", spectra, spectra), axis=0) / rows + 1e-12
    for _ in range(_ROBUST_PASSES):
        scaled = spectra * np.sqrt(weights[:, None, None] / levels)
        flat = [scaled[..., band].transpose(1, 0, 2).reshape(rows, -1) for band in bands]
        scatters = np.array([part @ part.T for part in flat])
        counts = np.array([part.shape[1] for part in flat], float)[:, None, None]
        common = scatters.sum(axis=0) / counts.sum()
        few = min(1.0, rows / counts.sum()) ** 2
        common = (1 - few) * common + few * np.diag(np.diag(common))
        pull = _SHRINKAGE_PER_CHANNEL * rows
        noise = Noise((scatters + pull * common) / (counts + pull), levels)
        white = noise.whiten(spectra, bands)
        powers = np.einsum("nij,nij->nj", white, white) / rows + 1e-12
        power = powers.mean(axis=1)
        weights = np.minimum(1, np.median(power) / power)
        levels = levels * (weights @ powers / trials)
    if earlier is None:
        return Noise(noise.covariances, levels)
    share = trials / (trials + worth)
    covariances = share * noise.covariances + (1 - share) * earlier.covariances
    return Noise(covariances, share * levels + (1 - share) * earlier.levels)
