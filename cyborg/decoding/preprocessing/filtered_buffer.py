"""The recent past of one unbroken stretch of EEG, filtered and on a steady clock."""

from dataclasses import dataclass, field

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.decoding.health.dead import DeadChannels, block_size
from cyborg.decoding.preprocessing.filtering import CausalFilter, band_pass
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.ring_buffer import RingBuffer
from cyborg.decoding.preprocessing.stamps import StampSmoother
from cyborg.protocol.engines import Decoder

LONGEST_PUSH_S = 1.0
_MARKER_DELAY_S = 6.0  # how long after its samples a marker can still be served


class NotHeldError(LookupError):
    """The samples lie before the stretch began, or too far back."""


class FilteredBuffer:
    """The last seconds of filtered EEG, with the time of each sample.

    Its channels are the montage's `columns`, and are not yet referenced.
    """

    def __init__(self, montage: Montage, settings: Decoder, first_stamp: float) -> None:
        self.first_stamp = first_stamp
        self._columns = np.array(montage.columns)
        self._smoother = StampSmoother(montage.rate_hz, first_stamp)
        reach_s = max(settings.before_response_ms, settings.baseline_ms) / 1e3
        keep_s = reach_s + settings.epoch_end(0, 0) + _MARKER_DELAY_S
        self._keep = round(keep_s * montage.rate_hz)
        self._size = block_size(montage.rate_hz)
        capacity = self._keep + round(LONGEST_PUSH_S * montage.rate_hz) + self._size
        self.raw = RingBuffer(len(self._columns), capacity)
        self.dead = DeadChannels(montage, self.raw)
        self.filtered = CausalFilter(band_pass(montage, settings), self.raw, self._size)
        self._times = np.empty(0)

    @property
    def latest(self) -> float:
        """The time of the newest sample."""
        return float(self._times[-1]) if len(self._times) else -np.inf

    @np.errstate(invalid="ignore", over="ignore")  # a dead channel can hold anything
    def push(self, samples: Samples, stamps: Floats) -> None:
        """Add at most LONGEST_PUSH_S of raw (samples, columns)."""
        self.raw.add(samples.T[self._columns])
        # The step with which a channel comes back would ring in the high-pass for many trials.
        self.filtered.advance(restarts=self.dead.advance())
        self._times = np.concatenate([self._times[-self._keep :], self._smoother.smooth(stamps)])

    def around(self, time: float, steps: np.ndarray) -> list[np.ndarray]:
        """Return the numbers of the samples so many steps from the one nearest to `time`, by block.

        There are none until that sample has come.
        """
        times = self._times
        if (after := int(np.searchsorted(times, time))) == len(times):
            return []
        nearest = after - 1 if after and time - times[after - 1] < times[after] - time else after
        if after == 0 or nearest + steps[0] < 0:
            raise NotHeldError
        numbers = self.raw.count - len(times) + nearest + steps
        return np.split(numbers, np.flatnonzero(np.diff(numbers // self._size)) + 1)


@dataclass
class Window:
    """Filtered samples around a moment. Each block's are taken as soon as they have come, so that
    little is left to do after the last."""

    time: float
    steps: np.ndarray
    blocks: list[np.ndarray] = field(default_factory=list)
    """The samples' numbers."""
    taken: list[Floats] = field(default_factory=list)

    def fill(self, buffer: FilteredBuffer) -> bool:
        """Return whether it is complete."""
        self.blocks = self.blocks or buffer.around(self.time, self.steps)
        for numbers in self.blocks[len(self.taken) :]:
            if numbers[-1] >= buffer.raw.count:
                return False
            self.taken.append(buffer.filtered.at(numbers))
        return bool(self.taken)
