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
from scipy.linalg import lapack

from cyborg.arrays import Flags, Floats, Samples
from cyborg.decoding.scratch import Scratch

_BAND_EDGES_HZ = (1.5, 4.0, 8.0, 13.0)
_SHRINKAGE_PER_CHANNEL = 3  # in samples' worth, towards the other bands' pattern
_RIDGE = 1e-4
_DEAD = 1e-6  # of the median channel's power
_WORK = Scratch()


@dataclass(frozen=True)
class Spectrum:
    """The cosine transform of an epoch, without its mean."""

    basis: Floats
    """(frequencies, samples)"""
    hz: Floats
    bands: tuple[slice, ...]

    def of(self, epochs: Samples, scratch: Scratch) -> Floats:
        """Turn (trials, rows, samples) into spectra. A sample that is not finite counts as 0."""
        trials, rows, samples = epochs.shape
        plain = _WORK.empty(trials, rows, samples)
        plain[:] = epochs if np.isfinite(epochs).all() else np.where(np.isfinite(epochs), epochs, 0)
        spectra = scratch.empty(len(self.hz), trials, rows)
        np.matmul(self.basis, plain.reshape(-1, samples).T, out=spectra.reshape(len(spectra), -1))
        return spectra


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

    def decorrelate(
        self, spectra: Floats, bands: tuple[slice, ...], out: Floats | None = None
    ) -> Floats:
        """Whiten across the rows only: each frequency keeps its level."""
        out, rows = np.empty(spectra.shape) if out is None else out, spectra.shape[-1]
        for matrix, band in zip(self.whiteners, bands, strict=True):
            np.matmul(spectra[band].reshape(-1, rows), matrix.T, out=out[band].reshape(-1, rows))
        return out

    def whiten(
        self, spectra: Floats, bands: tuple[slice, ...], out: Floats | None = None
    ) -> Floats:
        """Make spectra of background as white as it was learnt to be."""
        white = self.decorrelate(spectra, bands, out)
        white *= self.levels[:, None, None] ** -0.5
        return white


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


@dataclass(frozen=True)
class Weighting:
    """What each trial and frequency count for in a covariance."""

    weights: Floats
    """(trials,): loud ones count for less."""
    levels: Floats
    """(frequencies,)"""

    def among(self, trials: Flags) -> "Weighting":
        return Weighting(self.weights[trials], self.levels)


def first_weighting(centred: Floats, bands: tuple[slice, ...]) -> Weighting:
    """Judge loudness against a rough noise, since raw power shows little but the eyes."""
    powers = powers_of(centred)
    weights = discounts(centred.shape[2] * powers.sum(axis=0) + 1e-12)
    noise, white = fit_noise(centred, bands, Weighting(weights, np.median(powers, axis=1) + 1e-12))
    return Weighting(discounts(loudness(powers_of(white) / noise.levels[:, None])), noise.levels)


def fit_noise(
    centred: Floats,
    bands: tuple[slice, ...],
    weighting: Weighting,
    earlier: Noise | None = None,
    worth: float = 0,
) -> tuple[Noise, Floats]:
    """Return the noise, and the spectra decorrelated by it, which the next call overwrites.

    An `earlier` estimate counts as `worth` trials.
    """
    (_, trials, rows), levels = centred.shape, weighting.levels
    scales, work = np.sqrt(weighting.weights / levels[:, None]), _WORK.empty(*centred.shape)
    sums = scatters(np.multiply(centred, scales[..., None], out=work), bands)
    counts = np.array([trials * len(levels[band]) for band in bands], float)[:, None, None]
    common = sums.sum(axis=0) / counts.sum()
    few, pull = min(1.0, rows / counts.sum()) ** 2, _SHRINKAGE_PER_CHANNEL * rows
    common = (1 - few) * common + few * np.diag(np.diag(common))
    noise = Noise((sums + pull * common) / (counts + pull), levels)
    powers = powers_of(noise.decorrelate(centred, bands, work)) / levels[:, None] + 1e-12
    levels = levels * (powers @ discounts(powers.mean(axis=0)) / trials)
    if earlier is None:
        return Noise(noise.covariances, levels), work
    share = trials / (trials + worth)
    covariances = share * noise.covariances + (1 - share) * earlier.covariances
    noise = Noise(covariances, share * levels + (1 - share) * earlier.levels)
    return noise, noise.decorrelate(centred, bands, work)
