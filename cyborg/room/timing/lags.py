"""A seat's display and amplifier lags, from its photodiode and triggers while the patch flashed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cyborg.analysis.continuous.trigger_lags import Lags, TriggerChannel, column_of, steady
from cyborg.analysis.continuous.trigger_words import held, input_lines, is_signed, words_of
from cyborg.arrays import Floats
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.protocol.rig import Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.room.timing.flashes import Flash
from cyborg.util.errors import refusal

_MOST_MISSING = 0.1
_USUAL_MONITOR_S = 0.05

LONGEST_LAG_S = 0.6
_TRIED_LAGS_S = np.arange(-0.1, LONGEST_LAG_S, 0.002)
_FLICKER_S = 0.011  # a backlight is dimmed by switching it, at 100 Hz or more
# About the moment at which most flashes are half lit. Both lie within the shortest spell.
_DARK_S, _LIT_S = (-0.14, -0.07), (0.09, 0.15)
_ONSET = 0.1  # of the full swing: early in a slow rise, yet clear of the noise
_CLEAR = 8  # times the noise in the dark


@dataclass(frozen=True)
class Timing:
    """The lags that were measured at one seat."""

    light: Lags
    """From the flip to the photodiode's sample: the monitor's lag and the amplifier's."""
    trigger: Lags | None
    """From the flip to the trigger's sample: the amplifier's alone."""
    monitor_lag_ms: float
    eeg_lag_ms: float
    """Without a trigger, what the rig had. The two always add up to the light's median."""


def channels_of(seat: Seat, stream: StreamDescription) -> tuple[int, int | None]:
    """Return the columns of the photodiode and, if codes are sent, of the trigger."""
    assert seat.eeg and seat.eeg.photodiode
    trigger = column_of(seat.eeg.trigger, stream, seat.eeg) if seat.triggers else None
    return column_of(seat.eeg.photodiode, stream, seat.eeg), trigger


def timing_of(
    seat: Seat,
    stream: StreamDescription,
    chunks: Sequence[Chunk],
    flashes: Sequence[Flash],
    most_spread_ms: float,
) -> Timing:
    """Raise an InputError where the result could not be trusted."""
    eeg, triggers, rate_hz = seat.eeg, seat.triggers, stream.rate_hz
    assert eeg and eeg.photodiode
    gap_s, (photodiode, trigger) = eeg.gap_ms / 1e3, channels_of(seat, stream)
    lost = f"samples of {stream} were lost during the flashes; check its cable and the network"
    stamps = np.hstack([[], *(chunk.stamps for chunk in chunks)])
    if len(GapFinder(rate_hz, gap_s).push(stamps, last=True)) != 1:
        raise refusal(lost)
    times = np.hstack([times for _, times in steady(chunks, rate_hz, gap_s)])
    if times[0] > flashes[0].on or times[-1] < flashes[-1].off:
        raise refusal(lost)

    def channel(column: int) -> np.ndarray:
        return np.hstack([chunk.samples[:, column] for chunk in chunks]).astype(float)

    values = channel(photodiode)
    if eeg.photodiode.lower() == eeg.trigger.lower():
        values = lit_line(times, values, flashes, triggers.scene if triggers else 0)
    light = Lags.of(light_lags(times, values, flashes, rate_hz))
    _demand(
        light,
        most_spread_ms,
        f"the flashes in {eeg.photodiode}",
        "fix the photodiode flat on the square, shield it from other light, and check its cable",
        "close other programs, use full screen, and turn off the monitor's picture processing, "
        "dimming and variable refresh",
    )
    coded = None
    if triggers and trigger is not None:
        codes = TriggerChannel([(times, channel(trigger))], triggers, rate_hz)
        expected_s = light.median_ms / 1e3 - _USUAL_MONITOR_S
        coded = Lags.of(np.array([codes.lag_s(triggers.scene, f.on, expected_s) for f in flashes]))
        _demand(
            coded,
            most_spread_ms,
            f"the code {triggers.scene} in {eeg.trigger}",
            "check the trigger box's cable and baud, and choose a code whose lines idle at 0",
            "close other programs, and plug the trigger box into the PC itself, not a hub",
        )
    eeg_lag_ms = round(coded.median_ms, 1) if coded else eeg.lag_ms
    return Timing(light, coded, round(light.median_ms - eeg_lag_ms, 1), eeg_lag_ms)


def _demand(lags: Lags, most_spread_ms: float, what: str, if_missing: str, if_spread: str) -> None:
    if lags.missing > _MOST_MISSING * lags.count:
        found = f"{lags.count - lags.missing} of {lags.count}"
        raise refusal(f"no clear signal of {what} ({found} found); {if_missing}")
    if lags.spread_ms > most_spread_ms:
        raise refusal(
            f"the lag of {what} varies by more than {most_spread_ms:g} ms ({lags}), so no one "
            f"value can correct it; {if_spread}"
        )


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
