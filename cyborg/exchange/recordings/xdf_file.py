"""An XDF file's streams. pyxdf reads the headers and texts, and puts the stamps on one clock."""

import io
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from logging.handlers import BufferingHandler
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyxdf

from cyborg.arrays import Floats
from cyborg.exchange.recordings.clocks import clock_origins
from cyborg.exchange.recordings.timeline import local_rate_hz, timeline
from cyborg.exchange.recordings.track import (
    RecordingFile,
    Track,
    TrackGap,
    by_samples,
    from_stamp,
    slices,
)
from cyborg.record.messages.eeg import StreamDescription
from cyborg.storage.xdf import format as xdf
from cyborg.storage.xdf.reader import RawChunk, whole_chunks
from cyborg.storage.xdf.samples import VALUE_TYPES, NumericStream
from cyborg.util.errors import refusal

MOST_GB = 20
_SLOWEST_HZ = 20  # what comes more slowly, and not at its declared rate, is markers
_OTHER_CLOCK_S = 86_400
_BREAK_S, _BREAK_SAMPLES = 1.0, 500  # pyxdf fits its lines up to a step of more than both
_IDLE_WARNING = "Segments and clock-segments differ"  # as they do whenever it removes no jitter


def open_xdf(path: Path) -> RecordingFile:
    """Open any program's XDF file, without loading its samples."""
    if (size := path.stat().st_size) > MOST_GB * 1e9:
        raise refusal(f"this is over {MOST_GB} GB, more than cyborg reads of an XDF file", path)
    described: dict[int, StreamDescription] = {}
    outline, numeric, whole, damaged = _outline(path, described)
    if not whole:
        raise refusal("this is not an XDF file", path)
    streams, header, complaints = _load(outline, numeric)
    damaged |= any(complaint.levelno >= logging.ERROR for complaint in complaints)
    losses = [f"its last {size - whole:,} bytes are damaged or cut short"] if whole < size else []
    losses += ["damaged parts inside it were skipped"] if damaged else []
    remarks = [
        f"pyxdf: {e.getMessage()}" for e in complaints if _IDLE_WARNING not in e.getMessage()
    ]
    streams = [stream for stream in streams if len(stream["time_stamps"])]
    remarks += _unsynchronised(streams)
    numbered = ((stream["info"]["stream_id"], stream) for stream in streams)
    tracks = [_track(stream, described[n], numeric.get(n)) for n, stream in numbered]
    origins = clock_origins([track.times for track in tracks])
    notes = (header or {}).get("info")
    return RecordingFile(
        path,
        [_from(origin, track) for origin, track in zip(origins, tracks, strict=True)],
        ", and ".join(losses) or None,
        tuple(remarks),
        _first(notes, "data") if _first(notes, "cyborg_format") else None,
    )


def _chunks(path: Path) -> Iterator[RawChunk]:
    """After damage, go on at the next boundary, as pyxdf does."""
    begin = len(xdf.MAGIC)
    while True:
        for chunk in whole_chunks(path, begin=begin):
            yield chunk
            begin = chunk.end
        if begin == len(xdf.MAGIC):  # it is no XDF file
            return
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            if (boundary := content.find(xdf.BOUNDARY_MARK, begin)) < 0:
                return
        begin = boundary + len(xdf.BOUNDARY_MARK)


def _outline(
    path: Path, described: dict[int, StreamDescription]
) -> tuple[io.BytesIO, dict[int, NumericStream], int, bool]:
    """Return the file without its numeric samples, where those lie, how many of its bytes are
    whole chunks, and whether any of them is damaged. `described` is filled by stream."""
    outline, numeric, whole, damaged = io.BytesIO(), dict[int, NumericStream](), 0, False
    outline.write(xdf.MAGIC)
    for chunk in _chunks(path):
        damaged |= whole > 0 and chunk.end - len(chunk.head) - len(chunk.content) > whole
        whole = chunk.end
        if chunk.tag == xdf.SAMPLES and chunk.stream in numeric:
            try:
                numeric[chunk.stream].add(chunk)
            except ValueError:
                damaged = True
            continue
        outline.write(chunk.head + chunk.content)
        if chunk.tag == xdf.STREAM_HEADER:
            info = ElementTree.fromstring(chunk.content[4:].decode(errors="replace"))
            said = described[chunk.stream] = _describe(chunk.stream, info)
            if (value_format := info.findtext("channel_format", "")) in VALUE_TYPES:
                numeric[chunk.stream] = NumericStream(
                    path, value_format, len(said.labels), said.rate_hz
                )
                # A chunk of no samples, in whose place pyxdf is given the stamps of them all.
                outline.write(b"\1\10\3\0" + chunk.content[:4] + b"\1\0")
    outline.seek(0)
    return outline, numeric, whole, damaged


