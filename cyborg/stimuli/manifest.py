"""A stimulus set: a folder whose manifest lists each scene, its block, target and label."""

import csv
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from cyborg.errors import Fault, InputError, refusal
from cyborg.stimuli.images import check_image, content_hash
from cyborg.stimuli.table import Row, read_table

MANIFEST_NAME = "manifest.csv"
COLUMNS = ("image", "block", "target", "present")
VERSION_COLUMN = "manifest_version"
VERSION = 1
MAX_SCENES = 100_000
MAX_MANIFEST_MB = 50

_RESERVED = (*COLUMNS, VERSION_COLUMN)
_PRESENT = {
    "yes": True,
    "true": True,
    "present": True,
    "no": False,
    "false": False,
    "absent": False,
}


@dataclass(frozen=True)
class Scene:
    """One row of a manifest. Paths are absolute; `extra` holds the further columns."""

    image: Path
    block: str
    target: Path
    present: bool
    image_hash: str
    target_hash: str
    extra: Mapping[str, str] = field(hash=False)


@dataclass(frozen=True)
class StimulusSet:
    """The scenes of a manifest, in its order."""

    folder: Path
    scenes: tuple[Scene, ...]

    @property
    def blocks(self) -> dict[str, tuple[Scene, ...]]:
        """The scenes of each block, in the manifest's order."""
        blocks: dict[str, list[Scene]] = {}
        for scene in self.scenes:
            blocks.setdefault(scene.block, []).append(scene)
        return {name: tuple(scenes) for name, scenes in blocks.items()}

    @property
    def targets(self) -> dict[str, Path]:
        """Each target photo by its content hash."""
        return {scene.target_hash: scene.target for scene in self.scenes}

    @property
    def files(self) -> dict[str, Path]:
        """Each scene and target photo by its content hash."""
        return {scene.image_hash: scene.image for scene in self.scenes} | self.targets

    def name_of(self, scene: Scene) -> str:
        """Return the scene's path as tables give it: from the set's folder, if it is inside."""
        inside = scene.image.is_relative_to(self.folder)
        return (scene.image.relative_to(self.folder) if inside else scene.image).as_posix()


@dataclass(frozen=True)
class Entry:
    """A row to write, its paths relative to the manifest and with forward slashes."""

    image: str
    block: str
    target: str
    present: bool
    extra: Mapping[str, str] = field(default_factory=dict)


def manifest_path(folder: Path) -> Path:
    """Return the manifest of a set that is named by its folder or by the manifest itself."""
    return folder / MANIFEST_NAME if folder.is_dir() else folder


def write_manifest(folder: Path, entries: Sequence[Entry]) -> None:
    extras = dict.fromkeys(name for entry in entries for name in entry.extra)
    with (folder / MANIFEST_NAME).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*COLUMNS, *extras])
        for entry in entries:
            further = (entry.extra.get(name, "") for name in extras)
            writer.writerow([entry.image, entry.block, entry.target, int(entry.present), *further])


def load_set(folder: Path) -> StimulusSet:
    """Read a set from its folder or manifest and check every image, or list all its faults."""
    manifest = manifest_path(folder)
    header, rows = _read_rows(manifest)
    names = [cell.lower() if cell.lower() in _RESERVED else cell for cell in header.cells]
    reader = _SceneReader(manifest, names)
    reader.faults += [
        Fault(message, manifest, header.line) for message in _header_faults(names, rows)
    ]
    scenes = tuple(scene for row in rows if (scene := reader.read(row)))
    if reader.faults:
        raise InputError(*reader.faults)
    return StimulusSet(reader.folder, scenes)


