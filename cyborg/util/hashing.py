"""A file's hash, and the name that several pictures have by theirs."""

import hashlib
import time
from collections.abc import Callable, Mapping
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")
_MOST_FILES = 200_000
_TICK_S = 2.0  # of the coarsest file system


def file_hash(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def version_of(path: Path) -> tuple[int, ...]:
    """Return what changes whenever a file is saved; nothing if it cannot be found."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return ()
    return found.st_mtime_ns, found.st_size, found.st_ino


def once_per_version(read: Callable[[Path], _T]) -> Callable[[Path], _T]:
    """Remember what `read` made of each file, until that is saved again.

    A file that was saved a moment ago may be saved again within one tick of the disk's clock.
    """
    remembered = lru_cache(_MOST_FILES)(lambda path, _: read(path))

    @wraps(read)
    def reader(path: Path) -> _T:
        version = version_of(path)
        settled = version and abs(time.time() - version[0] / 1e9) > _TICK_S
        return remembered(path, version) if settled else read(path)

    return reader


def scene_key(scene: str, images: Mapping[str, str], cells: Mapping[str, str]) -> str:
    """One scene with other further pictures or words, such as a cue, is another stimulus."""
    words = (hashlib.sha256(cells[column].encode()).hexdigest()[:16] for column in sorted(cells))
    return "+".join((scene, *(images[column] for column in sorted(images)), *words))
