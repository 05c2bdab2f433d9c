"""What a user says about a table of events, where the table itself leaves a doubt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cyborg.exchange.patterns import Patterns
from cyborg.util.tables.codes import code
from cyborg.util.tables.csv_rows import two_sides

ROLES = (
    "onset", "response_time", "correct", "vote", "truth", "trial", "response_start", "response_at"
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
