"""A numeric XDF stream's samples, read from the file as they are asked for.

pyxdf would hold them all, and takes them one by one in Python.
"""

from array import array
from bisect import bisect_right
from pathlib import Path

import numpy as np

from cyborg.arrays import Floats
from cyborg.storage.xdf.reader import RawChunk

VALUE_TYPES = {
    "float32": "<f4",
    "double64": "<f8",
    "int8": "i1",
    "int16": "<i2",
    "int32": "<i4",
    "int64": "<i8",
}
_STAMP = np.dtype("<f8")
_STAMPED = 1 + _STAMP.itemsize  # a byte says whether a stamp follows


class NumericStream:
    """Knows where each chunk of one stream lies in its file, and reads any span of samples."""

    def __init__(self, path: Path, value_format: str, channels: int, rate_hz: float) -> None:
        self._path = path.resolve()
        self._row = np.dtype((VALUE_TYPES[value_format], (channels,)))
        self._step_s = 1 / rate_hz if rate_hz > 0 else 0.0
        self._firsts, self._places, self._sizes = array("q", [0]), array("q"), array("q")
        self._stamps = array("d")

    def __len__(self) -> int:
        return self._firsts[-1]

    def add(self, chunk: RawChunk) -> None:
        """Note a chunk's stamps and where its samples lie. Raise a ValueError for damage."""
        width = int.from_bytes(chunk.content[4:5], "little")
        count = int.from_bytes(chunk.content[5 : 5 + width], "little")
        content = memoryview(chunk.content)[5 + width :]
        if not count:
            return
        if self._all_stamped(content, count):
            stride = len(content) // count
            self._stamps.frombytes(np.ndarray(count, _STAMP, content, 1, (stride,)).tobytes())
        else:
            self._stamps.frombytes(self._deduced(content, count).tobytes())
        self._firsts.append(len(self._stamps))
        self._places.append(chunk.end - len(content))
        self._sizes.append(len(content))

    def take_stamps(self) -> Floats:
        stamps, self._stamps = np.frombuffer(self._stamps), array("d")
        return stamps

    def read(self, begin: int, end: int) -> np.ndarray:
        """Return (samples, channels), as many of these as there are."""
        out = np.empty(max(0, min(end, self._firsts[-1]) - begin), self._row)
        index, done = bisect_right(self._firsts, begin) - 1, 0
        with self._path.open("rb") as file:
            while done < len(out):
                first, after = self._firsts[index : index + 2]
                file.seek(self._places[index])
                content = memoryview(file.read(self._sizes[index]))
                values = self._values(content, after - first)[begin + done - first :]
                out[done : done + len(values)] = values[: len(out) - done]
                index, done = index + 1, done + len(values)
        return out

    def _all_stamped(self, content: memoryview, count: int) -> bool:
        stride = _STAMPED + self._row.itemsize
        return len(content) == count * stride and 0 not in content[::stride].tobytes()

    def _values(self, content: memoryview, count: int) -> np.ndarray:
        if self._all_stamped(content, count):
            return np.ndarray(count, self._row, content, _STAMPED, (len(content) // count,))
        return _at(content, self._row, self._value_places(content, count))

    def _value_places(self, content: memoryview, count: int) -> np.ndarray:
        places, place, size = array("q"), 0, self._row.itemsize
        while place < len(content):
            place += _STAMPED if content[place] else 1
            places.append(place)
            place += size
        if (place, len(places)) != (len(content), count):
            raise ValueError("the chunk's samples do not fill it")
        return np.frombuffer(places, np.int64)

    def _deduced(self, content: memoryview, count: int) -> Floats:
        """A sample without a stamp is one period after the one before."""
        places = self._value_places(content, count)
        stamped = np.diff(places, prepend=-self._row.itemsize) > 1 + self._row.itemsize
        known = np.append(self._stamps[-1:] or 0.0, _at(content, _STAMP, places[stamped] - 8))
        since = np.arange(count) - np.append(-1, np.flatnonzero(stamped))[stamped.cumsum()]
        stamps: Floats = known[stamped.cumsum()] + since * self._step_s
        return stamps


def _at(content: memoryview, kind: np.dtype, places: np.ndarray) -> np.ndarray:
    """Return the value that begins at each of these bytes."""
    starts = max(0, len(content) - kind.itemsize + 1)
    every = np.ndarray(starts, f"V{kind.itemsize}", content, 0, (1,))
    return np.frombuffer(every[places], kind)
