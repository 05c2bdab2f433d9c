"""The part of an error's signal that is locked to the click, or to the scene.

A real difference between right and wrong trials is a few scalp patterns, each with a smooth time
course. So the observed one is whitened, smoothed, and cut down to the patterns that stand out from
noise. A first pass shows when and in which band the person's signal lies, and a second looks there.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cyborg.arrays import Floats
from cyborg.decoding.default.background import Background, Whitener
from cyborg.decoding.default.noise import Spectrum

_SMOOTH_S = 0.012
_SIGNAL_TO_NOISE = 2.0  # that the smoothing assumes of its best time course
_MOST_COURSES = 32
_BLUR_S, _BLUR_HZ, _ELSEWHERE = 0.06, 2.0, 0.1
_HALF_GAIN = 2.0  # of a pattern's size over that of the largest which noise makes, to the fourth
_TEXTBOOK_SHARE, _TEXTBOOK_SD = 0.3, 0.2  # how much of that wave a person is expected to show


@dataclass(frozen=True)
class EarlierFilter:
    """A filter for the wave from an earlier model, which a new fit starts from."""

    weights: Floats | float = 0.0
    worth: float = 0.0
    """What it counts for beside the person's new trials, each of which is worth about 0.2."""


class WaveFinder:
    """Makes filters for the wave from any subset of the trials whose background it was given.

    Differences, which are right less wrong, and filters are (rows, frequencies). `expected` is
    as `physiology.expectation` gives it.
    """

    def __init__(
        self,
        background: Background,
        spectrum: Spectrum,
        rate_hz: float,
        expected: tuple[Floats, Floats],
        earlier: EarlierFilter,
    ) -> None:
        self._scalps, self._time = background.over_scalp, background.over_time
        self._spectrum, self._step_s, self._earlier = spectrum, 1 / rate_hz, earlier
        self._to_time = np.linalg.solve(self._time.matrix, spectrum.basis)
        textbook, self._likely = expected
        times_s = np.arange(len(self._likely)) / rate_hz
        self._textbook = textbook @ spectrum.basis.T @ self._time.matrix
        apart = np.abs(times_s[:, None] - times_s) / _SMOOTH_S
        self._smooth = (1 + apart) * np.exp(-apart)
        self._usual = self._courses(self._likely, np.ones(len(spectrum.hz)))

    def filters(self, observed: Floats, worth: float) -> Floats:
        """Return one for each ridge. `observed` has the noise of one trial divided by `worth`."""
        observed = observed @ self._time.matrix
        first, _ = self._low_rank(observed, worth, self._scalps[0], self._usual)
        over_time, over_band = ((each**2).sum(axis=0) for each in (first @ self._to_time, first))
        when = _envelope(over_time, _BLUR_S / self._step_s, self._likely)
        courses = self._courses(when, _envelope(over_band, _BLUR_HZ / self._spectrum.hz[0], 1))
        own = np.array([self._filter(observed, worth, scalp, courses) for scalp in self._scalps])
        kept = self._earlier.worth / (self._earlier.worth + worth + 1e-30)
        return kept * self._earlier.weights + (1 - kept) * own

    def _courses(self, when: Floats, band: Floats) -> Floats:
        """Return (frequencies, courses): whitened time courses, each scaled by the root of the
        share of it that a Wiener filter keeps. `when` and `band` are the signal's likely sizes."""
        basis = self._time.matrix @ (band[:, None] * self._spectrum.basis * when)
        variances, shapes = np.linalg.eigh(basis @ self._smooth @ basis.T)
        ratios = _SIGNAL_TO_NOISE * variances.clip(0) / variances[-1]
        courses: Floats = (shapes * np.sqrt(ratios / (1 + ratios)))[:, -_MOST_COURSES:]
        return courses

    def _low_rank(
        self, observed: Floats, worth: float, scalp: Whitener, courses: Floats
    ) -> tuple[Floats, float]:
        """Return the whitened difference, and how far its strongest pattern is believed."""
        smooth = scalp.matrix @ observed @ courses
        squares, shapes = np.linalg.eigh(smooth.T @ smooth)
        # Chevet's bound on the largest singular value of noise with these rows and columns.
        rows, columns = np.diag(scalp.left), np.diag(courses.T @ self._time.left @ courses)
        edge = np.sqrt(rows.sum() * columns.max()) + np.sqrt(rows.max() * columns.sum())
        standing = (squares * worth / (edge**2 + 1e-30)) ** 2
        gains = standing / (standing + _HALF_GAIN)
        return smooth @ (shapes * gains @ shapes.T) @ courses.T, float(gains[-1])

    def _filter(self, observed: Floats, worth: float, scalp: Whitener, courses: Floats) -> Floats:
        """The textbook's wave fills in for the person's own patterns, as far as the trials bear it
        out, and fades as those stand out. The filter's output on noise has an SD near 1."""

        def variance(white: Floats) -> float:
            return float(np.vdot(white, scalp.left @ white @ self._time.left)) + 1e-30

        own, believed = self._low_rank(observed, worth, scalp, courses)
        textbook = scalp.matrix @ self._textbook
        size, weight = np.vdot(textbook, textbook), worth / variance(textbook)
        unexplained = np.vdot(textbook, scalp.matrix @ observed - own)
        share = _TEXTBOOK_SHARE / _TEXTBOOK_SD**2 + weight * size * unexplained
        share /= 1 / _TEXTBOOK_SD**2 + weight * size**2
        white = own + (1 - believed) ** 2 * max(0, share) * textbook
        matched: Floats = scalp.matrix.T @ white @ self._time.matrix / np.sqrt(variance(white))
        return matched


def _envelope(power: Floats, blur: float, otherwise: Floats | float) -> Floats:
    """Return likely sizes: mostly where this power lies, and a little as they were `otherwise`."""
    blurred = ndimage.gaussian_filter1d(power, blur)
    shares = blurred / (blurred.max() + 1e-300)
    sizes: Floats = np.sqrt((1 - _ELSEWHERE) * shares + _ELSEWHERE * np.square(otherwise))
    return sizes
