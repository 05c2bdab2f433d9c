"""Any program's recording, as the streams that would have made it."""

import io
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cyborg.arrays import Floats
from cyborg.errors import InputError, refusal
from cyborg.messages.eeg import StreamDescription
from cyborg.storage.xdf_reader import whole_chunks

MOST_XDF_GB = 12


@dataclass(frozen=True)
class Track:
    """One stream. `read(begin, end)` returns (samples, channels); `times` start near 0."""

    description: StreamDescription
    value_format: str
    times: Floats
    read: Callable[[int, int], np.ndarray]
    kinds: tuple[str, ...] = ()
    """Each channel's type, such as eeg or eog, where the file says."""
    read_channel: Callable[[int], np.ndarray] | None = None

    def channel(self, column: int) -> np.ndarray:
        """Return all of one channel, without holding the others if they are still on the disk."""
        if self.read_channel:
            return self.read_channel(column)
        return self.read(0, len(self.times))[:, column]

    @property
    def gap_s(self) -> float:
        """The step that means lost samples. Slow amplifiers, and rare senders, stamp coarsely."""
        steps = np.diff(self.times)
        return max(0.05, 2 * float(np.quantile(steps, 0.999, method="lower")) if len(steps) else 0)


@dataclass(frozen=True)
class Recording:
    tracks: list[Track]
    loss: str | None = None
    data: str | None = None
    """Real, simulated and so on, if cyborg made the file."""


def open_recording(path: Path) -> Recording:
    if not path.exists():
        raise refusal("there is no such file", path)
    name = path.name.lower()
    try:
        recording = _open_xdf(path) if name.endswith(".xdf") else _open_with_mne(path)
    except InputError:
        raise
    except Exception as error:  # the readers raise many types for a damaged file
        raise refusal(f"this is no recording that pyxdf or MNE can read: {error}", path) from error
    if not recording.tracks:
        raise refusal("this recording holds no samples", path)
    return recording


def _slices(values: np.ndarray) -> Callable[[int, int], np.ndarray]:
    return lambda begin, end: values[begin:end]


def _open_xdf(path: Path) -> Recording:
    import pyxdf

    logging.getLogger("pyxdf").setLevel(logging.ERROR)
    if (size := path.stat().st_size) > MOST_XDF_GB * 1e9:
        message = f"this is over {MOST_XDF_GB} GB, and an XDF file has to fit the memory twice"
        raise refusal(message, path)
    whole = max((chunk.end for chunk in whole_chunks(path)), default=0)
    if not whole:
        raise refusal("this is not an XDF file", path)
    with path.open("rb") as file:
        # pyxdf fails on a file that stops inside a chunk.
        source = file if whole == size else io.BytesIO(file.read(whole))
        streams, header = pyxdf.load_xdf(source, dejitter_timestamps=False)
    streams = [stream for stream in streams if len(stream["time_stamps"])]
    begin = min((stream["time_stamps"][0] for stream in streams), default=0)
    loss = f"its last {size - whole:,} bytes are damaged or cut short" if whole < size else None
    ours = _first(header, "info", "cyborg_format")
    data = _first(header, "info", "data") if ours else None
    return Recording([_xdf_track(stream, begin) for stream in streams], loss, data)


def _first(node: Any, *names: str) -> Any:
    """Follow pyxdf's nested lists of XML; None where the path ends early."""
    for name in names:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node


def _xdf_track(stream: Any, begin: float) -> Track:
    info, values = stream["info"], np.asarray(stream["time_series"])
    channels = (_first(info, "desc", "channels") or {}).get("channel", [])
    channels = (channels + [None] * values.shape[1])[: values.shape[1]]
    description = StreamDescription(
        name=_first(info, "name") or "recording",
        source_id=_first(info, "source_id") or f"stream{info['stream_id']}",
        rate_hz=float(_first(info, "nominal_srate") or 0),
        labels=tuple(_first(c, "label") or f"Ch{n}" for n, c in enumerate(channels, start=1)),
        units=tuple(_first(channel, "unit") or "" for channel in channels),
        type=_first(info, "type") or "",
        stand_in=True,
    )
    kinds = tuple(_first(channel, "type") or "" for channel in channels)
    times = stream["time_stamps"] - begin
    return Track(description, _first(info, "channel_format"), times, _slices(values), kinds)


def _open_with_mne(path: Path) -> Recording:
    import mne

    raw = mne.io.read_raw(path, verbose="error")
    kinds = raw.get_channel_types()
    bads = set(raw.info["bads"])
    volts = [
        channel["unit"] == mne.io.constants.FIFF.FIFF_UNIT_V and kind != "stim"
        for channel, kind in zip(raw.info["chs"], kinds, strict=True)
    ]
    name = "BioSemi" if path.suffix.lower() == ".bdf" else path.stem
    description = StreamDescription(
        name=name,
        source_id=path.stem,
        rate_hz=float(raw.info["sfreq"]),
        labels=tuple(raw.ch_names),
        units=tuple("microvolts" if is_voltage else "none" for is_voltage in volts),
        stand_in=True,
    )
    scale = np.where(volts, 1e6, 1.0)

    def read(begin: int, end: int) -> np.ndarray:
        samples: np.ndarray = raw.get_data(start=begin, stop=end, verbose="error").T * scale
        return samples.astype(np.float32)

    def read_channel(column: int) -> np.ndarray:
        samples: np.ndarray = raw.get_data([column], verbose="error")[0] * scale[column]
        return samples

    marked = tuple("bad" if n in bads else k for n, k in zip(raw.ch_names, kinds, strict=True))
    tracks = [Track(description, "float32", raw.times, read, marked, cache(read_channel))]
    if len(notes := raw.annotations):
        markers = StreamDescription(
            f"{name} markers", f"{path.stem} markers", 0, ("marker",), ("",), "Markers", True
        )
        texts = np.array([[str(text)] for text in notes.description])
        tracks.append(Track(markers, "string", notes.onset - raw.first_time, _slices(texts)))
    return Recording(tracks)
