"""A recording, as the streams that would have made it, each with its unit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np

from cyborg.arrays import Floats
from cyborg.record.messages.eeg import StreamDescription

UNKNOWN_PAUSE_S = 60.0  # stands for a pause of which the file gives no length
_READ_SAMPLES = 20_000
Reader = Callable[[int, int], np.ndarray]


@dataclass(frozen=True)
class TrackGap:
    """A pause, or lost samples. `lost_s` is None if unknown, and below 0 if the clock went back."""

    sample: int
    """The first after it."""
    lost_s: float | None


@dataclass(frozen=True)
class Counting:
    """One way in which people count the onsets of a recording's events."""

    by: Literal["clock", "samples"]
    words: str
    times: Callable[[Floats], Floats]
    """Turns such onsets into the track's times."""


@dataclass(frozen=True)
class Track:
    """One stream: of samples at a rate, or of markers, whose rate is 0."""

    description: StreamDescription
    """With the true rate."""
    value_format: str
    times: Floats
    """The true time of each sample, in seconds from the first on the same clock."""
    read: Reader
    """`read(begin, end)` returns (samples, channels)."""
    name: str = ""
    """What the user calls it: unique in its recording, and never the file's name."""
    gaps: tuple[TrackGap, ...] = ()
    declared_hz: float = 0.0
    clock_s: float = 0.0
    """The stamp from which `times` count. It differs between streams on different clocks."""
    synchronised: bool = True
    """Whether the file says how its clock stood to the recorder's."""
    countings: tuple[Counting, ...] = ()
    """The usual one first."""
    bad: tuple[int, ...] = ()
    """The columns that the file marks as bad."""
    at_other_rates: tuple[str, ...] = ()
    """The labels of the same amplifier's signals that are in other tracks."""
    scales: tuple[float, ...] = ()
    """By how much `read` multiplies each channel's numbers in the file. Empty if by 1."""
    read_channel: Callable[[int], np.ndarray] | None = None

    @property
    def is_sampled(self) -> bool:
        return self.description.rate_hz > 0

    @property
    def segments(self) -> list[tuple[int, int]]:
        """The first sample of each continuous stretch, and the one after its last."""
        return list(pairwise([0, *(gap.sample for gap in self.gaps), len(self.times)]))

    def scale(self, column: int) -> float:
        return self.scales[column] if self.scales else 1.0

    def channel(self, column: int) -> np.ndarray:
        """Return all of one channel, without ever holding all the others."""
        if self.read_channel:
            return self.read_channel(column)
        begins = range(0, len(self.times), _READ_SAMPLES)
        parts = [self.read(begin, begin + _READ_SAMPLES)[:, column].copy() for begin in begins]
        return np.concatenate(parts)[: len(self.times)]

    def position(self, times: Floats) -> Floats:
        """Return the sample at each time, with its fraction; NaN in a gap, or beyond the ends."""
        step_s = 1 / self.description.rate_hz
        after = np.searchsorted(self.times, times).clip(max=len(self.times) - 1)
        before = np.maximum(after - 1, 0)
        nearest = np.where(times - self.times[before] < self.times[after] - times, before, after)
        apart = (times - self.times[nearest]) / step_s
        positions: Floats = np.where(np.abs(apart) <= 1, nearest + apart, np.nan)
        return positions

    def only(self, columns: list[int]) -> Self:
        """Return the track of some of the channels."""
        whole = columns == list(range(len(self.description.labels)))
        return replace(
            self,
            description=self.description.only(columns),
            read=self.read if whole else lambda begin, end: self.read(begin, end)[:, columns],
            bad=tuple(n for n, column in enumerate(columns) if column in self.bad),
            scales=tuple(map(self.scale, columns)),
            read_channel=lambda column: self.channel(columns[column]),
        )


@dataclass(frozen=True)
class RecordingFile:
    """Another program's recording, opened."""

    path: Path
    tracks: list[Track]
    loss: str | None = None
    """What of the file could not be read."""
    remarks: tuple[str, ...] = ()
    """What else the user should know, such as the libraries' warnings."""
    data: str | None = None
    """Real, simulated and so on, if cyborg made the file."""

    @property
    def warnings(self) -> list[str]:
        return [f"{self.path}: {each}" for each in (self.loss, *self.remarks) if each]


def slices(values: np.ndarray) -> Reader:
    """Return a reader of samples that are already in memory."""
    return lambda begin, end: values[begin:end]


def from_stamp(words: str, origin_s: float) -> Counting:
    """Return the way of counting onsets in seconds from this moment of the track."""
    return Counting("clock", words, lambda onsets: onsets + origin_s)


def by_samples(words: str, times: Floats, rate_hz: float, origin_s: float = 0.0) -> Counting:
    """Onsets that are a sample's number over the rate, plus `origin_s`."""

    def convert(onsets: Floats) -> Floats:
        numbers = (onsets - origin_s) * rate_hz
        nearest = np.rint(numbers).clip(0, len(times) - 1).astype(int)
        converted: Floats = times[nearest] + (numbers - nearest) / rate_hz
        return converted

    return Counting("samples", words, convert)
