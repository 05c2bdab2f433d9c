"""BIDS's two kinds of text file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cyborg.util.errors import refusal

MISSING = "n/a"
MOST_MB = 10


def read_tsv(path: Path) -> list[dict[str, str]]:
    """Read a table that export wrote, and to which people may have added columns."""
    header, *rows = [line.split("\t") for line in _text(path).splitlines() if line.strip()] or [[]]
    for line, row in enumerate(rows, start=2):
        if len(row) != len(header):
            raise refusal("this row does not fit the header; part all cells by tabs", path, line)
    return [dict(zip(header, row, strict=True)) for row in rows]


def write_tsv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows as a BIDS table, with n/a for what is missing."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([MISSING if row.get(n) is None else str(row[n]) for n in names] for row in rows)
    text = "".join("\t".join(line) + "\n" for line in (names, *cells))
    path.write_text(text, encoding="utf-8", newline="")


def read_json(path: Path) -> Any:
    """Read a sidecar, or refuse it with the line at fault."""
    try:
        return json.loads(_text(path))
    except json.JSONDecodeError as error:
        raise refusal(f"this is not valid JSON: {error.msg}", path, error.lineno) from error


def write_json(path: Path, content: Mapping[str, object]) -> None:
    """Write a sidecar."""
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def update_json(path: Path, changes: Mapping[str, object]) -> None:
    """Change some of a sidecar's fields, and keep the rest."""
    write_json(path, read_json(path) | dict(changes))


def _text(path: Path) -> str:
    if path.stat().st_size > MOST_MB * 1e6:
        raise refusal(f"this is over {MOST_MB} MB, more than export reads", path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise refusal("this is not UTF-8 text, which BIDS requires; save it so", path) from None
