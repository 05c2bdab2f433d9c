"""The part of an error's signal that shows in band power, whatever its phase."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.default.noise import powers_of, scatters

_MOST_SOURCES = 4
_SHARPNESS = 4  # real changes of power have few sources; sampling noise has as many as channels
_FLOOR = 0.25  # of the background's power, so that a quiet trial is no outlier
_ROUNDING = 1e-8


@dataclass(frozen=True)
class Sources:
    """Scalp patterns whose power differs. A positive weight: more of it when right."""

    bands: Floats
    patterns: Floats
    """(sources, rows)"""
    weights: Floats

    def aimed(self, whiteners: Floats) -> Floats:
        """Return each source's direction among a person's whitened channels."""
        directions = np.einsum("sij,sj->si", whiteners[self.bands.astype(int)], self.patterns)
        unit: Floats = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-30)
        return unit

    def score(self, white: Floats, directions: Floats, bands: tuple[slice, ...]) -> Floats:
        """Return one number for each trial of the whitened spectra."""
        sources = zip(self.bands.astype(int), directions, strict=True)
        powers = np.array([((white[bands[band]] @ aim) ** 2).mean(axis=0) for band, aim in sources])
        total: Floats = self.weights @ np.log((powers + _FLOOR) / (1 + _FLOOR))
        return total


def unit_scatters(white: Floats, weights: Floats, bands: tuple[slice, ...]) -> Floats:
    """Return (bands, rows, rows): the weighted sum of some trials' whitened covariances.

    Each frequency of each trial counts alike, so no burst of muscle can make a source.
    """
    return scatters(white * np.sqrt(weights / (powers_of(white) + 1e-30))[..., None], bands)


def find_sources(right: Floats, wrong: Floats, colourers: Floats) -> Sources:
    """Compare the `unit_scatters` of right and wrong trials, and keep what stands out.

    The two must have the same weight in all. `colourers` undo the whitening.
    """
    apart, whole = np.linalg.norm([right - wrong, right + wrong], axis=(2, 3), keepdims=True)
    # On one scale of sampling noise, so that the bands compete fairly. A lone pair of trials are
    # each other's mirror image about their average, and leave nothing but rounding.
    differences = (right - wrong) / np.where(apart > _ROUNDING * whole, apart, np.inf)
    sizes, directions = np.linalg.eigh(differences)
    strongest = np.argsort(-np.abs(sizes), axis=None)[:_MOST_SOURCES]
    band_of, index = np.unravel_index(strongest, sizes.shape)
    size = sizes[band_of, index]
    weights = np.sign(size) * (np.abs(size) / (np.abs(size).max() + 1e-30)) ** _SHARPNESS
    patterns = colourers[band_of] @ directions[band_of, :, index][..., None]
    return Sources(
        band_of.astype(float), patterns[..., 0], weights / (np.linalg.norm(weights) + 1e-30)
    )
