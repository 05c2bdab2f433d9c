"""The rows of a CSV file as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cyborg.errors import refusal

_SEPARATORS = (",", ";", "\t")
_HEADER_WITHIN_ROWS = 50
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class Row:
    """A row's cells without surrounding spaces, and the line on which it starts."""

    line: int
    cells: tuple[str, ...]


def read_table(path: Path, columns: Sequence[str]) -> tuple[Row, list[Row]]:
    """Return the header and the rows below it that are not empty.

    The header is the first row that names the most `columns` (given in lower case). That finds
    the separator too, and passes over titles.
    """
    text = _read_text(path)
    best: tuple[int, str, Row] | None = None
    for separator in _SEPARATORS:
        for row in _split(text, separator, path, limit=_HEADER_WITHIN_ROWS):
            named = len(set(map(column_key, row.cells)).intersection(columns))
            if named > (best[0] if best else 0):
                best = named, separator, row
    if best is None:
        message = f"no header was found; start with a row of names such as {','.join(columns)}"
        raise refusal(message, path, 1)
    _, separator, header = best
    # Titles are free text, which need not be valid CSV.
    titles = header.line - 1
    untitled = "\n" * titles + text.split("\n", titles)[-1]
    return header, _split(untitled, separator, path)[1:]


def column_key(name: str) -> str:
    """Return a column's name as the code spells it: `Time (s)` is `time_s`."""
    return re.sub(r"[\s()_-]+", "_", name.lower()).strip("_")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. A signed number is none."""
    formula = cell.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal('this is not UTF-8 text; save it as "CSV UTF-8"', path, line) from None


def _split(text: str, separator: str, path: Path, limit: int | None = None) -> list[Row]:
    """Split all rows strictly, or the first `limit` leniently, since the separator is a guess."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=limit is None
    )
    rows: list[Row] = []
    line = 1
    try:
        for record in reader:
            cells = tuple(cell.strip() for cell in record)
            if any(cells):
                rows.append(Row(line, cells))
            if len(rows) == limit:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        if limit is None:
            raise refusal(f"this row is not CSV ({error}); check its quotes", path, line) from None
    return rows
