"""Sampled streams, as the roles see them."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats, Samples


@dataclass(frozen=True)
class StreamDescription:
    name: str
    source_id: str
    rate_hz: float
    labels: tuple[str, ...]
    units: tuple[str, ...]
    type: str = "EEG"
    stand_in: bool = False
    """Simulated or played back by cyborg: no person is behind it."""

    def __str__(self) -> str:
        return (
            f"{self.name} (source_id {self.source_id or 'empty'}, "
            f"{len(self.labels)} channels at {self.rate_hz:g} Hz)"
        )


@dataclass(frozen=True)
class Chunk:
    """`samples` are (samples, channels), with one raw stamp each, on the amplifier's clock.

    `source` is the stream's `source_id` as a chunk leaves an amplifier, and the seat's name once
    that seat's channels have been picked from it.
    """

    source: str
    samples: Samples
    stamps: Floats
    offset_s: float = 0.0
    """Added to a stamp, it gives the time on the session's clock."""
    stream: StreamDescription | None = None
    """What the columns are, once they have been picked for a seat."""


class Further(Chunk):
    """Of a stream that is only recorded: float64, or bytes. The room's have an empty `source`."""


def breaks(stamps: Floats, before: float | None, rate_hz: float, gap_s: float) -> dict[int, float]:
    """Return the index of each sample that does not follow on the last, with that one's stamp."""
    previous = np.empty(len(stamps))
    previous[0], previous[1:] = stamps[0] if before is None else before, stamps[:-1]
    found = np.flatnonzero(np.abs(stamps - previous - 1 / rate_hz) > gap_s)
    return {int(index): float(previous[index]) for index in found}
