"""A file's hash, and the name that several pictures have by theirs."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def file_hash(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def scene_key(scene: str, images: Mapping[str, str], cells: Mapping[str, str]) -> str:
    """One scene with other further pictures or words, such as a cue, is another stimulus."""
    words = (hashlib.sha256(cells[column].encode()).hexdigest()[:16] for column in sorted(cells))
    return "+".join((scene, *(images[column] for column in sorted(images)), *words))
