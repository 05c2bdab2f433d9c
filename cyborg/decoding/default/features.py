"""Three readings of an epoch: its wave, its power where errors usually show, and where they did."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.decoding import physiology
from cyborg.decoding.default.background import Background
from cyborg.decoding.default.evoked import WaveFinder
from cyborg.decoding.default.induced import Sources, find_sources, unit_scatters
from cyborg.decoding.default.noise import Noise, Spectrum, loudness, powers_of

_THETA_HZ = 5.5


def midfrontal_theta(
    sites: tuple[str, ...], reference: tuple[str, ...], spectrum: Spectrum
) -> Sources:
    """Return the usual source of an error's power: theta over the front of the midline."""
    theta = int(np.abs(spectrum.hz - _THETA_HZ).argmin())
    band = next(index for index, band in enumerate(spectrum.bands) if theta < band.stop)
    midfrontal = physiology.field(
        sites, physiology.THETA_SITE, physiology.THETA_SPREAD_M, reference
    )
    return Sources(np.array([band], float), midfrontal[None], np.array([-1.0]))


@dataclass(frozen=True)
class Features:
    """The fitted filters that turn an epoch into the decoder's scores."""

    averages: Floats
    """(2, rows, frequencies): the mean epoch for each vote, absent first."""
    noise: Noise
    wave: Floats
    """(rows, frequencies): a filter for whitened spectra. While fitting, one for each ridge."""
    usual: Sources
    own: Sources

    @cached_property
    def _aim(self) -> tuple[Floats, Floats]:
        return self.usual.aimed(self.noise.whiteners), self.own.aimed(self.noise.whiteners)

    def read(
        self, spectra: Floats, votes: Flags, bands: tuple[slice, ...]
    ) -> tuple[Floats, Floats]:
        """Return (trials, scores), which rise with being right, and each trial's loudness."""
        white, power = _whitened(spectra, votes, self.averages, self.noise, bands)
        return self.score(white, bands), power

    def score(self, white: Floats, bands: tuple[slice, ...]) -> Floats:
        """The scores are each wave filter's, the usual power's and the own power's."""
        usual, own = self._aim
        scores = (
            (white @ np.atleast_3d(self.wave.T)).sum(axis=0),
            self.usual.score(white, usual, bands),
            self.own.score(white, own, bands),
        )
        return np.column_stack(scores)


def _whitened(
    spectra: Floats, votes: Flags, averages: Floats, noise: Noise, bands: tuple[slice, ...]
) -> tuple[Floats, Floats]:
    """Return each trial less its vote's average, white and of power 1; and what its power was."""
    centred = spectra - averages.transpose(2, 0, 1).take(votes.astype(int), axis=1)
    white = noise.whiten(centred, bands)
    power = loudness(powers_of(white))
    white *= power[:, None] ** -0.5
    return white, power


class FeatureLearner:
    """Learns features from any `stretches` of a person's trials. What they share is done once.

    Right and wrong trials are compared only within one vote. 'Absent' is right more often than
    'present', so EEG that merely shows which finger moved would otherwise pass for confidence.
    """

    def __init__(
        self,
        spectra: Floats,
        votes: Flags,
        correct: Flags,
        stretches: np.ndarray,
        bands: tuple[slice, ...],
        background: Background,
        finder: WaveFinder,
        usual: Sources,
    ) -> None:
        self._spectra, self._votes, self._bands = spectra, votes, bands
        self._noise, self._weights = background.noise, background.weights
        self._finder, self._usual = finder, usual
        alike = np.array([each if each.sum() > 1 else each | True for each in (~votes, votes)])
        shares = alike * self._weights / (alike @ self._weights)[:, None]
        self._averages = (shares @ spectra).transpose(1, 2, 0)
        self.white, self.power = _whitened(spectra, votes, self._averages, self._noise, bands)
        # Trials of one stretch, vote and outcome always count alike, so each such cell is summed.
        self._correct, cells = correct, 4 * stretches + 2 * votes + correct
        names, self._first_in_cell = np.unique(cells, return_index=True)
        members = (np.flatnonzero(cells == name) for name in names)
        self._scatters = np.array(
            [unit_scatters(self.white.take(m, axis=1), self._weights[m], bands) for m in members]
        )

    def learn(self, among: Flags) -> Features:
        """No label but those `among` counts. They must be whole stretches."""
        noise, bands, weights = self._noise, self._bands, self._weights
        contrast = np.zeros(len(among))
        for alike in (among & self._votes, among & ~self._votes):
            if alike.any():
                right = self._correct[alike]
                contrast[alike] = right - np.average(right, weights=weights[alike])
        worth = float(weights @ contrast**2)
        # The contrast sums to zero within each vote, so it takes no notice of that vote's average.
        observed = (weights * contrast / (worth + 1e-30) @ self._spectra).T
        waves = [noise.for_whitened(each, bands) for each in self._finder.filters(observed, worth)]
        of_cells = contrast[self._first_in_cell]
        right, wrong = np.tensordot(np.array([of_cells, -of_cells]).clip(0), self._scatters, 1)
        own = find_sources(right, wrong, noise.colourers)
        return Features(self._averages, noise, np.array(waves), self._usual, own)
