"""A file's hash, and the name that several pictures have by theirs."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def scene_key(scene: str, images: Mapping[str, str]) -> str:
    """One scene with other further pictures, such as another second face, is another stimulus."""
    return "+".join((scene, *(images[column] for column in sorted(images))))
