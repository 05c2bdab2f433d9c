"""The user's cache folder, and the models that were translated before and are kept there."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from cyborg.util.files.drafts import write_whole

FOLDER_VARIABLE = "CYBORG_CACHE"


def cache_folder() -> Path:
    """Return where fetched and translated models are kept."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("cyborg", appauthor=False))


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    """Return what `build` returned for this name, building it if no sound copy is kept."""
    folder = cache_folder()
    with suppress(OSError), (folder / name).open("rb") as file:
        digest, content = file.read(hashlib.sha256().digest_size), file.read()
        if digest == hashlib.sha256(content).digest():
            return content
    content = build()
    # A full or read-only disk, or on Windows another process reading the file, only costs time.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, hashlib.sha256(content).digest() + content)
    return content
