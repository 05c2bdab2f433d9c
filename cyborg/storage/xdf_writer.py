"""Appends to an XDF file. No maintained library writes the format."""

import hashlib
import json
import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cyborg.arrays import Floats, Samples
from cyborg.messages.eeg import StreamDescription
from cyborg.storage import xdf_format as xdf


@dataclass
class _Tally:
    count: int = 0
    first: float = 0.0
    last: float = 0.0


class XdfWriter:
    """Never opens an existing file. `notes` go into the header of the file and of each stream."""

    def __init__(self, path: Path, notes: Mapping[str, str], now: float) -> None:
        self._file = path.open("xb")
        self._notes = {"cyborg_format": str(xdf.VERSION), **notes}
        self._hash = hashlib.sha256(xdf.MAGIC)
        self._file.write(xdf.MAGIC)
        self._tallies: dict[int, _Tally] = {}
        self._chunk(xdf.FILE_HEADER, _xml(_element("info", {"version": "1.0", **self._notes})))
        self.add_text_stream("checksums", "Checksums", now)

    def add_text_stream(self, name: str, kind: str, now: float) -> int:
        stream = self._add(StreamDescription(name, name, 0, (name,), ("",), kind), "string")
        self.write_offset(stream, now, 0.0)
        return stream

    def add_eeg_stream(self, description: StreamDescription) -> int:
        return self._add(description, "float32")

    def write_samples(self, stream: int, samples: Samples, stamps: Floats) -> None:
        rows = np.empty(len(stamps), xdf.sample_type(samples.shape[1]))
        rows["stamp_bytes"], rows["stamp"], rows["values"] = xdf.STAMP_BYTES, stamps, samples
        self._samples(stream, len(stamps), float(stamps[0]), float(stamps[-1]), rows.tobytes())

    def write_text(self, stream: int, text: str, stamp: float) -> None:
        encoded = text.encode()
        sample = struct.pack("<BdBI", xdf.STAMP_BYTES, stamp, 4, len(encoded)) + encoded
        self._samples(stream, 1, stamp, stamp, sample)

    def write_offset(self, stream: int, stamp: float, offset_s: float) -> None:
        self._chunk(xdf.CLOCK_OFFSET, struct.pack("<Idd", stream, stamp, offset_s))

    def seal(self, now: float, last: bool = False) -> None:
        """Put a checksum on all that has been written."""
        self._chunk(xdf.BOUNDARY, xdf.BOUNDARY_MARK)
        checksum = json.dumps({"sha256": self._hash.hexdigest(), "last": last})
        self.write_text(xdf.CHECKSUM_STREAM, checksum, now)

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self, now: float) -> None:
        for stream in self._tallies.keys() - {xdf.CHECKSUM_STREAM}:
            self._footer(stream)
        self.seal(now, last=True)
        self._footer(xdf.CHECKSUM_STREAM)
        self.sync()
        self._file.close()

    def _add(self, description: StreamDescription, value_format: str) -> int:
        stream = len(self._tallies) + 1
        self._tallies[stream] = _Tally()
        fields = {
            "name": description.name,
            "type": description.type,
            "channel_count": len(description.labels),
            "nominal_srate": description.rate_hz,
            "channel_format": value_format,
            "source_id": description.source_id,
        }
        info, details = _element("info", fields), _element("desc", self._notes)
        info.append(details)
        channels = ElementTree.SubElement(details, "channels")
        for label, unit in zip(description.labels, description.units, strict=True):
            channels.append(_element("channel", {"label": label, "unit": unit}))
        self._chunk(xdf.STREAM_HEADER, struct.pack("<I", stream) + _xml(info))
        return stream

    def _samples(self, stream: int, count: int, first: float, last: float, data: bytes) -> None:
        tally = self._tallies[stream]
        tally.first = tally.first if tally.count else first
        tally.count, tally.last = tally.count + count, last
        self._chunk(xdf.SAMPLES, struct.pack("<IBI", stream, 4, count) + data)

    def _footer(self, stream: int) -> None:
        tally = self._tallies[stream]
        fields = {
            "first_timestamp": tally.first,
            "last_timestamp": tally.last,
            "sample_count": tally.count,
        }
        self._chunk(xdf.STREAM_FOOTER, struct.pack("<I", stream) + _xml(_element("info", fields)))

    def _chunk(self, tag: int, content: bytes) -> None:
        chunk = struct.pack("<BIH", 4, len(content) + 2, tag) + content
        self._hash.update(chunk)
        self._file.write(chunk)


def _element(name: str, fields: Mapping[str, object]) -> ElementTree.Element:
    element = ElementTree.Element(name)
    for key, value in fields.items():
        ElementTree.SubElement(element, key).text = str(value)
    return element


def _xml(element: ElementTree.Element) -> bytes:
    return b'<?xml version="1.0"?>' + ElementTree.tostring(element, encoding="unicode").encode()
