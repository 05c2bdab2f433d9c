"""The rows of a CSV file as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cyborg.util.errors import InputError, refusal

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
    text = _read_text(path)
    if text.count("\n") > MOST_LINES or max(map(text.count, _SEPARATORS)) > MOST_CELLS:
        raise _too_large(path)
    best: tuple[int, str, Row] | None = None
    widest: list[tuple[str, Row]] = []
    for separator in (*_SEPARATORS, " "):
        if separator == " " and (best or text.count(" ") > MOST_CELLS):
            break  # titles are full of spaces, so R's default separator is the last resort
        for row in _split(text, separator, path, _HEADER_WITHIN_ROWS, strict=False):
            keys = set(map(column_key, row.cells[:MOST_COLUMNS]))
            named = sum(key in columns or bool(like and like.search(key)) for key in keys)
            if named > (best[0] if best else len(keys) / 2 if separator == " " else 0):
                best = named, separator, row
            if separator != " " and len(row.cells) > 1:
                widest.append((separator, row))
    if best is None and widest:
        best = 0, *max(widest, key=lambda found: len(found[1].cells))
    if best is None:
        message = f"no header was found; start with a row of names such as {','.join(columns[:6])}"
        raise refusal(message, path, 1)
    _, separator, header = best
    # Titles are free text, which need not be valid CSV.
    titles = header.line - 1
    untitled = "\n" * titles + text.split("\n", titles)[-1]
    rows = _split(untitled, separator, path, max_rows + 2, strict=True)[1:]
    if len(rows) > max_rows:
        raise refusal(f"the table has over {max_rows:,} rows; split it", path, rows[-1].line)
    if len(header.cells) > MOST_COLUMNS or len(header.cells) * len(rows) > MOST_CELLS:
        raise _too_large(path)
    # Files that were joined repeat their header.
    rows = [row for row in rows if row.cells != header.cells]
    return _without_index(header, rows, columns)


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
            if "".join(record).strip():
                cells = list(map(str.strip, record))
                while not cells[-1]:
                    cells.pop()
                rows.append(Row(line, tuple(cells)))
            if len(rows) == limit:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise refusal(f"this row is not CSV ({error}); check its quotes", path, line) from None
    return rows