def _load(
    outline: io.BytesIO, numeric: dict[int, NumericStream]
) -> tuple[list[Any], Any, list[logging.LogRecord]]:
    """Return pyxdf's streams, header and complaints. Stamps are on one clock, but raw."""
    own_stamps: dict[int, list[Floats]] = {}

    def fill(values: Any, stamps: Any, header: Any, stream: int) -> tuple[Any, Any, Any]:
        if stream in numeric:
            stamps = numeric[stream].take_stamps()
            values = np.empty((len(stamps), 0))
        own_stamps.setdefault(stream, []).append(stamps)
        return values, stamps, header

    logger, complaints = logging.getLogger("pyxdf"), BufferingHandler(capacity=1 << 62)
    complaints.setLevel(logging.WARNING)
    logger.addHandler(complaints)
    try:
        streams, header = pyxdf.load_xdf(outline, on_chunk=fill, dejitter_timestamps=False)
    finally:
        logger.removeHandler(complaints)
    for stream in streams:
        parts = [part for part in own_stamps.get(stream["info"]["stream_id"], []) if len(part)]
        if parts and stream["clock_times"]:
            # Offsets say nothing of stamps from another clock than LSL's, such as Unix time.
            middle = parts[len(parts) // 2]
            apart_s = np.abs(np.array(stream["clock_times"]) - middle[len(middle) // 2]).min()
            if apart_s > _OTHER_CLOCK_S:
                stream["time_stamps"] = np.concatenate(parts)
    return streams, header, complaints.buffer


def _unsynchronised(streams: list[Any]) -> list[str]:
    hosts = {_first(stream["info"], "hostname") for stream in streams} - {None}
    expected = len(hosts) > 1 or any(stream["clock_times"] for stream in streams)
    return [
        f"{_first(stream['info'], 'name')} has no clock offsets, so its times are right only if "
        "it ran on the recorder's PC"
        for stream in streams
        if expected and not stream["clock_times"]
    ]


def _first(node: Any, *names: str) -> Any:
    """Follow pyxdf's nested lists of XML; None where the path ends early."""
    for name in names:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node


def _describe(stream: int, info: ElementTree.Element) -> StreamDescription:
    said = StreamDescription.of(info)
    uses, numbered = Counter(said.labels), enumerate(said.labels, 1)
    return replace(
        said,
        name=said.name or "recording",
        source_id=said.source_id or f"stream{stream}",
        labels=tuple(each if uses[each] == 1 else f"{each}{n}" for n, each in numbered),
        stand_in=True,
    )


def _track(stream: Any, described: StreamDescription, samples: NumericStream | None) -> Track:
    """Its times are still stamps. Counts are scaled as they are read."""
    stamps, value_format = stream.pop("time_stamps"), _first(stream["info"], "channel_format")
    read = samples.read if samples is not None else slices(np.array(stream["time_series"], object))
    if samples is not None and set(scales := described.scales) - {1}:
        described, value_format = replace(described, scales=()), "float32"

        def read(begin: int, end: int) -> np.ndarray:
            return np.asarray(samples.read(begin, end) * np.array(scales), np.float32)

    if not np.isfinite(stamps).all():
        raise ValueError(f"some stamps of {described.name} are no numbers")
    markers = Track(
        replace(described, rate_hz=0.0),
        value_format,
        stamps,
        read,
        declared_hz=described.rate_hz,
        synchronised=bool(stream["clock_times"]),
    )
    if samples is None or not _comes_at_a_rate(stamps, described):
        return markers
    smoothed_s, smoothed = _smoothed_first(stamps, described.rate_hz)
    origins = {
        "from the first stamp as pyxdf smooths it": smoothed_s,
        "from the first raw stamp": float(stamps[0]),
        "as stamps": 0.0,
    }
    found = timeline(stamps, described.rate_hz)
    times, step_s = found.times, 1 / found.rate_hz
    gaps = tuple(TrackGap(n, float(times[n] - times[n - 1] - step_s)) for n in found.starts)
    first = {"from the first sample": float(times[0])}
    # pyxdf's line takes no notice of short losses, which bend it away from the first sample.
    bent = any(gap.sample < smoothed and (gap.lost_s or 0) > 0 for gap in gaps)
    origins = first | origins if bent or abs(smoothed_s - times[0]) < step_s else origins | first
    return replace(
        markers,
        description=replace(described, rate_hz=found.rate_hz),
        times=times,
        gaps=gaps,
        countings=tuple(from_stamp(words, origin) for words, origin in origins.items()),
    )


def _comes_at_a_rate(stamps: Floats, described: StreamDescription) -> bool:
    """Marker streams may declare a rate, and amplifiers none."""
    declared_hz, rate_hz = described.rate_hz, local_rate_hz(stamps)
    if declared_hz <= 0:
        return rate_hz >= _SLOWEST_HZ and described.type.lower() == "eeg"
    if rate_hz >= _SLOWEST_HZ and (rate_hz > declared_hz / 10 or len(described.labels) > 1):
        return True
    return rate_hz > 0 and bool(np.mean(np.abs(np.diff(stamps) * declared_hz - 1) < 0.2) > 0.8)


def _smoothed_first(stamps: Floats, declared_hz: float) -> tuple[float, int]:
    """Return what pyxdf's users find as the first stamp, and from how many stamps it is fitted."""
    if declared_hz <= 0:
        return float(stamps[0]), 1
    broken = np.abs(np.diff(stamps)) > max(_BREAK_S, _BREAK_SAMPLES / declared_hz)
    own = stamps[: broken.argmax() + 1] if broken.any() else stamps
    centred = np.arange(len(own)) - (len(own) - 1) / 2
    slope = centred @ (own - own[0]) / max(centred @ centred, 0.5)
    return float(own.mean() + slope * centred[0]), len(own)


def _from(origin: float, track: Track) -> Track:
    """Return the track with its times counted from this stamp."""
    times = np.subtract(track.times, origin, out=track.times)
    if not track.is_sampled:
        return replace(track, clock_s=origin)
    rate_hz = track.declared_hz or track.description.rate_hz
    countings = (
        *(from_stamp(c.words, float(c.times(np.zeros(1))[0]) - origin) for c in track.countings),
        from_stamp("from the earliest stream's start", 0.0),
        by_samples(f"in samples at the declared {rate_hz:g} Hz, without gaps", times, rate_hz),
    )
    return replace(track, clock_s=origin, countings=countings)
