"""What MNE leaves out of an EDF or BDF file: each signal's own rate, and each record's time.

MNE also drops the annotations that a pause has moved past the number of samples. The layout is
that of the EDF+ specification (Kemp and Olivan 2003).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cyborg.util.errors import refusal

_ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
_TIMED_LIST = re.compile(r"([+-]\d+\.?\d*)(?:\x15([\d.]*))?\x14([^\0]*)")
_ROUNDING_S = 0.002


@dataclass(frozen=True)
class Signal:
    """One channel, as the file's header lists it."""

    label: str
    unit: str
    samples: int
    """In one record."""
    place: int
    """Of its first byte in a record."""


@dataclass(frozen=True)
class Annotation:
    """A note in a recording, with its time."""

    onset_s: float
    duration_s: float
    text: str


class EdfRecords:
    """Reads an EDF or BDF file's signals and annotations from its data records."""

    def __init__(self, path: Path) -> None:
        self._path, self._width = path.resolve(), 3 if path.suffix.lower() == ".bdf" else 2
        with path.open("rb") as file:
            head = file.read(256).decode("latin-1").replace("\0", " ")
            count = int(head[252:256])
            fields = file.read(256 * count).decode("latin-1").replace("\0", " ")

        def field(begin: int, width: int) -> list[str]:
            return [fields[begin * count + n * width :][:width].strip() for n in range(count)]

        samples = [int(each) for each in field(216, 8)]
        *places, self._size = (self._width * np.cumsum([0, *samples])).tolist()
        every = list(map(Signal, field(0, 16), field(96, 8), samples, places))
        self.signals = [each for each in every if each.label not in _ANNOTATIONS]
        self._notes = [each for each in every if each.label in _ANNOTATIONS]
        self._begin, self._discontinuous = 256 * (count + 1), head[192:197].endswith("+D")
        self._count = max(0, path.stat().st_size - self._begin) // self._size
        self.record_s = float(head[244:252]) or 1.0

    def timing(self) -> tuple[dict[int, float], list[Annotation]]:
        """Return the seconds that are missing before each record that follows a pause, and the
        annotations, counted from the first record's start."""
        starts, notes = np.full(self._count, np.nan), []
        for signal in self._notes:
            for record, content in enumerate(self._contents(signal)):
                lists = _TIMED_LIST.findall(content.decode(errors="replace"))
                if signal is self._notes[0] and lists and lists[0][2].startswith("\x14"):
                    starts[record] = float(lists[0][0])
                notes += [
                    (float(onset), float(duration or 0), text.partition("@@")[0])
                    for onset, duration, texts in lists
                    for text in texts.split("\x14")
                    if text
                ]
        first_s = float(np.nan_to_num(starts[:1]).sum())
        missing_s = np.diff(starts) - self.record_s
        if not (missing_s > -self.record_s / 2).all():
            if self._discontinuous:
                message = (
                    "it is marked as discontinuous, but its records' times are missing or out "
                )
                raise refusal(f"{message}of order, so its pauses cannot be found", self._path)
            missing_s[:] = 0
        pauses = {int(n) + 1: float(missing_s[n]) for n in np.flatnonzero(missing_s > _ROUNDING_S)}
        once = dict.fromkeys(notes)  # MNE writes one for each channel that it concerns
        return pauses, [Annotation(onset - first_s, lasts, text) for onset, lasts, text in once]

    def status_words(self, signal: Signal) -> np.ndarray:
        """Return a BDF signal's 24 bits as they are, without reading the other signals."""
        content = np.frombuffer(b"".join(self._contents(signal)), np.uint8).reshape(-1, 3)
        words: np.ndarray = np.pad(content, ((0, 0), (0, 1))).view("<i4")[:, 0]
        return words

    def _contents(self, signal: Signal) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for record in range(self._count):
                file.seek(self._begin + record * self._size + signal.place)
                yield file.read(signal.samples * self._width)
