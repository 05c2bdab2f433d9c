"""Finds a lab's pictures and their answers: by a table, or by a subfolder for each answer."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cyborg.stimuli.manifest import MAX_MANIFEST_MB, MAX_SCENES, VERSION_COLUMN, manifest_path
from cyborg.util.errors import refusal
from cyborg.util.tables import workbook
from cyborg.util.tables.codes import code, meanings
from cyborg.util.tables.csv_rows import Row, column_key, composed
from cyborg.util.tables.sheet import Sheet
from cyborg.util.words import counted, first_few

ROLES = ("image", "answer", "block", "target")
_USUAL_NAMES = {
    "image": ("image", "picture", "file", "filename", "file_name", "stimulus", "photo"),
    "answer": ("answer", "present", "correct_answer", "corrans", "label", "category", "class"),
}
_PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".pgm", ".ppm")
_UNREADABLE = (".heic", ".heif", ".avif", ".svg", ".psd", ".dng", ".cr2", ".nef")
_TABLES = (".csv", ".tsv", *workbook.SUFFIXES, *workbook.OTHER_SUFFIXES)
_MOST_FILES = 2 * MAX_SCENES


@dataclass(frozen=True)
class OwnScene:
    """One picture with its answer. `further` holds the table's other cells, or their pictures."""

    image: Path
    first: bool
    """Whether the first of the two answers is right."""
    block: str = ""
    target: Path | None = None
    further: Mapping[str, str | Path] = field(default_factory=dict)


@dataclass(frozen=True)
class OwnPictures:
    """What was found. `answers` is None where they are present and absent."""

    folder: Path
    scenes: list[OwnScene]
    answers: tuple[str, str] | None
    remarks: list[str]


def answers_of_set(source: Path) -> list[str] | None:
    """Return None unless this is a stimulus set already; else its two labels, if it has two."""
    if not (manifest := manifest_path(source)).is_file():
        return None
    sheet = Sheet(manifest, (*ROLES, "present"), max_rows=MAX_SCENES, max_mb=MAX_MANIFEST_MB)
    label = "present" if "present" in sheet.names else "answer"
    if not {"image", "block", label} <= set(sheet.names):
        return None
    return words if len(words := _words(sheet, label)) == 2 else []


def _words(sheet: Sheet, column: str) -> list[str]:
    """Return a column's different values, each as it is first spelt."""
    return sorted({code(cell): cell for cell in reversed(sheet.texts(column)) if cell}.values())


def find_pictures(source: Path, columns: Mapping[str, str]) -> OwnPictures:
    """`source` is a folder or a table. `columns` names the table's, by role."""
    if not source.exists():
        raise refusal("there is no such folder or table", source)
    source = source.resolve()
    folder = source if source.is_dir() else source.parent
    files = list(_files_in(folder))
    pictures = [file for file in files if file.suffix.lower() in _PICTURES]
    if unreadable := [file.name for file in files if file.suffix.lower() in _UNREADABLE]:
        remedy = "save them as JPEG or PNG, and move these out of the folder"
        raise refusal(f"{first_few(unreadable, 3)} cannot be shown; {remedy}", folder)
    if not pictures:
        raise refusal("there are no pictures in this folder; name the one that has them", folder)
    tables = [source] if source.is_file() else _tables_of(folder, pictures)
    if tables[1:]:
        found = first_few([table.name for table in tables], 5)
        raise refusal(f"there are several tables ({found}); name one, not the folder", folder)
    if tables:
        return _Table(tables[0], folder, pictures).read(columns)
    if columns:
        raise refusal("there is no table here; drop --column, or name the table", folder)
    return _by_subfolder(folder, pictures)


def _is_hidden(name: str) -> bool:
    """Such as macOS's ._a.jpg, and the ~$a.xlsx of a workbook that is open."""
    return name.startswith((".", "~$", "__MACOSX"))


def _files_in(folder: Path) -> Iterator[Path]:
    seen = 0
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(name for name in inner if not _is_hidden(name))
        if (seen := seen + len(names) + 1) > _MOST_FILES:
            raise refusal(f"this holds over {_MOST_FILES:,} files; name the pictures' own", folder)
        yield from (Path(parent, name) for name in sorted(names) if not _is_hidden(name))


def _tables_of(folder: Path, pictures: Sequence[Path]) -> list[Path]:
    """Return the tables in the folder; or else, unless subfolders tell, those beside it."""

    def tables_in(place: Path) -> list[Path]:
        shown = (file for file in sorted(place.iterdir()) if not _is_hidden(file.name))
        return [file for file in shown if file.suffix.lower() in _TABLES]

    sorted_already = len(_subfolders(folder, pictures)) == 2
    beside = [] if sorted_already else tables_in(folder.parent)
    return tables_in(folder) or [file for file in beside if file.stem == folder.name] or beside


def _subfolders(folder: Path, pictures: Sequence[Path]) -> Counter[str]:
    return Counter(p.relative_to(folder).parts[0] for p in pictures if p.parent != folder)


def _by_subfolder(folder: Path, pictures: Sequence[Path]) -> OwnPictures:
    counts, loose = _subfolders(folder, pictures), [p.name for p in pictures if p.parent == folder]
    if len(counts) != 2 or loose:
        found = [f"{counted(count, 'picture')} in {name}" for name, count in counts.items()]
        found += [f"{counted(len(loose), 'picture')} in no subfolder"] if loose else []
        raise refusal(
            f"found {first_few(found, 6)}, and no table. Sort the pictures into two subfolders "
            "that are named after the two answers, or add a table with a column of file names and "
            "a column of answers",
            folder,
        )
    first, answers = two_answers(list(map(composed, counts)))
    scenes = [OwnScene(p, code(p.relative_to(folder).parts[0]) == first) for p in pictures]
    return OwnPictures(folder, scenes, answers, ["The answers are the subfolders' names."])


