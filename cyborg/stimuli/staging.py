"""Makes a set's folder appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cyborg.errors import refusal
from cyborg.stimuli.manifest import MANIFEST_NAME


def check_vacant(folder: Path, but: Path | None = None) -> None:
    """Refuse a place that holds anything other than `but`."""
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {but}):
        raise refusal("this exists and is not an empty folder; choose a new name", folder)


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose content becomes `folder`'s if the block ends without error."""
    check_vacant(folder)
    folder = folder.resolve()
    # Staging on the destination's own disk makes the last step a rename.
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        scratch = tempfile.TemporaryDirectory(dir=nearest, prefix=".unfinished-")
    except OSError as error:
        raise refusal(
            f"cannot write here ({error.strerror}); choose another place", folder
        ) from None
    with scratch:
        stage = Path(scratch.name) / "set"
        stage.mkdir()
        yield stage
        # Long work leaves time for another command to take the name.
        check_vacant(folder, but=Path(scratch.name))
        folder.mkdir(parents=True, exist_ok=True)
        # The manifest is what makes a folder a set, so it moves last.
        for item in sorted(stage.iterdir(), key=lambda item: item.name == MANIFEST_NAME):
            item.rename(folder / item.name)
