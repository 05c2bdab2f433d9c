"""The rows of a CSV file or a workbook, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cyborg.util.errors import InputError, refusal
from cyborg.util.tables import workbook
from cyborg.util.words import listed

MOST_COLUMNS = 2000
MOST_LINES = 2_000_000  # a spreadsheet may save all of its million empty rows
MOST_CELLS = 20_000_000
_SEPARATORS = (",", ";", "\t")
_HEADER_WITHIN_ROWS = 50
_NUMBER = re.compile(r"[+-]?([0-9]*[.,])?[0-9]+([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class Row:
    """A row's cells up to its last value, without surrounding spaces, and its first line."""

    line: int
    cells: tuple[str, ...]


def read_table(
    path: Path, columns: Sequence[str], max_rows: int, like: re.Pattern[str] | None = None
) -> tuple[Row, list[Row]]:
    """Return the header and the rows below it that are not empty.

    The header is the first row that names the most `columns` (given in lower case), or others
    that are `like` them. That finds the separator too, and passes over titles. Where no row names
    any, it is the first with the most cells, so that a refusal can say which columns there are.
    """

    def named(row: Row) -> int:
        keys = set(map(column_key, row.cells[:MOST_COLUMNS]))
        return sum(key in columns or bool(like and like.search(key)) for key in keys)

    if path.suffix.lower() in workbook.OTHER_SUFFIXES:
        raise refusal("this kind of spreadsheet cannot be read; save it as .xlsx or CSV", path)
    is_workbook = path.suffix.lower() in workbook.SUFFIXES
    found = _of_workbook(path, named) if is_workbook else _of_text(path, named, max_rows)
    if not found:
        message = f"no header was found; start with a row of names such as {','.join(columns[:6])}"
        raise refusal(message, path, 1)
    header, *rows = found
    if len(rows) > max_rows:
        raise refusal(f"the table has over {max_rows:,} rows; split it", path, rows[-1].line)
    if len(header.cells) > MOST_COLUMNS or len(header.cells) * len(rows) > MOST_CELLS:
        raise _too_large(path)
    # Files that were joined repeat their header.
    rows = [row for row in rows if row.cells != header.cells]
    return _without_index(header, rows, columns)


def _of_text(path: Path, named: Callable[[Row], int], max_rows: int) -> list[Row]:
    """Return the header and the rows below it, or nothing."""
    text = _read_text(path)
    if text.count("\n") > MOST_LINES or max(map(text.count, _SEPARATORS)) > MOST_CELLS:
        raise _too_large(path)
    tops = {s: _split(text, s, path, _HEADER_WITHIN_ROWS, strict=False) for s in _SEPARATORS}
    best = _header_among(tops, named)
    if not (best and named(best[1])) and text.count(" ") <= MOST_CELLS:
        # Titles are full of spaces, so R's default separator is the last resort.
        spaced = _split(text, " ", path, _HEADER_WITHIN_ROWS, strict=False)
        mostly_named = [row for row in spaced if 2 * named(row) > len(set(row.cells))]
        best = _header_among({" ": mostly_named}, named) or best
    if best is None:
        return []
    # Titles are free text, which need not be valid CSV.
    separator, titles = best[0], best[1].line - 1
    untitled = "\n" * titles + text.split("\n", titles)[-1]
    return [best[1], *_split(untitled, separator, path, max_rows + 2, strict=True)[1:]]


def _of_workbook(path: Path, named: Callable[[Row], int]) -> list[Row]:
    """The same, from the sheet that has the header."""
    sheets = {
        name: [row for line, cells in enumerate(records, start=1) if (row := _row(line, cells))]
        for name, records in workbook.sheets_of(path, MOST_LINES, MOST_CELLS).items()
    }
    tops = {name: rows[:_HEADER_WITHIN_ROWS] for name, rows in sheets.items()}
    if (best := _header_among(tops, named)) is None:
        return []
    name, header = best
    alike = [other for other, rows in tops.items() if any(r.cells == header.cells for r in rows)]
    if alike[1:]:
        raise refusal(f"the sheets {listed(alike)} have the same header; join them in one", path)
    return sheets[name][sheets[name].index(header) :]


