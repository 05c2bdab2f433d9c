"""Hashes by which two PCs prove that they run the same thing."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import cyborg
from cyborg.protocol.loading import dump
from cyborg.record.messages.seat import Seated
from cyborg.storage.folder import SessionFolder
from cyborg.util.hashing import file_hash

if TYPE_CHECKING:
    from cyborg.experiment.screens import Renderer


@cache
def software() -> str:
    """Return the version with a hash of the source, since two checkouts can share a version."""
    root, digest = Path(cyborg.__file__).parent, hashlib.sha256()
    for file in sorted(root.rglob("*.py"), key=lambda file: file.relative_to(root).as_posix()):
        digest.update(file.read_text(encoding="utf-8").encode())  # whatever its line ends
    return f"{version('cyborg-groups')}+{digest.hexdigest()[:8]}"


def fingerprint(folder: SessionFolder) -> str:
    """Of the protocol as it was read, and of every image's bytes."""
    images = [f"{key} {file_hash(path)}" for key, path in sorted(folder.images.items())]
    return hashlib.sha256("\n".join([dump(folder.protocol), *images]).encode()).hexdigest()[:16]


def seated(folder: SessionFolder, seat: str, renderer: "Renderer") -> Seated:
    """Return the message by which a display says what it runs and what its window found."""
    return Seated(
        seat=seat,
        software=software(),
        fingerprint=fingerprint(folder),
        refresh_hz=renderer.refresh_hz,
        screen_px=renderer.screen_px,
        scene_px=renderer.scene_px,
        scaling=renderer.scaling,
    )
