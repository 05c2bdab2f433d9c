"""Turns tables into a page and into files. The page's words and its order are in templates/."""

import base64
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from cyborg.analysis.report import words
from cyborg.analysis.report.words import Prose
from cyborg.util.tables.csv_rows import as_text

VERSION = 3
_DECIMALS = 7
_Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """How a table on the page shows a row's cell."""

    of: Callable[[_Row], str]
    is_text: bool = False


def text(name: str, worded: Mapping[Any, str] | Callable[[Any], str] = str) -> Column:
    """`worded` gives other words for the values."""

    def shown(row: _Row) -> str:
        value = "" if pd.isna(row[name]) else row[name]
        return worded(value) if callable(worded) else worded.get(value, str(value))

    return Column(shown, is_text=True)


def decimal(
    name: str, digits: int = 2, ends: str | None = None, scale: int = 1, sign: str = ""
) -> Column:
    """An interval follows if the row has one: `NAME_low`, or with `ends` empty plain `low`."""
    prefix = f"{name}_" if ends is None else ends

    def shown(row: _Row) -> str:
        value = words.number(scale * row[name], digits, sign)
        low, high = (scale * row.get(prefix + end, np.nan) for end in ("low", "high"))
        interval = f" ({words.number(low, digits)} to {words.number(high, digits)})"
        return value if np.isnan(low) else value + interval

    return Column(shown)


_COLUMNS = {
    "text": text,
    "decimal": decimal,
    "count": partial(decimal, digits=0),
    "share": partial(decimal, digits=1, scale=100),
    "points": lambda name, ends=None: decimal(name, 1, ends, 100, "+"),
    "p_of": lambda name: Column(lambda row: words.p_value(row[name])),
}


class Page:
    """One rendering of a page, which numbers its tables and figures and keeps those it draws.

    `draw` takes a figure's name and its table. Without it, the page has no figures and no files.
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        say: Prose,
        label: Callable[[str], str],
        draw: Callable[[str, pd.DataFrame], bytes] | None = None,
    ) -> None:
        self._tables, self._say, self._draw = tables, say, draw
        self._numbers: Counter[str] = Counter()
        self.label, self.with_files = label, draw is not None
        self.criterion = partial(say, "cautions.criterion")
        self.figures: dict[str, bytes] = {}

    def numbered(self, kind: str) -> str:
        self._numbers[kind] += 1
        return f"{kind} {self._numbers[kind]}."

    def figure(self, name: str, table: str) -> str:
        """Draw a figure, and return it for an img element."""
        assert self._draw is not None
        svg = self.figures[f"figures/{name}.svg"] = self._draw(name, self._tables[table])
        return base64.b64encode(svg).decode()

    @staticmethod
    def path_of(table: str) -> str:
        return "groups.csv" if table == "groups" else f"tables/{table}.csv"

    def render(self, template: str, **context: Any) -> bytes:
        context |= {"page": self, "say": self._say, "version": VERSION}
        context["software"] = f"cyborg {version('cyborg-groups')}"
        html = words.templates().get_template(template).render(context | _COLUMNS)
        lines = filter(None, map(str.strip, html.splitlines()))
        return "\n".join(lines).encode(errors="replace")


def as_csv(table: pd.DataFrame) -> bytes:
    """Yes and no become 1 and 0, and text that a spreadsheet would run stays text."""
    cells = {as_text(name): _cells(column) for name, column in table.items()}
    return str(pd.DataFrame(cells).to_csv(index=False, lineterminator="\n")).encode(
        errors="replace"
    )


def _cells(column: pd.Series) -> np.ndarray:
    codes, values = pd.factorize(column)  # a missing value gets -1
    return np.asarray(np.array([*map(_cell, values.tolist()), ""], object)[codes])


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.4e}" if 0 < abs(value) < 1e-4 else f"{value:z.{_DECIMALS}f}"
    return as_text(str(value).strip())
