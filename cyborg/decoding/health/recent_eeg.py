"""The last seconds of a seat's raw EEG, for people to look at."""

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.health.quality import ChannelQuality, read_channels
from cyborg.decoding.preprocessing.binding import Binding
from cyborg.record.messages.eeg import Chunk

KEPT_S = 8.0
_READ_S = 2.0
_RATE_EVERY_S, _RATE_POINTS = 0.2, 300


@dataclass(frozen=True)
class Pace:
    """The rate at which samples really come, and the standard error of that."""

    rate_hz: float
    error_hz: float


class RecentEeg:
    """One thread may push while others look. Looking costs; pushing hardly does."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        self.arrived = -np.inf
        """When the last samples came."""
        self.offset_s = 0.0
        self._lock = threading.Lock()
        self._chunks: deque[Chunk] = deque()
        self._held = self._count = 0
        self._marks: deque[tuple[float, float]] = deque(maxlen=_RATE_POINTS)
        """Each stretch's least lag of a stamp, and when that was due. Bursts do not move it."""

    def push(self, chunk: Chunk, now: float) -> None:
        montage = self.binding.montage
        with self._lock:
            self._chunks.append(chunk)
            self._held += len(chunk.stamps)
            self._count += len(chunk.stamps)
            while self._held - len(self._chunks[0].stamps) >= KEPT_S * montage.rate_hz:
                self._held -= len(self._chunks.popleft().stamps)
            due_s = self._count / montage.rate_hz
            mark = (float(chunk.stamps[-1]) - due_s, due_s)
            if self._marks and self._marks[-1][1] // _RATE_EVERY_S == due_s // _RATE_EVERY_S:
                mark = min(mark, self._marks.pop())
            self._marks.append(mark)
            self.arrived, self.offset_s = now, chunk.offset_s

    def last(self, seconds: float) -> Floats:
        """Return (channels, samples) in microvolts, unreferenced, as `montage.names` lists them."""
        montage = self.binding.montage
        wanted, parts = round(seconds * montage.rate_hz), []
        with self._lock:
            for chunk in reversed(self._chunks):
                if wanted <= 0:
                    break
                parts.append(chunk.samples[-wanted:])
                wanted -= len(chunk.stamps)
        columns = list(montage.columns)
        if not parts:
            return np.empty((len(columns), 0))
        data: Floats = np.concatenate(parts[::-1]).T[columns].astype(float)
        return data * montage.microvolts

    def latest(self) -> Chunk | None:
        """Return the newest samples as they came, with all of the seat's columns."""
        with self._lock:
            return self._chunks[-1] if self._chunks else None

    def reading(self) -> ChannelQuality | None:
        """None until there are samples enough."""
        data, montage = self.last(_READ_S), self.binding.montage
        enough = data.shape[1] >= montage.rate_hz
        return read_channels(data, montage) if enough else None

    def pace(self) -> Pace | None:
        """Over up to a minute since the last gap. None for its first second."""
        with self._lock:
            marks = np.array(self._marks)[:-1]  # the last may be in the middle of a burst
        if len(marks) < 5:
            return None
        steps, montage = np.diff(marks[:, 0]), self.binding.montage
        gaps = np.flatnonzero(np.abs(steps - np.median(steps)) > montage.gap_s)
        if len(marks := marks[gaps.max(initial=-1) + 1 :]) < 5:
            return None
        lags_s, due_s = (marks - marks[0]).T
        (slope, _), covariance = np.polyfit(due_s + lags_s, due_s * montage.rate_hz, 1, cov=True)
        return Pace(float(slope), float(np.sqrt(covariance[0, 0])))