def _header_among(
    readings: Mapping[str, Sequence[Row]], named: Callable[[Row], int]
) -> tuple[str, Row] | None:
    """Return the likeliest header with its reading, which is a separator or a sheet."""
    rows = [(key, row) for key, top in readings.items() for row in top]
    if (best := max(rows, key=lambda found: named(found[1]), default=None)) and named(best[1]):
        return best
    wide = (found for found in rows if len(found[1].cells) > 1)
    return max(wide, key=lambda found: len(found[1].cells), default=None)


def _row(line: int, record: Iterable[str]) -> Row | None:
    cells = list(map(str.strip, record))
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, tuple(cells)) if cells else None


def _without_index(header: Row, rows: list[Row], columns: Sequence[str]) -> tuple[Row, list[Row]]:
    """Empty the row labels of pandas and R: first columns whose name is empty or left out."""
    if _has_row_numbers(header, rows, columns):
        header = Row(header.line, ("", *header.cells))
    if not (unnamed := next(index for index, name in enumerate(header.cells) if name)):
        return header, rows
    blank = ("",) * unnamed
    return header, [Row(r.line, blank + r.cells[unnamed:]) for r in rows if r.cells[unnamed:]]


def _has_row_numbers(header: Row, rows: list[Row], columns: Sequence[str]) -> bool:
    """R's `write.table` numbers the rows from 1, and gives the header one cell too few."""
    if (
        len(rows) < 2
        or not header.cells[0]
        or any(
            row.cells[0] != str(number) or len(row.cells) != len(header.cells) + 1
            for number, row in enumerate(rows, start=1)
        )
    ):
        return False
    # The numbers could also be the first column's own, with the last column unnamed.
    first = column_key(header.cells[0])
    return (first in columns and first != "trial") or all(r.cells[1].isdigit() for r in rows)


@lru_cache(4 * MOST_COLUMNS)
def column_key(name: str) -> str:
    """Return a column's name as the code spells it: `Time (s)` is `time_s`."""
    return re.sub(r"[\s()_-]+", "_", composed(name).lower()).strip("_")


def named_columns(options: Iterable[str], roles: Sequence[str]) -> dict[str, str]:
    """Return the column that each `--column ROLE=NAME` names, by its role."""
    named: dict[str, str] = {}
    for text in options:
        role, name = two_sides(text, "--column", f"{roles[1]}=NAME")
        if role not in roles:
            raise refusal(f"--column {text}: before the = write one of {', '.join(roles)}")
        if named.setdefault(role, name) != name:
            raise refusal(f"--column names two columns for {role}; keep one")
    return named


def two_sides(text: str, option: str, example: str) -> tuple[str, str]:
    """Split an option's COLUMN=VALUE."""
    left, _, right = map(str.strip, text.partition("="))
    if not (left and right):
        raise refusal(f"{option} {text} needs two sides, as in {option} {example}")
    return column_key(left), right


def composed(name: str) -> str:
    """Return a name with its accents as one character each. macOS may save them as two."""
    return unicodedata.normalize("NFC", name)


def unshadowed(names: Iterable[str], ours: Collection[str]) -> list[str]:
    """Return a manifest's further columns, renamed where they would shadow one of `ours`.

    `ours` are in lower case. A name that shadows none is never changed.
    """
    renamed = list(names)
    taken = {*ours, *(name.lower() for name in renamed)}
    for index, name in enumerate(renamed):
        if name.lower() in ours:
            while name.lower() in taken:
                name = f"manifest_{name}"
            renamed[index] = name
            taken.add(name.lower())
    return renamed


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. A signed number is none."""
    formula = cell.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell


def _too_large(path: Path) -> InputError:
    limits = f"{MOST_COLUMNS:,} columns, {MOST_LINES:,} lines or {MOST_CELLS:,} cells"
    return refusal(f"the table has over {limits}, empty ones included; delete the unused", path)


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal('this is not UTF-8 text; save it as "CSV UTF-8"', path, line) from None


def _split(text: str, separator: str, path: Path, limit: int, strict: bool) -> list[Row]:
    """Split the first `limit` rows: leniently, while the separator is a guess."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    rows: list[Row] = []
    line = 1
    try:
        for record in reader:
            if row := _row(line, record):
                rows.append(row)
            if len(rows) == limit:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise refusal(f"this row is not CSV ({error}); check its quotes", path, line) from None
    return rows
