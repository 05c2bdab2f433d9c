"""Earlobe reference and causal filters, on one unbroken stretch of samples."""

import math

import numpy as np
from scipy import signal

from cyborg.arrays import Floats, Samples
from cyborg.decoding.montage import Montage
from cyborg.protocol.protocol import Decoder

HIGHPASS_ORDER, LOWPASS_ORDER, ANTI_ALIAS_ORDER = 2, 4, 6
ANTI_ALIAS_SHARE = 0.4  # of the epoch's rate: 12.8 Hz for 32 Hz


def _low_passes(settings: Decoder) -> list[tuple[int, float, str]]:
    return [
        (LOWPASS_ORDER, settings.lowpass_hz, "lowpass"),
        (ANTI_ALIAS_ORDER, ANTI_ALIAS_SHARE * settings.epoch_rate_hz, "lowpass"),
    ]


def delay_s(settings: Decoder) -> float:
    """Return how much later a slow wave leaves the Butterworth low-passes than it enters."""
    stages = _low_passes(settings)
    return sum(1 / (2 * math.pi * hz * math.sin(math.pi / 2 / order)) for order, hz, _ in stages)


class CausalFilter:
    def __init__(self, montage: Montage, settings: Decoder) -> None:
        stages = [(HIGHPASS_ORDER, settings.highpass_hz, "highpass"), *_low_passes(settings)]
        self._sections = np.vstack(
            [signal.butter(*stage, fs=montage.rate_hz, output="sos") for stage in stages]
        )
        self._sections[0, :3] *= montage.microvolts
        self._rows = len(montage.rows)
        self._columns = np.array((*montage.rows, *montage.earlobes))
        self._state = np.zeros((len(self._sections), self._rows, 2))
        self._offsets = np.full((len(self._columns), 1), np.nan)
        self._offsets_known = False
        self._last = np.zeros(len(self._columns))

    def apply(self, samples: Samples) -> Floats:
        """Turn raw (samples, columns) into filtered (rows, samples)."""
        data = samples.T[self._columns].astype(np.float64)
        finite = np.isfinite(data)
        if not self._offsets_known:
            self._find_offsets(data, finite)
        # Taking away each channel's first value is the high-pass's steady state: an electrode's
        # offset of many millivolts then rings through no trial.
        data -= self._offsets
        if not finite.all():
            data = _hold(data, finite, self._last)
        self._last = data[:, -1].copy()
        rows, earlobes = data[: self._rows], data[self._rows :]
        if len(earlobes):
            rows -= earlobes.sum(axis=0) / len(earlobes)
        filtered: Floats
        filtered, self._state = signal.sosfilt(self._sections, rows, zi=self._state)
        return filtered

    def _find_offsets(self, data: Floats, finite: np.ndarray) -> None:
        found = np.isnan(self._offsets[:, 0]) & finite.any(axis=1)
        self._offsets[found, 0] = data[found, finite[found].argmax(axis=1)]
        self._offsets_known = not np.isnan(self._offsets).any()


def _hold(data: Floats, finite: np.ndarray, before: Floats) -> Floats:
    """Repeat the last good value, since a single NaN would stay in the filter for good."""
    source = np.maximum.accumulate(finite * np.arange(1, data.shape[1] + 1), axis=1)
    return np.take_along_axis(np.column_stack([before, data]), source, axis=1)
