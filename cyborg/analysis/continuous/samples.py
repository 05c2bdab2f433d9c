"""Any span of a seat's raw samples, read from its XDF files without holding them."""

from array import array
from bisect import bisect_right
from pathlib import Path

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.xdf import format as xdf
from cyborg.storage.xdf.reader import eeg_parts, read_eeg_description
from cyborg.util.errors import refusal


class SampleFile:
    """Where each chunk of EEG lies in one recording, and the stamps of all its samples."""

    def __init__(self, path: Path, stream: StreamDescription) -> None:
        self.path = path.resolve()
        self._layout = xdf.sample_type(len(stream.labels))
        self._firsts, self._places = array("q", [0]), array("q")
        self.offsets: dict[int, float] = {0: 0.0}
        """The clock offset that holds from each of these samples on."""
        stamps = array("d")
        for part, end in eeg_parts(path):
            if isinstance(part, float):
                self.offsets[len(stamps)] = part
            elif isinstance(part, np.ndarray):
                stamps.frombytes(part["stamp"].tobytes())
                self._places.append(end - part.nbytes)
                self._firsts.append(len(stamps))
        self.stamps: Floats = np.frombuffer(stamps)

    def __len__(self) -> int:
        return self._firsts[-1]

    def read_into(self, out: Samples, begin: int) -> None:
        """Fill (samples, channels) with the samples from `begin` on."""
        index, done = bisect_right(self._firsts, begin) - 1, 0
        with self.path.open("rb") as file:
            while done < len(out):
                skipped = begin + done - self._firsts[index]
                count = min(self._firsts[index + 1] - begin, len(out)) - done
                file.seek(self._places[index] + skipped * self._layout.itemsize)
                content = file.read(count * self._layout.itemsize)
                out[done : done + count] = np.frombuffer(content, self._layout)["values"]
                index, done = index + 1, done + count


class SeatSamples:
    """The numbered recordings end to end. Nothing is put in where samples were lost."""

    def __init__(self, paths: list[Path], stream: StreamDescription) -> None:
        self.channels = len(stream.labels)
        self.files: list[SampleFile] = []
        for path in paths:
            if own := read_eeg_description(path):
                if own.labels != stream.labels:
                    raise refusal("its channels differ from those of the recording before", path)
                if file := SampleFile(path, stream):
                    self.files.append(file)

    def __len__(self) -> int:
        return sum(map(len, self.files))

    def read(self, begin: int, end: int) -> Samples:
        """Return (samples, channels), bit for bit as recorded."""
        out, first = np.empty((end - begin, self.channels), np.float32), 0
        for file in self.files:
            low, high = max(begin, first), min(end, first + len(file))
            if low < high:
                file.read_into(out[low - begin : high - begin], low - first)
            first += len(file)
        return out
