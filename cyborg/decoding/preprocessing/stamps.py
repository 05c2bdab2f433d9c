"""Takes the jitter out of an amplifier's time stamps, using only the past."""

from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.record.messages.eeg import Chunk

STALE_S = 10.0
_BLOCK_S = 0.25
_MEMORY_S = 60
# Pulls the slope to the nominal rate while there is little to go on: a block's stamps are good
# to about 1 ms and a crystal to about 1e-4, and (1e-3 / 1e-4) ** 2 is 100.
_SLOPE_RIDGE = 100.0


def is_stale(chunk: Chunk, now: float) -> bool:
    """Whether samples come so late, as after the PC has slept, that LSL's buffers may have run
    over. Each reader then loses other samples, and the recorder may lack these."""
    return bool(now - chunk.stamps[-1] - chunk.offset_s > STALE_S)


class StampSmoother:
    """Fits a line to the stamps of one unbroken stretch of samples.

    The line is renewed at fixed sample counts, so the size of the chunks makes no difference.
    """

    def __init__(self, rate_hz: float, first_stamp: float) -> None:
        self._rate_hz, self._origin = rate_hz, first_stamp
        self._block = np.empty(round(_BLOCK_S * rate_hz))
        self._history = np.empty((2, round(_MEMORY_S / _BLOCK_S)))
        self._count = 0
        self._level = self._slope = 0.0
        self._latest = -np.inf

    def smooth(self, stamps: Floats) -> Floats:
        """Return the next samples' times, which never step backwards."""
        times = np.empty(len(stamps))
        done = 0
        while done < len(stamps):
            filled = self._count % len(self._block)
            size = min(len(self._block) - filled, len(stamps) - done)
            nominal = np.arange(self._count, self._count + size) / self._rate_hz
            part = slice(done, done + size)
            times[part] = self._origin + (self._level + nominal * (1 + self._slope))
            self._block[filled : filled + size] = stamps[part] - self._origin - nominal
            self._count += size
            done += size
            if filled + size == len(self._block):
                self._refit()
        times[0] = max(times[0], self._latest)
        np.maximum.accumulate(times, out=times)
        self._latest = times[-1]
        return times

    def _refit(self) -> None:
        size, memory = len(self._block), self._history.shape[1]
        blocks = self._count // size
        self._block.sort()
        median = (self._block[(size - 1) // 2] + self._block[size // 2]) / 2
        middle = (self._count - (size + 1) / 2) / self._rate_hz
        self._history[:, (blocks - 1) % memory] = middle, median
        elapsed, excess = known = self._history[:, :blocks]
        mean_elapsed, mean_excess = known.sum(axis=1) / len(elapsed)
        centred = elapsed - mean_elapsed
        self._slope = float(centred @ excess / (centred @ centred + _SLOPE_RIDGE))
        self._level = float(mean_excess - self._slope * mean_elapsed)


class GappedSmoother:
    """Smooths a whole recording's stamps, beginning anew after each gap and at `restarts`."""

    def __init__(self, rate_hz: float, gap_s: float, restarts: Collection[float] = ()) -> None:
        self._rate_hz, self._restarts = rate_hz, list(restarts)
        self._finder = GapFinder(rate_hz, gap_s)
        self._smoother: StampSmoother | None = None

    def pieces(self, stamps: Floats) -> Iterator[tuple[int, bool, Floats]]:
        """Yield each unbroken piece's first index, whether a gap is before it, and its times."""
        first = 0
        for run in self._finder.push(stamps, last=True):
            raw, is_gap = stamps[first:], run.gap_after is not None or self._smoother is None
            restarts = np.flatnonzero(np.isin(raw[: len(run.stamps)], self._restarts)).tolist()
            for begin, end in pairwise(sorted({0, *restarts, len(run.stamps)})):
                after_gap = is_gap and not begin
                if after_gap or begin in restarts or self._smoother is None:
                    self._smoother = StampSmoother(self._rate_hz, float(raw[begin]))
                yield first + begin, after_gap, self._smoother.smooth(run.stamps[begin:end])
            first += len(run.stamps)
