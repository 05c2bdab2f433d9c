"""The blink test: one seat's person blinks in time, and only that seat's cap may show it.

People blink by themselves, several times in as many seconds, so a count alone would accuse
somebody in most rooms of ten. They seldom keep a rhythm by accident, and where one does, the
verdict is "several": a test to repeat, not a swap that passes.
"""

from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from cyborg.arrays import Floats
from cyborg.decoding.health.recent_eeg import KEPT_S, RecentEeg
from cyborg.record.messages.room import Check

NAME = "blink test"
WATCH_S = KEPT_S
"""From the request to the verdict: five seconds of blinks, and the time to ask for them."""
_BLINKS = 5
_GAPS_S, _MOST_UNEVEN = (0.3, 1.6), 1.7  # the longest gap against the shortest
_WIDTHS_S, _BAND_HZ = (0.06, 0.5), (0.3, 8)
_OVER_USUAL, _LEAST_UV = (
    5,
    (60, 110),
)  # the least size of a blink, on a quiet and a restless channel
_FRESH_S = 1.0


def request(seat: str) -> str:
    """Return what the operator is to tell the room as a blink test begins."""
    return (
        f"Ask the person at {seat} to blink hard five times, about once a second, and the others "
        "to keep their eyes still."
    )


def blink_test(
    seat: str,
    recent_eeg: Mapping[str, RecentEeg],
    now: float,
    bad: Mapping[str, Collection[str]] | None = None,
) -> Check:
    """Judge the last WATCH_S, which began with the `request`. `bad` has each seat's bad channels.

    A stream that has stopped is left out, since its scope may still hold an earlier test.
    """
    live = {name: recent for name, recent in recent_eeg.items() if now - recent.arrived < _FRESH_S}
    blinked = [name for name, recent in live.items() if _blinked(recent, (bad or {}).get(name, ()))]

    def found(level: Literal["ok", "warning", "failed"], text: str) -> Check:
        return Check(seat=seat, name=NAME, level=level, text=text)

    if blinked == [seat]:
        return found("ok", f"The cap of {seat} blinked, and no other.")
    if seat in recent_eeg and recent_eeg[seat].binding.stream.stand_in:
        return found("warning", "Nobody wears this cap: its stream is simulated or played back.")
    if seat in live and not live[seat].binding.montage.eyes and not blinked:
        return found(
            "warning", "This cap has no electrode at the eyes. Tap one, and see its trace."
        )
    if len(blinked) > 1:
        text = f"Several caps blinked: {', '.join(blinked)}. Ask the others to keep still"
    elif blinked:
        text = (
            f"The cap of {blinked[0]} blinked instead. Swap the two people or their cables, or "
            "correct source_id or box in the rig"
        )
    elif seat not in live:
        text = f"No EEG arrives from {seat}. Check its amplifier"
    else:
        text = "No cap showed five even blinks. Check the forehead and eye electrodes"
    return found("failed", f"{text}, then repeat the test.")


def _blinked(recent: RecentEeg, bad: Collection[str]) -> bool:
    montage, data = recent.binding.montage, recent.last(WATCH_S)
    if data.shape[1] < _BLINKS * _GAPS_S[0] * montage.rate_hz:
        return False
    data[~np.isfinite(data).all(axis=1)] = 0
    step = max(1, int(montage.rate_hz // 128))
    data = data[:, : data.shape[1] // step * step].reshape(len(data), -1, step).mean(axis=2)
    data -= data.mean(axis=1, keepdims=True)
    # Most of the scalp is far from the eyes, and its median outlasts a loose earlobe.
    reference = np.median(data[: len(montage.scalp)], axis=0)
    eyes = (row for row in montage.eye_rows if montage.names[row] not in bad)
    return any(
        in_rhythm(blink_times(data[row] - reference, montage.rate_hz / step)) for row in eyes
    )


def blink_times(eye_uv: Floats, rate_hz: float) -> Floats:
    """Return the seconds at which one channel peaks as a blink does."""
    wave = signal.sosfiltfilt(signal.butter(2, _BAND_HZ, "band", fs=rate_hz, output="sos"), eye_uv)
    wave -= np.median(wave)
    wave *= 1 if (wave**3).sum() >= 0 else -1  # below the eye, a blink is negative
    widths = tuple(seconds * rate_hz for seconds in _WIDTHS_S)
    # Roving eyes, and slow waves at the forehead, have rhythms too.
    least_uv = np.clip(_OVER_USUAL * np.median(np.abs(wave)), *_LEAST_UV)
    peaks, found = signal.find_peaks(wave, prominence=least_uv, width=widths, wlen=rate_hz)
    if not len(peaks):
        return np.empty(0)
    # Hard blinks leave smaller swings between them.
    sizes = found["prominences"]
    times: Floats = peaks[sizes > np.sort(sizes)[-_BLINKS:][0] / 2] / rate_hz
    return times


def in_rhythm(times_s: Floats) -> bool:
    """Whether five blinks in a row came at an even pace."""
    if len(times_s) < _BLINKS:
        return False
    gaps = sliding_window_view(np.diff(times_s), _BLINKS - 1)
    least, most = gaps.min(axis=1), gaps.max(axis=1)
    return bool(
        ((least >= _GAPS_S[0]) & (most <= np.minimum(_GAPS_S[1], _MOST_UNEVEN * least))).any()
    )
