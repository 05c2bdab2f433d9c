"""The part of an error's signal that shows in band power, whatever its phase."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats

_MOST_SOURCES = 4
_SHARPNESS = 4  # real changes of power have few sources; sampling noise has as many as channels
_FLOOR = 0.25  # of the background's power, so that a quiet trial is no outlier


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
        """Return one number for each of the whitened (trials, rows, frequencies)."""
        within = np.zeros((len(self.bands), white.shape[2]))
        for row, band in zip(within, self.bands, strict=True):
            row[bands[int(band)]] = 1
        powers = ((directions @ white) ** 2 * within).sum(axis=2) / within.sum(axis=1)
        total: Floats = np.log((powers + _FLOOR) / (1 + _FLOOR)) @ self.weights
        return total


def find_sources(
    white: Floats, contrast: Floats, colourers: Floats, bands: tuple[slice, ...]
) -> Sources:
    """Compare the whitened covariances of right and wrong trials, and keep what stands out.

    `contrast` is positive for right trials and sums to zero. `colourers` undo the whitening.
    """
    # Each frequency of each trial counts alike, so no burst of muscle can make a source.
    counts = contrast[:, None] / (np.einsum("nij,nij->nj", white, white) + 1e-30)
    differences = []
    for band in bands:
        plain = white[..., band].transpose(1, 0, 2).reshape(white.shape[1], -1)
        difference = (plain * counts[:, band].ravel()) @ plain.T
        # On one scale of sampling noise, so that the bands compete fairly.
        differences.append(difference / (np.linalg.norm(difference) + 1e-30))
    sizes, directions = np.linalg.eigh(np.array(differences))
    strongest = np.argsort(-np.abs(sizes), axis=None)[:_MOST_SOURCES]
    band_of, index = np.unravel_index(strongest, sizes.shape)
    size = sizes[band_of, index]
    weights = np.sign(size) * (np.abs(size) / (np.abs(size).max() + 1e-30)) ** _SHARPNESS
    patterns = colourers[band_of] @ directions[band_of, :, index][..., None]
    return Sources(
        band_of.astype(float), patterns[..., 0], weights / (np.linalg.norm(weights) + 1e-30)
    )
