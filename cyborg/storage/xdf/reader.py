"""Reads cyborg's own XDF files chunk by chunk: pyxdf holds a whole file, and checks no sums."""

import hashlib
import struct
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.storage.xdf import format as xdf
from cyborg.util.errors import refusal

_TEXT_START = struct.calcsize("<IBIBdBI")
_ROWS_START = struct.calcsize("<IBI")


@dataclass(frozen=True)
class RawChunk:
    """One chunk's bytes, and the place in the file at which it ends."""

    tag: int
    head: bytes
    content: bytes
    end: int

    @property
    def stream(self) -> int:
        return int.from_bytes(self.content[:4], "little")


def whole_chunks(
    path: Path, unwanted: Container[int] = (), begin: int = len(xdf.MAGIC)
) -> Iterator[RawChunk]:
    """Yield any XDF file's chunks, up to the first that is cut short or makes no sense.

    The samples of `unwanted` streams are not even read. The caller may add to those on the way.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(len(xdf.MAGIC)) != xdf.MAGIC:
            return
        end = file.seek(begin)
        while (width := file.read(1)) in (b"\1", b"\4", b"\10"):
            head = width + file.read(width[0] + 2)
            length = int.from_bytes(head[1:-2], "little")
            end += 1 + width[0] + length
            if length < 2 or end > size:
                return
            tag = int.from_bytes(head[-2:], "little")
            skippable = unwanted and tag == xdf.SAMPLES and length >= 6
            stream = file.read(4) if skippable else b""
            if stream and int.from_bytes(stream, "little") in unwanted:
                file.seek(end)
            else:
                yield RawChunk(tag, head, stream + file.read(length - 2 - len(stream)), end)


def checked_chunks(path: Path) -> Iterator[tuple[RawChunk, Any, bool | None]]:
    """Yield each chunk, the running SHA-256 of the file up to its end, and whether it is a
    checksum that holds; None for any other chunk."""
    digest = hashlib.sha256(xdf.MAGIC)
    for chunk in whole_chunks(path):
        is_checksum = chunk.tag == xdf.SAMPLES and chunk.stream == xdf.CHECKSUM_STREAM
        holds = digest.hexdigest().encode() in chunk.content if is_checksum else None
        digest.update(chunk.head)
        digest.update(chunk.content)
        yield chunk, digest, holds


def check_integrity(path: Path) -> xdf.Integrity:
    """Read a whole recording, and test each of its checksums."""
    altered = unfinished = None
    verified = read = 0
    sealed = finished = False
    for chunk, _, holds in checked_chunks(path):
        finished = sealed and chunk.tag == xdf.STREAM_FOOTER
        sealed, read = holds is not None and xdf.LAST_CHECKSUM in chunk.content, chunk.end
        if holds:
            verified = chunk.end
        elif holds is False and altered is None:
            altered = (
                f"its checksum fails between bytes {verified:,} and {chunk.end:,}: "
                "it was altered or damaged after it was recorded"
            )
    size = path.stat().st_size
    if not finished or read < size:
        unfinished = (
            f"it is incomplete: {read:,} of its {size:,} bytes are whole chunks, {verified:,} are "
            "under a checksum, and whatever was recorded after them is lost"
        )
    return xdf.Integrity(altered, unfinished)


def read_texts(path: Path) -> Iterator[bytes]:
    """Yield cyborg's own messages, in the order written."""
    others = {xdf.CHECKSUM_STREAM}
    for chunk in whole_chunks(path, others):
        if chunk.tag == xdf.STREAM_HEADER and not holds_messages(chunk):
            others.add(chunk.stream)
        elif chunk.tag == xdf.SAMPLES:
            yield text_of(chunk)


def holds_messages(header: RawChunk) -> bool:
    """Return whether a stream's header is that of cyborg's own messages."""
    other = any(f"<{mark}>".encode() in header.content for mark in (xdf.FURTHER, xdf.PLAIN))
    return b">string</channel_format>" in header.content and not other


def text_of(chunk: RawChunk) -> bytes:
    """Return the message in a chunk of such a stream."""
    return chunk.content[_TEXT_START:]


def read_eeg_description(path: Path) -> StreamDescription | None:
    """Return the description of a recording's EEG, or None if it has none."""
    return next((each for each, _ in eeg_parts(path) if isinstance(each, StreamDescription)), None)


def read_eeg(path: Path, source: str, batch_s: float = 0.0) -> Iterator[Chunk]:
    """Yield the EEG as it was recorded, with short chunks joined up to `batch_s`."""
    batch: list[np.ndarray] = []
    most = count = 0
    offset_s = 0.0

    def flush() -> Iterator[Chunk]:
        if batch:
            values = np.concatenate([rows["values"] for rows in batch])
            stamps = np.concatenate([rows["stamp"] for rows in batch])
            batch.clear()
            yield Chunk(source, values, stamps, offset_s)

    for part, _ in eeg_parts(path):
        if isinstance(part, StreamDescription):
            most = round(batch_s * part.rate_hz)
        elif isinstance(part, float):
            yield from flush()
            offset_s = part
        else:
            if count + len(part) > most:
                yield from flush()
            count = len(part) + (count if batch else 0)
            batch.append(part)
    yield from flush()


def eeg_parts(path: Path) -> Iterator[tuple[StreamDescription | float | np.ndarray, RawChunk]]:
    """Yield the EEG stream's description, then its clock offsets and rows of samples, each with
    its chunk."""
    stream, layout = None, xdf.sample_type(1)
    for chunk in whole_chunks(path):
        try:
            if chunk.tag == xdf.STREAM_HEADER and xdf.EEG_FORMAT in chunk.content:
                description = _describe(ElementTree.fromstring(chunk.content[4:]))
                stream, layout = chunk.stream, xdf.sample_type(len(description.labels))
                yield description, chunk
            elif chunk.tag == xdf.CLOCK_OFFSET and chunk.stream == stream:
                yield float(struct.unpack("<Idd", chunk.content)[2]), chunk
            elif chunk.tag == xdf.SAMPLES and chunk.stream == stream:
                yield np.frombuffer(chunk.content, layout, offset=_ROWS_START), chunk
        except (ValueError, LookupError, struct.error, ElementTree.ParseError) as error:
            raise refusal(f"the EEG is damaged before byte {chunk.end:,}", path) from error


def _describe(info: ElementTree.Element) -> StreamDescription:
    described = StreamDescription.of(info)
    if not 0 < described.rate_hz < 1e9:
        raise ValueError(described.rate_hz)
    return described