def two_answers(words: Sequence[str]) -> tuple[str, tuple[str, str] | None]:
    """Return the first answer's code, and both answers' words. Yes comes before no."""
    known = meanings(set(map(code, words)))
    one, other = sorted(words, key=lambda word: (not known.get(code(word)), word.lower()))
    if set(known.values()) != {True, False}:
        return code(one), (one, other)
    return code(one), None if code(one).startswith(("present", "target")) else ("yes", "no")


class _Table:
    """A table whose cells name pictures by a path or a name, in any case, with or without type."""

    def __init__(self, path: Path, folder: Path, pictures: Sequence[Path]) -> None:
        usual = (*ROLES, *(name for names in _USUAL_NAMES.values() for name in names))
        self._sheet = Sheet(path, usual, max_rows=MAX_SCENES, max_mb=MAX_MANIFEST_MB)
        self._sheet.finish()
        self._folder, self._pictures = folder, pictures
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for picture in pictures:
            parts = composed(picture.relative_to(folder.parent).as_posix()).lower().split("/")
            for tail in ("/".join(parts[start:]) for start in range(len(parts))):
                self._by_name[tail].append(picture)
                self._by_name[tail.rpartition(".")[0]].append(picture)

    def read(self, given: Mapping[str, str]) -> OwnPictures:
        """A role's column is the one `given`, or one of a usual name, or the only one that fits."""
        sheet = self._sheet
        roles: dict[str, str] = {role: role for role in ("block", "target") if role in sheet.names}
        roles |= {role: self._named(name) for role, name in given.items()}
        pictured = [name for name in sheet.names if name and self._holds_pictures(name)]
        if "target" not in given and "target" not in pictured:
            roles.pop("target", None)
        images = [name for name in pictured if name != roles.get("target")]
        roles["image"] = image = roles.get("image") or self._choose("image", images)
        two = [n for n in sheet.names if n not in roles.values() and len(_words(sheet, n)) == 2]
        roles["answer"] = answer = roles.get("answer") or self._choose("answer", two)
        if len(words := _words(sheet, answer)) != 2:
            found = first_few([repr(word) for word in words], 6) or "nothing"
            raise sheet.refusal(
                f"the column {answer} holds {found}; it needs two different answers"
            )
        first, answers = two_answers(words)
        scenes = [self._scene(row, roles, pictured, first) for row in sheet.rows]
        sheet.finish()
        used = {p for s in scenes for p in (s.image, s.target, *s.further.values())}
        spelt = dict(zip(sheet.names, sheet.header.cells, strict=True))
        remarks = [
            f"{sheet.path.name} names the pictures in {spelt[image]}, "
            f"and the answers in {spelt[answer]}."
        ]
        if unused := [picture.name for picture in self._pictures if picture not in used]:
            remarks.append(f"It has no row for {first_few(unused, 3)}, which stay out.")
        return OwnPictures(self._folder, scenes, answers, remarks)

    def _named(self, wanted: str) -> str:
        names = {column_key(name): name for name in self._sheet.names}
        if column_key(wanted) not in names:
            raise self._sheet.refusal(f"there is no column {wanted}; {self._sheet.found}")
        return names[column_key(wanted)]

    def _choose(self, role: str, fitting: Sequence[str]) -> str:
        """Return the column with a usual name, or the only one that fits."""
        sheet = self._sheet
        usual = [name for name in _USUAL_NAMES[role] if name in sheet.names]
        # A column called answer is meant, even where a slip has given it a third value.
        meant = [name for name in usual if name in fitting or name == role]
        if chosen := meant or (fitting if len(fitting) == 1 else ()):
            return chosen[0]
        what = "names the pictures" if role == "image" else "has just two values, for the answers"
        raise sheet.refusal(
            f"{'more than one' if fitting else 'no'} column {what}; {sheet.found}. Name it, as in "
            f'--column "{role}={next(iter(fitting or usual), "NAME")}"'
        )

    def _matches(self, cell: str) -> list[Path]:
        parts = composed(cell).lower().replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((self._by_name[tail] for tail in tails if tail in self._by_name), [])

    def _holds_pictures(self, column: str) -> bool:
        """A number alone may name 12.jpg, but only in a column that is called like a picture's."""
        cells = [cell for cell in self._sheet.column(column) if cell]
        by_number = column in (*_USUAL_NAMES["image"], "target")
        found = (self._matches(cell) for cell in cells if by_number or not cell.isdigit())
        return 2 * sum(map(bool, found)) > len(cells)

    def _scene(
        self, row: Row, roles: Mapping[str, str], pictured: Sequence[str], first: str
    ) -> OwnScene:
        cells = self._sheet.cells(row, roles.values())

        def picture(column: str) -> Path:
            found = self._matches(cell := cells[column])
            if cell and len(found) != 1:
                wrong = (
                    "more than one picture; add its subfolder or type" if found else "no picture"
                )
                self._sheet.fault(row, f"{cell} names {wrong}", wrong)
            return found[0] if found else Path()

        further: dict[str, str | Path] = {
            name: picture(name) if name in pictured and cell else cell
            for name, cell in cells.items()
            if name not in (*roles.values(), VERSION_COLUMN)
        }
        return OwnScene(
            picture(roles["image"]),
            code(cells[roles["answer"]]) == first,
            cells.get(roles.get("block", ""), ""),
            picture(roles["target"]) if "target" in roles else None,
            further,
        )
