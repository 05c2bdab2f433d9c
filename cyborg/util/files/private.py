"""Files that only their owner can read, and putting files on the disk."""

import os
import sys
from pathlib import Path
from typing import IO


def private(path: Path, mode: str) -> IO[bytes]:
    """Open a file in a binary mode. If it is new, nobody else can read it."""
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def sync(file: IO[bytes]) -> None:
    """Put all that has been written to a file on the disk."""
    file.flush()
    os.fsync(file.fileno())


def sync_names(folder: Path) -> None:
    """A new file's name is part of its folder, which Windows writes through by itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def secure(folder: Path) -> None:
    """Keep all that is in a folder from other users, and put it on the disk."""
    if sys.platform == "win32":
        from cyborg.util.files.access_list import restrict

        restrict(folder)
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o700 if path.is_dir() else 0o600)
        if path.is_dir():
            sync_names(path)
        else:
            with path.open("r+b") as file:
                sync(file)
