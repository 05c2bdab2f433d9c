"""Any span of a seat's raw samples, read from its XDF files without holding them."""

from pathlib import Path

import numpy as np

from cyborg.arrays import Samples
from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.xdf.reader import eeg_parts, read_eeg_description
from cyborg.storage.xdf.samples import NumericStream
from cyborg.util.errors import refusal


class SampleFile:
    """The EEG in one recording: its samples, their stamps and its clock's offsets."""

    def __init__(self, path: Path, stream: StreamDescription) -> None:
        self.path = path.resolve()
        samples = NumericStream(path, "float32", len(stream.labels), stream.rate_hz)
        self.offsets: dict[int, float] = {0: 0.0}
        """The clock offset that holds from each of these samples on."""
        for part, chunk in eeg_parts(path):
            if isinstance(part, float):
                self.offsets[len(samples)] = part
            elif isinstance(part, np.ndarray):
                samples.add(chunk)
        self.stamps, self.read = samples.take_stamps(), samples.read

    def __len__(self) -> int:
        return len(self.stamps)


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
                out[low - begin : high - begin] = file.read(low - first, high - first)
            first += len(file)
        return out
