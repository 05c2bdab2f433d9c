"""Which raw sample was taken at a marker's time: the one that the decoder took for it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cyborg.analysis.continuous.samples import SampleFile
from cyborg.arrays import Floats
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.stamps import GappedSmoother
from cyborg.record.messages.results import Confidence

_SEAM_S = 0.005  # by which a new clock offset may part two neighbouring samples


@dataclass(frozen=True)
class Seam:
    """`sample` is the first after a gap. `lost_s` is below zero where the clock stepped back."""

    sample: int
    lost_s: float


@dataclass(frozen=True)
class _Span:
    first: int
    times: Floats
    """Smoothed, on the amplifier's clock."""
    offset_s: float = 0.0

    def nearest(self, time: float) -> int:
        time -= self.offset_s
        after = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        earlier = after and time - self.times[after - 1] < self.times[after] - time
        return self.first + after - bool(earlier)

    def on_session_clock(self, index: int) -> float:
        return float(self.times[index]) + self.offset_s


class Alignment:
    """The smoothing restarts where the decoder's did: after each gap, and at `filter_starts`."""

    def __init__(
        self, files: Iterable[SampleFile], montage: Montage, filter_starts: Collection[float]
    ) -> None:
        self.seams: list[Seam] = []
        self._filtered: dict[float, _Span] = {}
        self._spans: list[_Span] = []
        self._reach_s, first = max(_SEAM_S, 1 / montage.rate_hz), 0
        for file in files:
            self._add(file, first, montage, filter_starts)
            first += len(file)
        self._bounds = np.array([[s.on_session_clock(n) for s in self._spans] for n in (0, -1)])

    def locate(self, time: float, said: Confidence | None) -> tuple[int, bool]:
        """Return the sample, and whether any was taken then. If none was, it borders the gap."""
        if said and said.filter_start in self._filtered and said.clock_offset_s is not None:
            return self._filtered[said.filter_start].nearest(time - said.clock_offset_s), True
        apart = np.maximum(self._bounds[0] - time, time - self._bounds[1])
        index = int(apart.argmin())
        return self._spans[index].nearest(time), bool(apart[index] <= self._reach_s)

    def _add(
        self, file: SampleFile, first: int, montage: Montage, filter_starts: Collection[float]
    ) -> None:
        smoother = GappedSmoother(montage.rate_hz, montage.gap_s, filter_starts)
        offset_s, step_s = 0.0, 1 / montage.rate_hz
        for begin, after_gap, times in smoother.pieces(file.stamps):
            end = begin + len(times)
            self._filtered[float(file.stamps[begin])] = _Span(first + begin, times)
            changes = (n for n in file.offsets if begin < n < end)
            for low, high in pairwise([begin, *changes, end]):
                offset_s = file.offsets.get(low, offset_s)
                span = _Span(first + low, times[low - begin : high - begin], offset_s)
                if after_gap and low == begin and self._spans:
                    apart_s = span.on_session_clock(0) - self._spans[-1].on_session_clock(-1)
                    self.seams.append(Seam(span.first, apart_s - step_s))
                self._spans.append(span)
