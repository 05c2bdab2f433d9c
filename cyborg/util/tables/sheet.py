"""What all the tables that users write share: named columns, paths, values and faults."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.tables.codes import (
    PRESENT,
    Meanings,
    answers_among,
    code,
    meanings,
    says_no_answer,
)
from cyborg.util.tables.csv_rows import Row, column_key, composed, read_table
from cyborg.util.tables.numbers import Notation, TwoReadingsError
from cyborg.util.tables.stand_ins import MISSING

_T = TypeVar("_T")
_MOST_FAULTS = 50
_MOST_ALIKE = 3
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# Columns whose cells are compared with each other. A path must stay as it was written.
_IDS = ("participant", "trial", "block")
_INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


class Sheet:
    """A table that collects faults, so that all can be listed at once.

    The names in `known` are found however they are spelt; other names stay as they were written.
    """

    def __init__(
        self,
        path: Path,
        known: Sequence[str],
        *,
        max_rows: int,
        max_mb: float,
        like: re.Pattern[str] | None = None,
    ) -> None:
        if not path.is_file():
            raise refusal("there is no such table", path)
        if path.stat().st_size > max_mb * 1e6:
            raise refusal(f"the table is over {max_mb} MB; split it", path)
        self.path = path
        self.folder = path.parent.resolve()
        self.header, self.rows = read_table(path, known, max_rows, like)
        self.names = [
            key if (key := column_key(cell)) in known else cell for cell in self.header.cells
        ]
        self.faults: list[Fault] = []
        self._fault_count = 0
        self._alike: dict[Hashable, tuple[list[int], list[int]]] = {}
        self._meanings: dict[str, Meanings] = {}
        self._answers: dict[str, dict[str, bool]] = {}
        self._notations: dict[str, Notation] = {}
        self._undecided: set[str] = set()
        self._files: dict[tuple[Path, object], tuple[Path, Any] | None] = {}
        self._first_targets: dict[str, tuple[str, str, int]] = {}
        self._check_header(known, like)
        self._blank = dict.fromkeys(self.names, "")

    def fault(self, row: Row, message: str, kind: Hashable = None) -> None:
        """Note a fault. Many with one message, or of one `kind`, are told once."""
        places, lines = self._alike.setdefault(kind or message, ([], []))
        lines.append(row.line)
        self._fault_count += 1
        if len(lines) <= _MOST_ALIKE:
            places.append(len(self.faults))
            self.faults.append(Fault(message, self.path, row.line))

    def rename(self, place: int, name: str) -> str:
        """Give a column another name, and return that."""
        self.names[place] = name
        self._blank = dict.fromkeys(self.names, "")
        return name

    def refusal(self, message: str) -> InputError:
        """Return the error for a fault of the whole table."""
        return refusal(message, self.path, self.header.line)

    @property
    def found(self) -> str:
        """The columns, for a message that finds one lacking."""
        return f"the table has {', '.join(filter(None, self.header.cells[:_MOST_FAULTS]))}"

    def filled(self, name: str | None) -> Flags:
        """Return which rows have a value in a column."""
        return np.array([cell.lower() not in MISSING for cell in self.column(name)], bool)

    def column(self, name: str | None) -> list[str]:
        """Return each row's cell, which is empty if the table has no such column."""
        at = self.names.index(name) if name and name in self.names else math.inf
        return [row.cells[int(at)] if len(row.cells) > at else "" for row in self.rows]

    def texts(self, name: str, required: bool = False) -> list[str]:
        """Return a column of ids or words, each spelt with its accents in one way."""

        def read(row: Row, cells: Mapping[str, str], name: str) -> str:
            if required:
                self._check_filled(row, cells, name)
            return composed(cells[name])

        return self._each_once(name, read)

    def flags(self, name: str) -> Floats:
        """Return what `flag` makes of each row, as 1, 0 or NaN."""
        return np.array(self._each_once(name, self.flag), float)

    def numbers(self, name: str, **limits: Any) -> Floats:
        """Return what `number` makes of each row, with NaN for none."""
        return np.array(self._each_once(name, partial(self.number, **limits)), float)

    def _each_once(self, name: str, read: Callable[[Row, dict[str, str], str], _T]) -> list[_T]:
        """Read equal cells of a column only once, unless they are at fault."""
        known: dict[str, _T] = {}
        values = []
        for row, cell in zip(self.rows, self.column(name), strict=True):
            if cell in known:
                values.append(known[cell])
                continue
            faults_before = self._fault_count
            values.append(read(row, {name: cell}, name))
            if self._fault_count == faults_before:
                known[cell] = values[-1]
        return values

    def cells(self, row: Row, required: Iterable[str]) -> dict[str, str]:
        """Return the row's cells by name. A `required` column that the table has is not empty."""
        cells = self._blank | dict(zip(self.names, row.cells, strict=False))
        cells.pop("", None)
        for name in _IDS:
            if name in cells:
                cells[name] = composed(cells[name])
        for name in required:
            self._check_filled(row, cells, name)
        return cells

    def _check_filled(self, row: Row, cells: Mapping[str, str], name: str) -> None:
        if cells.get(name) == "":
            self.fault(row, f"{name} is empty; fill it in or delete the row")
        elif _CONTROL.search(cells.get(name, "")):
            message = "holds a line break, a tab or another hidden character; type it again"
            self.fault(row, f"{name} {cells[name][:60]!r} {message}", (name, message))

    def checked(
        self, row: Row, cell: str | None, read: Callable[[Path], _T]
    ) -> tuple[Path, _T] | None:
        """Return the absolute path that a cell names, and what `read` makes of that file.

        Each file is read, and so refused, for its first row only.
        """
        if not cell:
            return None
        path = Path(os.path.normpath(self.folder / cell.replace("\\", "/")))
        if (path, read) not in self._files:
            self._files[path, read] = None
            try:
                self._files[path, read] = path, read(path)
            except InputError as error:
                self.fault(row, f"{cell}: {error.faults[0].message}", error.faults[0].message)
        return self._files[path, read]

    def require(self, *names: str) -> None:
        """Refuse at once a table that lacks any of these columns."""
        for name in names:
            if name not in self.names:
                self.fault(
                    self.header,
                    f"the column {name} is missing; it needs {', '.join(names)}; {self.found}",
                )
        if not set(names) <= set(self.names):
            self.finish()

    def finish(self) -> None:
        """Raise the faults, if there are any."""
        told: list[Fault | None] = list(self.faults)
        for (first, *others), lines in self._alike.values():
            if len(lines) > _MOST_ALIKE:
                rest = f"{len(lines) - 1:,} more rows, the last on line {lines[-1]}"
                message = f"{self.faults[first].message} (likewise in {rest})"
                told[first] = Fault(message, self.path, lines[0])
                for place in others:
                    told[place] = None
        if faults := sorted(filter(None, told), key=lambda fault: fault.line or 0):
            more = len(faults) - _MOST_FAULTS
            counted = [Fault(f"and {more} more faults", self.path)] if more > 0 else []
            raise InputError(*faults[:_MOST_FAULTS], *counted)

    def explain(
        self,
        name: str,
        words: Mapping[str, bool] = PRESENT,
        *,
        yes: Collection[str] = (),
        partner: Collection[str] = (),
        remedy: str = "in that column, replace it with yes and the other with no",
    ) -> None:
        """Settle what a column's codes mean for `flag`, which otherwise goes by its defaults.

        `remedy` is what to do about two codes that could mean either.
        """
        codes = set(map(code, set(self.column(name))))
        known = meanings(codes, words, yes, partner)
        answers = answers_among(codes, partner)
        if len(answers) == 2 and answers[0] not in known:
            question = f"which means {'present' if words is PRESENT else 'a right answer'}?"
            coded = f"{name} is coded {answers[0]!r} and {answers[1]!r}"
            self.fault(self.header, f"{coded}: {question} {remedy[0].upper()}{remedy[1:]}")
            known = dict.fromkeys(codes)
        self._meanings[name] = known

    def expect(self, name: str, answers: Sequence[str] | None) -> None:
        """Let `label` read a protocol's own two words in a column.

        A column of ones and zeros, or of yes and no, still says whether the first is right, unless
        it is called answer.
        """
        own = {code(word): not place for place, word in enumerate(answers or ())}
        codes = set(map(code, set(self.column(name))))
        plain = name != "answer" and set(answers_among(codes)) <= PRESENT.keys()
        if codes & own.keys() and not plain:
            self._answers[name] = own

    def disregard(self, name: str) -> None:
        """Have `flag` find nothing in a column that turns out to hold something else."""
        self._meanings[name] = dict.fromkeys(map(code, self.column(name)))

    @staticmethod
    def given(cells: Mapping[str, str], name: str) -> str | None:
        """Return a cell, or None if it is empty or says that it is missing."""
        cell = cells.get(name, "")
        return None if cell.lower() in MISSING else cell

    def flag(self, row: Row, cells: Mapping[str, str], name: str) -> bool | None:
        """Return a yes or no, or None for a cell that is empty or says that it is missing."""
        if (cell := self.given(cells, name)) is None:
            return None
        if name not in self._meanings:
            self.explain(name)
        if (key := code(cell)) not in self._meanings[name]:
            advice = "write 1/0, yes/no or true/false, and nothing where there is no answer"
            self.fault(row, f"{name} is {cell!r}; {advice}", (name, advice))
        return self._meanings[name].get(key)

    def label(self, row: Row, cells: Mapping[str, str], name: str, needed: bool) -> bool | None:
        """Return what `flag` does. If it is `needed`, a stand-in such as NA is a fault."""
        cell = cells.get(name, "")
        if own := self._answers.get(name):
            if cell and code(cell) not in own and (needed or self.given(cells, name)):
                self.fault(row, f"{name} is {cell!r}; write {' or '.join(own)}", (name, "own"))
            return own.get(code(cell))
        value = self.flag(row, cells, name)
        if needed and cell and not answers_among([code(cell)]):
            advice = "write 1/0, yes/no, true/false or present/absent"
            self.fault(row, f"{name} is {cell!r}; {advice}", (name, advice))
        return value

    def number(
        self,
        row: Row,
        cells: Mapping[str, str],
        name: str,
        least: float = -math.inf,
        most: float = math.inf,
        *,
        is_time: bool = False,
    ) -> float | None:
        """Return a number, or None for a cell without one.

        Whether 1,075 is about one or about a thousand, the column's other values must show.
        A time may also be `Inf`, or a word such as `timeout`, which is no number.
        """
        if (cell := self.given(cells, name)) is None:
            return None
        if is_time and not cell[-1].isdigit():
            if _INFINITE.fullmatch(cell):
                return float(cell)
            if says_no_answer(code(cell)):
                return None
        if name not in self._notations:
            self._notations[name] = Notation.of(self.column(name))
        try:
            value = self._notations[name].read(cell)
        except TwoReadingsError:
            if name not in self._undecided:
                self._undecided.add(name)
                self.fault(
                    row,
                    f"{name} is {cell!r}, which can be read in two ways; write "
                    f"{cell.replace(',', '.')}0 or {re.sub('[.,]', '', cell)}, and save the column "
                    "without marks between thousands",
                )
            return None
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            advice = "write a plain number, or leave the cell empty"
            self.fault(row, f"{name} is {cell!r}; {advice}", (name, advice))
        elif not least <= value <= most:
            span = f"from {least:g} to {most:g}" if most < math.inf else f"at least {least:g}"
            self.fault(row, f"{name} is {cell}; it must be {span}", (name, span))
        else:
            return value
        return None

    def check_target(self, row: Row, block: str, cell: str, digest: str) -> None:
        """Hold a block to the target of its first row."""
        first, first_digest, line = self._first_targets.setdefault(block, (cell, digest, row.line))
        if digest != first_digest:
            self.fault(
                row,
                f"block {block} has the target {cell} here but {first} on line {line}; "
                "give each target its own block",
                "a block's target",
            )

    def _check_header(self, known: Sequence[str], like: re.Pattern[str] | None) -> None:
        """A further column whose name recurs is numbered, as pandas does."""
        header, earlier = self.header, Counter[str]()
        for index, name in enumerate(self.names):
            if name and (count := earlier[name.lower()]):
                self.names[index] = f"{name}.{count}"
                if count == 1 and (name in known or (like and like.search(name))):
                    self.fault(header, f"the column {name} stands twice; give each its own name")
            earlier[name.lower()] += 1
            if not name and any(any(row.cells[index : index + 1]) for row in self.rows):
                self.fault(
                    header, f"column {index + 1} has values but no name; name it or delete it"
                )
        for row in (row for row in self.rows if len(row.cells) > len(self.names)):
            self.fault(
                row,
                f"this row has more values than the header's {len(self.names)} names; "
                "name the column, or put a value that holds the separator in quotes",
            )
        if not self.rows:
            self.fault(header, "the table has no rows; add them below the header")
