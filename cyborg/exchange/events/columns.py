"""Which column of a table of events plays which role, by its name or by the user's options."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.patterns import Patterns
from cyborg.util.errors import refusal
from cyborg.util.tables import task_logs
from cyborg.util.tables.codes import code
from cyborg.util.tables.csv_rows import column_key, two_sides
from cyborg.util.tables.sheet import Sheet

ROLES = (
    "onset", "response_time", "correct", "vote", "truth", "trial", "response_start", "response_at",
    "rating",
)  # fmt: skip


@dataclass(frozen=True)
class TableOptions:
    """The options of `decode` that bear these names, as they were typed."""

    column: Sequence[str] = ()
    where: Sequence[str] = ()
    responses: Sequence[str] = ()
    right: Sequence[str] = ()
    present: Sequence[str] = ()


def values_by_column(typed: Sequence[str], option: str) -> dict[str, list[str]]:
    """Return the values that an option's NAME=VALUE pairs give for each column."""
    wanted: dict[str, list[str]] = {}
    for text in typed:
        name, value = two_sides(text, option, "trial_type=stimulus")
        wanted.setdefault(name, []).append(value)
    return wanted


def matching(cells: Iterable[str], values: Sequence[str]) -> set[str]:
    """Return the cells that an option's values name. A * stands for any text."""
    codes, patterns = set(map(code, values)), Patterns([v for v in values if "*" in v])
    return {cell for cell in set(cells) if code(cell) in codes or (cell and patterns.match(cell))}


def _with_units(*names: str) -> tuple[str, ...]:
    return tuple(name + unit for name in names for unit in ("", "_s", "_sec", "_ms"))


# Each role's usual names, the likeliest first.
USUAL = {
    "onset": _with_units("onset", "stim_onset", "stimulus_onset", "onset_time"),
    "response_time": _with_units("response_time", "rt", "reaction_time", "responsetime"),
    "correct": (
        "correct", "accuracy", "acc", "corr", "is_correct", "iscorrect", "correctness",
        "response_accuracy", "response_correct", "outcome",
    ),
    "vote": ("vote", "response", "resp", "choice", "answer", "button", "key", "keys"),
    "truth": (
        "truth", "present", "target_present", "is_target", "corrans", "corr_ans", "correctans",
        "correct_answer", "correct_response", "correct_key", "correctresponse", "cresp",
    ),
    "trial": ("trial",),
}  # fmt: skip
_USUAL_SCENE = re.compile(r"image|img|pic|photo|stim|scene|face|target|probe", re.IGNORECASE)
_SAME_MOMENT_S = 0.05


@dataclass(frozen=True)
class TimeColumn:
    """A column of times, and how many of its units make a second."""

    name: str
    per_second: float = 1

    def seconds(self, sheet: Sheet) -> Floats:
        return sheet.numbers(self.name, is_time=True) / self.per_second

    def __str__(self) -> str:
        return self.name if self.per_second == 1 else f"{self.name} / {self.per_second:g}"


class Columns:
    """Finds a role's column: the one that `--column` names, or else one of a usual name."""

    def __init__(self, sheet: Sheet, named: Mapping[str, str]) -> None:
        self.named, self._sheet = named, sheet
        self._by_key = {column_key(name): name for name in sheet.names if name}
        self._of_log = task_logs.join_routines(sheet, self.find("response_time"))

    def require(self, name: str, option: str) -> str:
        """Return the table's own spelling of a name that the user typed."""
        if column_key(name) not in self._by_key:
            raise self._sheet.refusal(f"{option} names no column {name}; {self._sheet.found}")
        return self._by_key[column_key(name)]

    def find(self, role: str) -> str | None:
        if name := self.named.get(role):
            return None if name.lower() == "none" else self._divided(role, name).name
        taken = set(map(column_key, self.named.values()))
        usual = (self._by_key.get(key) for key in USUAL.get(role, ()) if key not in taken)
        return next(filter(None, usual), None)

    def of(self, role: str) -> str | None:
        """As `find`, but a task program's own column goes before one of a usual name."""
        return self.find(role) if role in self.named else self._of_log.get(role) or self.find(role)

    def time(self, role: str) -> TimeColumn | None:
        if (name := self.of(role)) is None:
            return None
        return self._divided(role, self.named.get(role, name))

    def onset(self) -> TimeColumn:
        if onset := self.time("onset") or self.scene_start():
            return onset
        raise self._sheet.refusal(
            f"the column onset is missing; {self._sheet.found}; name it, as in --column "
            "onset=NAME, or --column onset=sample/512 for samples at 512 Hz"
        )

    def scene_start(self) -> TimeColumn | None:
        """Return the start of the component of a task program's log that shows the scene."""
        names = filter(task_logs.is_start, self._sheet.names)
        starts = {name: self._in_its_unit(name).seconds(self._sheet) for name in names}
        starts = {name: own for name, own in starts.items() if 2 * np.isnan(own).sum() < len(own)}
        listening = starts.get(self._of_log.get("response_start", ""), np.array(np.inf))

        def together(first: Floats, second: Floats) -> bool:
            return not np.mean(np.abs(first - second) > _SAME_MOMENT_S) > 0.5

        others = [name for name in starts if starts[name] is not listening]
        shown = (
            list(filter(_USUAL_SCENE.search, others))
            or [name for name in others if together(starts[name], listening)]
            or list(starts)
        )
        if not all(together(starts[name], starts[shown[0]]) for name in shown):
            raise self._sheet.refusal(
                f"which of {', '.join(shown)} is the scene's? Name it with --column onset=NAME"
            )
        return self._in_its_unit(shown[0]) if shown else None

    def _divided(self, role: str, typed: str) -> TimeColumn:
        """Read NAME, or NAME/1000."""
        name, _, divisor = typed.rpartition("/")
        if not name or column_key(typed) in self._by_key:
            return self._in_its_unit(self.require(typed, "--column"))
        if not re.fullmatch(r"\d+(\.\d*)?", divisor) or not 0 < float(divisor) < math.inf:
            raise refusal(f"--column {role}={typed}: after the / write a number above 0")
        return TimeColumn(self.require(name, "--column"), float(divisor))

    def _in_its_unit(self, name: str) -> TimeColumn:
        component = column_key(name).rpartition(".")[0]
        e_prime = any(f"{component}.{measure}" in self._by_key for measure in ("onsettime", "acc"))
        return TimeColumn(name, 1000 if e_prime or column_key(name).endswith("_ms") else 1)


def known_names(typed: Sequence[str]) -> list[str]:
    """Return the names by which the header is found: the usual ones, and those in options."""
    usual = [name for names in USUAL.values() for name in names]
    return [*USUAL, *usual, *(column_key(name.partition("/")[0]) for name in typed)]
