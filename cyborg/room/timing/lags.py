"""A seat's display and amplifier lags, from its stream while the patch flashed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cyborg.analysis.continuous.trigger_lags import Lags, TriggerChannel, column_of, steady
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.protocol.rig import Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.room.timing.flashes import Flash
from cyborg.room.timing.photodiode import light_lags, lit_line
from cyborg.util.errors import refusal

_MOST_MISSING = 0.1
_USUAL_MONITOR_S = 0.05


@dataclass(frozen=True)
class Timing:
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
