"""A stimulus set: a folder whose manifest lists each scene, its block, target and label."""

import csv
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cyborg.stimuli.images import check_image, content_hash
from cyborg.util.errors import refusal
from cyborg.util.hashing import once_per_version
from cyborg.util.tables.csv_rows import Row, column_key
from cyborg.util.tables.sheet import Sheet

MANIFEST_NAME = "manifest.csv"
PRACTICE_NAME = "practice.csv"
COLUMNS = ("image", "block", "target", "present")
ANSWER_COLUMN = "answer"  # another name for present, where the table has no column of that name
VERSION_COLUMN = "manifest_version"
VERSION = 1
MAX_SCENES = 100_000
MAX_BLOCKS = 1000  # a balanced order of them grows with the square
MAX_MANIFEST_MB = 50

_RESERVED = (*COLUMNS, VERSION_COLUMN)


@dataclass(frozen=True)
class Scene:
    """One row of a manifest. Paths are absolute; `extra` holds the further columns."""

    image: Path
    block: str
    target: Path | None
    present: bool
    image_hash: str
    target_hash: str
    """Empty without a target."""
    extra: Mapping[str, str] = field(hash=False)
    line: int | None = field(default=None, compare=False)
    labelled: bool = True
    """If not, `present` is False and means nothing."""
    images: Mapping[str, tuple[Path, str]] = field(default_factory=dict, hash=False)
    """The further pictures that were asked for, each with its content hash, by column."""

    @property
    def files(self) -> dict[str, Path]:
        """All its pictures by their content hash."""
        further = {key: path for path, key in self.images.values()}
        target = {self.target_hash: self.target} if self.target else {}
        return {self.image_hash: self.image} | further | target

    @property
    def truth(self) -> bool | None:
        return self.present if self.labelled else None


@dataclass(frozen=True)
class StimulusSet:
    """The scenes of a manifest, in its order."""

    folder: Path
    scenes: tuple[Scene, ...]
    manifest: Path | None = field(default=None, compare=False)
    practice: "StimulusSet | None" = None
    """Its own practice scenes, which practice.csv lists as the manifest does the scored ones."""

    @property
    def parts(self) -> tuple["StimulusSet", ...]:
        return (self, self.practice) if self.practice else (self,)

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
        return {scene.target_hash: scene.target for scene in self.scenes if scene.target}

    @property
    def files(self) -> dict[str, Path]:
        """Every picture by its content hash, the practice's too."""
        files = {k: path for part in self.parts for s in part.scenes for k, path in s.files.items()}
        # Further photos of a target lie beside its own file, not beside a copy.
        return files | {k: path for part in self.parts for k, path in part.targets.items()}

    def name_of(self, scene: Scene) -> str:
        """Return the scene's path as tables give it: from the set's folder, if it is inside."""
        return scene.image.as_posix().removeprefix(f"{self.folder.as_posix()}/")


@dataclass(frozen=True)
class ManifestRow:
    """A row to write, its paths relative to the manifest and with forward slashes."""

    image: str
    block: str
    target: str
    present: bool
    extra: Mapping[str, str] = field(default_factory=dict)


def manifest_path(folder: Path) -> Path:
    """Return the manifest of a set that is named by its folder or by the manifest itself."""
    return _saved_as(folder / MANIFEST_NAME) if folder.is_dir() else folder


def _saved_as(table: Path) -> Path:
    """Return a set's table, which may be a workbook of the same name."""
    book = table.with_suffix(".xlsx")
    if book.is_file() and table.is_file():
        raise refusal(f"{book.name} lies beside this, and only one can count; remove one", table)
    return book if book.is_file() else table


def write_manifest(
    folder: Path,
    entries: Sequence[ManifestRow],
    name: str = MANIFEST_NAME,
    answers: Sequence[str] | None = None,
) -> None:
    """Write a set's table of scenes. With `answers`, it has those words in a column answer."""
    extras = dict.fromkeys(column for entry in entries for column in entry.extra)
    with (folder / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*COLUMNS[:-1], ANSWER_COLUMN if answers else "present", *extras])
        for entry in entries:
            further = (entry.extra.get(column, "") for column in extras)
            label = answers[not entry.present] if answers else int(entry.present)
            writer.writerow([entry.image, entry.block, entry.target, label, *further])


def load_set(
    folder: Path,
    unlabelled: bool = False,
    image_columns: Collection[str] = (),
    practice: bool = False,
    answers: Sequence[str] | None = None,
) -> StimulusSet:
    """Read a set from its folder or manifest and check every image, or list all its faults.

    With `unlabelled`, a scene's `present` may be empty. Those of the further `image_columns` that
    it has are read as pictures. With `practice`, so are any practice scenes of its own.
    `answers` are the protocol's words, which the table may use for its labels.
    """
    manifest = manifest_path(folder)
    if not manifest.is_file():
        raise refusal(
            f"there is no stimulus set here; name a folder with a {MANIFEST_NAME}, or make one "
            "of your own pictures with `cyborg init DIR --stimuli FOLDER`",
            manifest,
        )
    known = (*_RESERVED, *map(column_key, image_columns))
    sheet = Sheet(manifest, known, max_rows=MAX_SCENES, max_mb=MAX_MANIFEST_MB)
    spelt = {column_key(name): place for place, name in enumerate(sheet.names)}
    label = "present"
    if label not in spelt and ANSWER_COLUMN in spelt:
        label = sheet.rename(spelt[ANSWER_COLUMN], ANSWER_COLUMN)
    sheet.require("image", "block", label)
    sheet.expect(label, answers)
    if len(set(sheet.column("block"))) > MAX_BLOCKS:
        message = f"the column block names over {MAX_BLOCKS:,} blocks; join some"
        raise refusal(message, manifest, sheet.header.line)
    further = {name: key for name in image_columns if (key := column_key(name)) in sheet.names}
    read = (_read_scene(sheet, row, label, unlabelled, further) for row in sheet.rows)
    scenes = tuple(filter(None, read))
    sheet.finish()
    stimuli = StimulusSet(sheet.folder, scenes, manifest)
    is_usual = manifest.with_suffix(".csv").name == MANIFEST_NAME
    if practice and is_usual and (own := _saved_as(manifest.with_name(PRACTICE_NAME))).is_file():
        return replace(stimuli, practice=load_set(own, unlabelled, image_columns, False, answers))
    return stimuli


def _read_scene(
    sheet: Sheet, row: Row, label: str, unlabelled: bool, further: Mapping[str, str]
) -> Scene | None:
    needed = ["image", "block"] if unlabelled else ["image", "block", label]
    cells = sheet.cells(row, [*needed, *further.values()])
    extra = {name: cell for name, cell in cells.items() if name not in (*_RESERVED, label)}
    version = cells.get(VERSION_COLUMN, "")
    if version not in ("", str(VERSION)):
        raise refusal(
            f"the manifest has version {version} but this program reads version {VERSION}; "
            "update cyborg",
            sheet.path,
            row.line,
        )
    image = sheet.checked(row, cells["image"], _hash)
    target, target_hash = sheet.checked(row, sheet.given(cells, "target"), _hash) or (None, "")
    images = {name: sheet.checked(row, cells[key], _hash) for name, key in further.items()}
    present = sheet.label(row, cells, label, needed=not unlabelled)
    if image is None:
        return None
    return Scene(
        image[0],
        cells["block"],
        target,
        bool(present),
        image[1],
        target_hash,
        extra,
        row.line,
        present is not None,
        {name: found for name, found in images.items() if found},
    )


@once_per_version
def _hash(image: Path) -> str:
    check_image(image)
    return content_hash(image)
