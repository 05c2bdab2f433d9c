"""Writes one sampled stream into a recording, with its clock's offsets."""

import math

from cyborg.record.messages.eeg import Chunk, Further
from cyborg.storage.xdf.writer import XdfWriter

_OFFSET_EVERY_S = 5.0
_OFFSET_STEP_S = 1e-4


class SampledStream:
    """`first` is the stream's first chunk, which says what it is. It is not written yet."""

    def __init__(self, file: XdfWriter, first: Chunk) -> None:
        assert first.stream is not None
        self._file, self.description = file, first.stream
        self._texts = first.samples.dtype == object
        if isinstance(first, Further):
            self._stream = file.add_further_stream(first.stream, self._texts)
        else:
            self._stream = file.add_eeg_stream(first.stream)
        self._noted_at, self._offset_s = -math.inf, 0.0
        self.arrived = self.reaches = -math.inf
        """When the last samples came, and their time on the session's clock."""

    def write(self, chunk: Chunk, now: float) -> None:
        last = float(chunk.stamps[-1])
        moved = abs(chunk.offset_s - self._offset_s) > _OFFSET_STEP_S
        if moved or now - self._noted_at >= _OFFSET_EVERY_S:
            self._noted_at, self._offset_s = now, chunk.offset_s
            self._file.write_offset(self._stream, last, chunk.offset_s)
        if self._texts:
            for values, stamp in zip(chunk.samples, chunk.stamps, strict=True):
                self._file.write_texts(self._stream, values, float(stamp))
        else:
            self._file.write_samples(self._stream, chunk.samples, chunk.stamps)
        self.arrived, self.reaches = now, last + chunk.offset_s
