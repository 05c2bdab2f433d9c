"""When each flash's light shows in a photodiode's channel, whatever its polarity and scale."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cyborg.analysis.continuous.trigger_words import held, input_lines, is_signed, words_of
from cyborg.arrays import Floats
from cyborg.room.timing.flashes import Flash

LONGEST_LAG_S = 0.6
_TRIED_LAGS_S = np.arange(-0.1, LONGEST_LAG_S, 0.002)
_FLICKER_S = 0.011  # a backlight is dimmed by switching it, at 100 Hz or more
# About the moment at which most flashes are half lit. Both lie within the shortest spell.
_DARK_S, _LIT_S = (-0.14, -0.07), (0.09, 0.15)
_ONSET = 0.1  # of the full swing: early in a slow rise, yet clear of the noise
_CLEAR = 8  # times the noise in the dark


def light_lags(times: Floats, values: Floats, flashes: Sequence[Flash], rate_hz: float) -> Floats:
    """Return the seconds from each flip to the start of its light; NaN where none is seen."""
    finite = np.isfinite(values)
    if not finite.any():
        return np.full(len(flashes), np.nan)
    values = np.interp(times, times[finite], values[finite])
    usual_s, match = _best_match(times, values, flashes)
    # A closing fills the backlight's gaps and, unlike an average, leaves an edge where it is.
    light = ndimage.grey_closing(np.sign(match) * values, size=round(_FLICKER_S * rate_hz) | 1)
    found = np.array([_rise(times, light, flash.on + usual_s) for flash in flashes])
    onsets, swings, noises = found.T
    swing = np.median(swings)
    seen = (swing > _CLEAR * np.median(noises)) & (swings > swing / 2)
    return np.where(seen, onsets - [flash.on for flash in flashes], np.nan)


def lit_line(times: Floats, values: Floats, flashes: Sequence[Flash], taken: int = 0) -> Floats:
    """Return the line of a trigger channel that follows the flashes best, of those not `taken`."""
    words = words_of(values)
    readings = (input_lines(words, is_signed(words)), held(words))
    free = [bit for bit in range(16) if not taken >> bit & 1]
    lines = ((reading >> bit & 1).astype(float) for reading in readings for bit in free)
    best: Floats = max(lines, key=lambda line: abs(_best_match(times, line, flashes)[1]))
    return best


def _best_match(times: Floats, values: Floats, flashes: Sequence[Flash]) -> tuple[float, float]:
    """Return the lag at which the lit and the dark spells differ most, and by how much."""
    flips = np.array([(flash.on, flash.off) for flash in flashes]).ravel()
    places = np.searchsorted(times, flips + _TRIED_LAGS_S[:, None])
    sums = np.diff(np.append(0, np.cumsum(values - values[0]))[places])
    means = sums / np.maximum(1, np.diff(places))
    contrast = means[:, ::2].mean(axis=1) - means[:, 1::2].mean(axis=1)
    best = np.abs(contrast).argmax()
    return float(_TRIED_LAGS_S[best]), float(contrast[best])


def _rise(times: Floats, light: Floats, about: float) -> tuple[float, float, float]:
    """Return when the light began to rise, by how much, and the noise before."""
    first, begin, end, last = np.searchsorted(times, np.add(about, (*_DARK_S, *_LIT_S)))
    if first == begin or end == last:
        return np.nan, 0, 0
    dark = np.median(light[first:begin])
    swing = np.median(light[end:last]) - dark
    rising = light[begin:end] - dark
    half = np.flatnonzero(rising > swing / 2)
    low = begin + np.flatnonzero(rising[: half[0] if len(half) else 0] <= _ONSET * swing)
    onset = times[low[-1] : low[-1] + 2].mean() if len(low) else np.nan
    return onset, swing, light[first:begin].std()
