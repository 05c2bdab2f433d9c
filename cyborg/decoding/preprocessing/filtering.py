"""Causal filters, on one unbroken stretch of samples."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import signal

from cyborg.arrays import Flags, Floats
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.ring_buffer import RingBuffer
from cyborg.protocol.engines import Decoder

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


def band_pass(montage: Montage, settings: Decoder) -> Floats:
    """Return the decoder's filter as second-order sections. It also turns samples to microvolts."""
    stages = [(HIGHPASS_ORDER, settings.highpass_hz, "highpass"), *_low_passes(settings)]
    sections = np.vstack([signal.butter(*s, fs=montage.rate_hz, output="sos") for s in stages])
    sections[0, :3] *= montage.microvolts
    return sections


class CausalFilter:
    """The decoder's band-pass, worked out only at the samples that an epoch takes.

    Those are about one in fifty. The filter is linear, so one product of matrices carries its
    state over a whole block of `size` samples, and another gives any output within a block.
    Blocks begin at fixed sample counts, so the size of the chunks makes no difference.
    """

    def __init__(self, sections: Floats, raw: RingBuffer, size: int) -> None:
        self._raw, self._size = raw, size
        order = 2 * len(sections)
        # What becomes of each single number of the state, and of a single sample.
        units = np.eye(order).reshape(order, -1, 2).swapaxes(0, 1)
        self._state_to_outputs, after = signal.sosfilt(sections, np.zeros((order, size)), zi=units)
        self._state_to_state = after.swapaxes(0, 1).reshape(order, order)
        response, after = signal.sosfilt(sections, np.eye(size), zi=np.zeros((order // 2, size, 2)))
        self._samples_to_outputs = response
        self._samples_to_state = after.swapaxes(0, 1).reshape(size, order)
        self._steady_state = signal.sosfilt_zi(sections).ravel()
        self._states = np.zeros((raw.capacity // size + 2, raw.channels, order))
        """At the start of each block that is still held."""
        self._blocks = 0
        self._restarts: dict[int, Flags] = {0: np.ones(raw.channels, bool)}

    def advance(self, restarts: Mapping[int, Flags]) -> None:
        """Catch up with the raw samples. `restarts` names, by block, channels that begin anew.

        A sample that is no number spoils its channel until that is restarted.
        """
        self._restarts.update(restarts)
        while (first := self._blocks * self._size) < self._raw.count:
            state = self._state(self._blocks)
            if first:
                before = self._raw.between(first - self._size, first)
                carried = self._state(self._blocks - 1) @ self._state_to_state
                state[:] = carried + before @ self._samples_to_state
            if (anew := self._restarts.pop(self._blocks, None)) is not None:
                # As if the first value had always stood: an electrode's offset of many
                # millivolts then rings through no trial.
                state[anew] = self._raw.between(first, first + 1)[anew] * self._steady_state
            self._blocks += 1

    def at(self, numbers: np.ndarray) -> Floats:
        """Return (channels, numbers), for rising sample numbers within one block."""
        block, last = divmod(int(numbers[-1]), self._size)
        first = block * self._size
        samples, places = self._raw.between(first, first + last + 1), numbers - first
        from_before = self._state(block) @ self._state_to_outputs[:, places]
        return np.asarray(from_before + samples @ self._samples_to_outputs[: last + 1, places])

    def _state(self, block: int) -> Floats:
        return np.asarray(self._states[block % len(self._states)])