def _read_rows(manifest: Path) -> tuple[Row, list[Row]]:
    if not manifest.is_file():
        raise refusal(
            f"there is no stimulus set here; name a folder with a {MANIFEST_NAME}, or make one "
            "with `cyborg stimuli import` or `cyborg stimuli draw`",
            manifest,
        )
    if manifest.stat().st_size > MAX_MANIFEST_MB * 1e6:
        raise refusal(f"the manifest is over {MAX_MANIFEST_MB} MB; split the set", manifest)
    header, rows = read_table(manifest, COLUMNS)
    if len(rows) > MAX_SCENES:
        raise refusal(
            f"the set has over {MAX_SCENES:,} scenes; split it", manifest, rows[MAX_SCENES].line
        )
    return header, rows


def _header_faults(names: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    for name in COLUMNS:
        if name not in names:
            yield f"the column {name} is missing; a manifest needs {','.join(COLUMNS)}"
    for name, count in Counter(name.lower() for name in names if name).items():
        if count > 1:
            yield f"the column {name} stands {count} times; give each column its own name"
    for index, name in enumerate(names):
        if not name and any(any(row.cells[index : index + 1]) for row in rows):
            yield f"column {index + 1} has values but no name; name it or delete it"
    if not rows:
        yield "the set has no scenes; add a row for each below the header"


class _SceneReader:
    """Turns rows into scenes and collects their faults. Each file is opened for one row only."""

    def __init__(self, manifest: Path, names: Sequence[str]) -> None:
        self.folder = manifest.parent.resolve()
        self.faults: list[Fault] = []
        self._manifest = manifest
        self._names = names
        self._hashes: dict[Path, str | None] = {}
        self._first_targets: dict[str, tuple[str, str, int]] = {}

    def read(self, row: Row) -> Scene | None:
        if any(row.cells[len(self._names) :]):
            self._fault(
                row,
                f"this row has more values than the header's {len(self._names)} names; "
                "name the column, or put a value that holds the separator in quotes",
            )
        cells = dict(zip_longest(self._names, row.cells, fillvalue=""))
        if (version := cells.get(VERSION_COLUMN)) and version != str(VERSION):
            raise refusal(
                f"the manifest has version {version} but this program reads version {VERSION}; "
                "update cyborg",
                self._manifest,
                row.line,
            )
        for name in COLUMNS:
            if cells.get(name) == "":
                self._fault(row, f"{name} is empty; fill it in or delete the row")
        image, target = (self._file(row, cells.get(name)) for name in ("image", "target"))
        present = self._present(row, cells.get("present"))
        block = cells.get("block")
        if block and target:
            self._check_target(row, block, cells["target"], target[1])
        if not (image and target and block) or present is None:
            return None
        extra = {name: cell for name, cell in cells.items() if name and name not in _RESERVED}
        return Scene(image[0], block, target[0], present, image[1], target[1], extra)

    def _file(self, row: Row, cell: str | None) -> tuple[Path, str] | None:
        """Return the path and content hash of a readable image."""
        if not cell:
            return None
        path = Path(os.path.normpath(self.folder / cell.replace("\\", "/")))
        if path not in self._hashes:
            self._hashes[path] = None
            try:
                check_image(path)
                self._hashes[path] = content_hash(path)
            except InputError as error:
                self._fault(row, f"{cell}: {error.faults[0].message}")
        digest = self._hashes[path]
        return (path, digest) if digest else None

    def _present(self, row: Row, cell: str | None) -> bool | None:
        if not cell:
            return None
        try:
            present = {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
        except ValueError:
            present = _PRESENT.get(cell.lower())
        if present is None:
            self._fault(
                row, f"present is {cell!r}; write 1/0, yes/no, true/false or present/absent"
            )
        return present

    def _check_target(self, row: Row, block: str, cell: str, digest: str) -> None:
        first, first_digest, line = self._first_targets.setdefault(block, (cell, digest, row.line))
        if digest != first_digest:
            self._fault(
                row,
                f"block {block} has the target {cell} here but {first} on line {line}; "
                "give each target its own block",
            )

    def _fault(self, row: Row, message: str) -> None:
        self.faults.append(Fault(message, self._manifest, row.line))
