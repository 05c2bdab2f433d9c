"""Writes a file or a folder as a draft, which takes its place only once it is whole."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cyborg.util.errors import refusal
from cyborg.util.files.private import private, sync, sync_names

_TRIES, _RETRY_S = 20, 0.05


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, over any file of the new name.

    Windows refuses while either is open, as it is for a moment in a virus scanner or another role.
    """
    for _ in range(_TRIES):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_RETRY_S)
    source.replace(target)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a name to write to. Even after a power cut, `path` is the old file or the new one."""
    draft = path.with_name(f"{path.name}.unfinished")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        with draft.open("r+b") as file:
            sync(file)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_names(path.parent)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with draft_of(path) as draft, private(draft, "wb") as file:
        file.write(content)


def spare(path: Path) -> Path:
    """Return the name for a file whose own is taken by one that must not be replaced."""
    return path.with_stem(f"{path.stem}-newer")


def write_beside(path: Path, content: bytes) -> Path:
    """Replace a file. If another program holds it, as Excel does, write one beside it instead."""
    try:
        write_whole(path, content)
    except PermissionError:
        write_whole(spare(path), content)
        return spare(path)
    with suppress(PermissionError):
        spare(path).unlink(missing_ok=True)
    return path


@contextmanager
def scratch_near(path: Path) -> Iterator[Path]:
    """Yield a private folder on the disk that `path` is or will be on, so that a move is quick."""
    nearest = next(place for place in (path.resolve(), *path.resolve().parents) if place.is_dir())
    try:
        scratch = tempfile.TemporaryDirectory(dir=nearest, prefix=".unfinished-")
    except OSError as error:
        raise refusal(f"cannot write here ({error.strerror}); choose another place", path) from None
    with scratch:
        yield Path(scratch.name)


def check_vacant(folder: Path, but: Path | None = None) -> None:
    """Refuse a place that holds anything other than `but`."""
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {but}):
        raise refusal("this exists and is not an empty folder; choose a new name", folder)


@contextmanager
def staged_folder(folder: Path, last: str) -> Iterator[Path]:
    """Yield a draft of a new folder. The file `last`, which makes it what it is, moves in last."""
    check_vacant(folder)
    with scratch_near(folder) as stage:
        yield stage
        # Long work leaves time for another command to take the name.
        check_vacant(folder.resolve(), but=stage)
        folder.mkdir(parents=True, exist_ok=True)
        for item in sorted(stage.iterdir(), key=lambda item: item.name == last):
            move(item, folder / item.name)


@contextmanager
def result_file(out: Path, is_earlier_result: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield a draft of a command's result. A place that will not do is refused before the work."""
    try:
        if out.exists():
            # Opening for writing finds a file that is read-only, or held by Excel.
            out.open("r+b").close()
            if out.stat().st_size and not is_earlier_result(out):
                raise refusal("this exists and is no earlier result; choose another --out", out)
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise refusal(f"cannot write here ({error.strerror}); choose another --out", out) from None
    with scratch_near(out) as scratch:
        yield (draft := scratch / out.name)
        try:
            move(draft, out)
        except PermissionError:
            kept = spare(out)
            while kept.exists():
                kept = spare(kept)
            move(draft, kept)
            raise refusal(f"another program holds this, so the result is in {kept}", out) from None


def starts_with(header: str) -> Callable[[Path], bool]:
    """Return a test of whether a file begins with this header."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(header)) == header.encode()

    return test
