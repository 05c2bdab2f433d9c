"""A result's folder, in which only an earlier result's own, unchanged files are ever replaced."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cyborg.storage.folder import INFO_FILE
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import write_whole

INDEX = "analysis.json"
_ALWAYS = ("report.html", "groups.csv")


class _Index(BaseModel):
    version: Literal[1, 2, 3] = 3
    data: str = ""
    settings: dict[str, object] = {}
    files: dict[str, list[str]] = {}
    """Each file's SHA-256. While it is being replaced, it has two."""


class ResultFolder:
    """A place that will not do is refused at once, before the work."""

    def __init__(self, path: Path) -> None:
        self.path, self._earlier = path, _Index()
        if path.exists() and not path.is_dir():
            raise refusal("this is a file; name a folder with --out", path)
        if (path / INFO_FILE).exists():
            raise refusal("this is a session, with a report of its own; choose another --out", path)
        if (path / INDEX).exists():
            try:
                self._earlier = _Index.model_validate_json((path / INDEX).read_bytes())
            except ValidationError:
                self._earlier = _Index()
            if not self._earlier.files:
                raise refusal("this is no earlier result; choose another --out", path / INDEX)
        self._refuse_foreign([*_ALWAYS, *self._leftovers()])

    def write(self, files: Mapping[str, bytes], data: str, settings: dict[str, object]) -> None:
        self._refuse_foreign([*files, *self._leftovers()])
        digests = {name: [_digest(content)] for name, content in files.items()}
        index, old = _Index(data=data, settings=settings, files=digests), self._earlier.files
        # If this is cut short, the next run still knows every file for its own.
        both = {name: old.get(name, []) + digests.get(name, []) for name in old | digests}
        self.path.mkdir(parents=True, exist_ok=True)
        self._write_index(index.model_copy(update={"files": both}))
        for name in self._leftovers():
            if name not in files:
                (self.path / name).unlink()
        for name, content in files.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            write_whole(self.path / name, content)
        self._write_index(index)

    def _leftovers(self) -> list[str]:
        """They are found on the disk, so that a name in the index never becomes a path."""
        found = [*self.path.glob("figures/*.svg"), *self.path.glob("tables/*.csv")]
        names = (file.relative_to(self.path).as_posix() for file in found)
        return [name for name in names if name in self._earlier.files]

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        for name in names:
            if (file := self.path / name).exists():
                # Opening for writing finds a file that is read-only, or held by Excel.
                with file.open("r+b") as opened:
                    known = _digest(opened.read()) in self._earlier.files.get(name, ())
                if not known:
                    what = "was edited" if name in self._earlier.files else "is no earlier result"
                    raise refusal(f"this exists and {what}; move it, or choose another --out", file)

    def _write_index(self, index: _Index) -> None:
        write_whole(self.path / INDEX, index.model_dump_json(indent=1).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
