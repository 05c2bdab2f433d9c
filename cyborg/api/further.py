"""Streams that were only recorded, such as gaze or ECG, as tables on the session's clock."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.xdf import format as xdf
from cyborg.storage.xdf.reader import whole_chunks


def further_streams(recordings: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """Return them by name; streams of one name are told apart as NAME@SOURCE_ID."""
    parts: dict[tuple[str, str], list[pd.DataFrame]] = defaultdict(list)
    for path in recordings:
        for stream, table in _tables(path):
            parts[stream.name, stream.source_id].append(table)
    names = [name for name, _ in parts]
    return {
        name if names.count(name) == 1 else f"{name}@{source}": pd.concat(tables)
        for (name, source), tables in parts.items()
    }


def _tables(path: Path) -> Iterator[tuple[StreamDescription, pd.DataFrame]]:
    """Each chunk gets the clock offset that held as it was written."""
    streams: dict[int, StreamDescription] = {}
    of_text, offsets_s = set[int](), defaultdict[int, float](float)
    times, values = defaultdict(list), defaultdict(list)
    for chunk in whole_chunks(path):
        if chunk.tag == xdf.STREAM_HEADER and f"<{xdf.FURTHER}>".encode() in chunk.content:
            info = ElementTree.fromstring(chunk.content[4:])
            streams[chunk.stream] = StreamDescription.of(info)
            of_text |= {chunk.stream} if info.findtext("channel_format") == "string" else set()
        elif chunk.tag == xdf.CLOCK_OFFSET and chunk.stream in streams:
            offsets_s[chunk.stream] = struct.unpack("<Idd", chunk.content)[2]
        elif chunk.tag == xdf.SAMPLES and chunk.stream in streams:
            read = _texts if chunk.stream in of_text else _numbers
            stamps, rows = read(
                chunk.content[xdf.FIRST_STAMP - 1 :], len(streams[chunk.stream].labels)
            )
            times[chunk.stream].append(stamps + offsets_s[chunk.stream])
            values[chunk.stream].append(rows)
    for number, stamps_of in times.items():
        index = pd.Index(np.concatenate(stamps_of), name="time_s")
        yield (
            streams[number],
            pd.DataFrame(np.vstack(values[number]), index, streams[number].labels),
        )


def _numbers(content: bytes, channels: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.frombuffer(content, xdf.sample_type(channels, 8))
    return rows["stamp"], rows["values"].reshape(len(rows), channels)


def _texts(content: bytes, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """A chunk of text has one sample."""
    place, row = struct.calcsize("<Bd"), []
    for _ in range(channels):
        _, size = struct.unpack_from("<BI", content, place)
        place += struct.calcsize("<BI") + size
        row.append(content[place - size : place].decode(errors="replace"))
    return np.frombuffer(content, "<f8", 1, 1), np.array([row], object)
