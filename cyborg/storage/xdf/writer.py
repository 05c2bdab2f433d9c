"""Appends to an XDF file. No maintained library writes the format."""

import hashlib
import json
import math
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.record.messages.eeg import Chunk, Further, StreamDescription, element
from cyborg.storage.xdf import format as xdf
from cyborg.util.files.private import private, sync

_OFFSET_EVERY_S = 5.0
_OFFSET_STEP_S = 1e-4


@dataclass
class StreamStats:
    """What a stream's footer states: how many samples it has, and its first and last stamp."""

    count: int = 0
    first: float = 0.0
    last: float = 0.0

    def add(self, count: int, first: float, last: float) -> None:
        self.first = self.first if self.count else first
        self.count, self.last = self.count + count, last


def count_chunk(tallies: dict[int, StreamStats], tag: int, content: bytes) -> None:
    """Follow a chunk as cyborg writes them: each sample has its stamp, and a text comes alone."""
    stream = int.from_bytes(content[:4], "little")
    if tag == xdf.STREAM_HEADER:
        tallies[stream] = StreamStats()
    elif tag == xdf.SAMPLES and stream in tallies:
        count = int.from_bytes(content[5:9], "little")
        if count and (row := (len(content) - 9) // count) > xdf.STAMP_BYTES:
            places = (xdf.FIRST_STAMP, xdf.FIRST_STAMP + (count - 1) * row)
            tallies[stream].add(count, *(struct.unpack_from("<d", content, n)[0] for n in places))


class XdfWriter:
    """Never opens an existing file. `notes` go into the header of the file and of each stream."""

    def __init__(self, path: Path, notes: Mapping[str, str], now: float) -> None:
        self._begin(path)
        self._notes = {"cyborg_format": str(xdf.VERSION), **notes}
        self._chunk(xdf.FILE_HEADER, _xml(element("info", {"version": "1.0", **self._notes})))
        self.add_text_stream("checksums", "Checksums", now)

    def _begin(self, path: Path) -> None:
        self._file = private(path, "xb")
        self._hash = hashlib.sha256(xdf.MAGIC)
        self._file.write(xdf.MAGIC)
        self._tallies: dict[int, StreamStats] = {}

    @classmethod
    def bare(cls, path: Path) -> Self:
        """Begin a file whose headers will be copied from another."""
        self = cls.__new__(cls)
        self._begin(path)
        return self

    @classmethod
    def reopen(cls, path: Path, end: int, digest: Any, tallies: dict[int, StreamStats]) -> Self:
        """Cut a file after so many bytes, of which the rest tells, in order to close it."""
        self = cls.__new__(cls)
        self._file, self._hash, self._tallies = private(path, "r+b"), digest, tallies
        self._file.truncate(self._file.seek(end))
        return self

    def add_text_stream(
        self, name: str, kind: str, now: float, more: Mapping[str, str] = {}
    ) -> int:
        stream = self._add(StreamDescription(name, name, 0, (name,), ("",), kind), "string", more)
        self.write_offset(stream, now, 0.0)
        return stream

    def add_marker_stream(self, now: float) -> int:
        """EEGLAB makes events of every stream of this type, so none of the messages has it."""
        return self.add_text_stream("events", "Markers", now, {xdf.PLAIN: "true"})

    def add_eeg_stream(self, description: StreamDescription) -> int:
        return self._add(description, "float32")

    def add_further_stream(self, description: StreamDescription, texts: bool) -> int:
        return self._add(description, "string" if texts else "double64", {xdf.FURTHER: "true"})

    def write_samples(self, stream: int, samples: Samples, stamps: Floats) -> None:
        """They are float32 for EEG, and float64 for a further stream."""
        rows = np.empty(len(stamps), xdf.sample_type(samples.shape[1], samples.itemsize))
        rows["stamp_bytes"], rows["stamp"], rows["values"] = xdf.STAMP_BYTES, stamps, samples
        self._samples(stream, len(stamps), float(stamps[0]), float(stamps[-1]), rows.tobytes())

    def write_text(self, stream: int, text: str, stamp: float) -> None:
        self.write_texts(stream, [text.encode()], stamp)

    def write_texts(self, stream: int, values: Iterable[bytes], stamp: float) -> None:
        """Write one sample, with a value for each channel."""
        sample = b"".join(struct.pack("<BI", 4, len(value)) + value for value in values)
        self._samples(stream, 1, stamp, stamp, struct.pack("<Bd", xdf.STAMP_BYTES, stamp) + sample)

    def write_offset(self, stream: int, stamp: float, offset_s: float) -> None:
        self._chunk(xdf.CLOCK_OFFSET, struct.pack("<Idd", stream, stamp, offset_s))

    def copy(self, tag: int, content: bytes) -> None:
        """Write a chunk of another of cyborg's files as it is."""
        count_chunk(self._tallies, tag, content)
        self._chunk(tag, content)

    def seal(self, now: float, **remarks: bool) -> None:
        """Put a checksum on all that has been written."""
        self._chunk(xdf.BOUNDARY, xdf.BOUNDARY_MARK)
        checksum = json.dumps({"sha256": self._hash.hexdigest(), **remarks})
        self.write_text(xdf.CHECKSUM_STREAM, checksum, now)

    def flush(self) -> None:
        self._file.flush()

    def sync(self) -> None:
        sync(self._file)

    def close(self, now: float, cut: bool = False) -> None:
        """With `cut`, the file says that its recorder died, and that its last moment is lost."""
        for stream in self._tallies.keys() - {xdf.CHECKSUM_STREAM}:
            self._footer(stream)
        self.seal(now, last=True, cut=cut)
        self._footer(xdf.CHECKSUM_STREAM)
        self.sync()
        self._file.close()

    def _add(
        self, description: StreamDescription, value_format: str, more: Mapping[str, str] = {}
    ) -> int:
        stream = len(self._tallies) + 1
        self._tallies[stream] = StreamStats()
        fields = {
            "name": description.name,
            "type": description.type,
            "channel_count": len(description.labels),
            "nominal_srate": description.rate_hz,
            "channel_format": value_format,
            "source_id": description.source_id,
        }
        info, details = element("info", fields), element("desc", {**self._notes, **more})
        info.append(details)
        details.extend(description.details())
        self._chunk(xdf.STREAM_HEADER, struct.pack("<I", stream) + _xml(info))
        return stream

    def _samples(self, stream: int, count: int, first: float, last: float, data: bytes) -> None:
        self._tallies[stream].add(count, first, last)
        self._chunk(xdf.SAMPLES, struct.pack("<IBI", stream, 4, count) + data)

    def _footer(self, stream: int) -> None:
        tally = self._tallies[stream]
        fields = {
            "first_timestamp": tally.first,
            "last_timestamp": tally.last,
            "sample_count": tally.count,
        }
        self._chunk(xdf.STREAM_FOOTER, struct.pack("<I", stream) + _xml(element("info", fields)))

    def _chunk(self, tag: int, content: bytes) -> None:
        chunk = struct.pack("<BIH", 4, len(content) + 2, tag) + content
        self._hash.update(chunk)
        self._file.write(chunk)


def _xml(root: ElementTree.Element) -> bytes:
    return b'<?xml version="1.0"?>' + ElementTree.tostring(root, encoding="unicode").encode()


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
        self.last_stamp = -math.inf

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
        self.arrived, self.reaches, self.last_stamp = now, last + chunk.offset_s, last
