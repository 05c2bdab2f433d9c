"""What a user says about a table of events, where the table itself leaves a doubt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cyborg.errors import refusal
from cyborg.tables.csv_rows import named_columns, two_sides

ROLES = ("onset", "response_time", "correct", "vote", "truth", "trial", "response_start")


@dataclass(frozen=True)
class TableOptions:
    """As they were typed after `--column`, `--where`, `--right` and `--first-onset`."""

    columns: Sequence[str] = ()
    where: Sequence[str] = ()
    right: str | None = None
    first_onset_s: float | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(self.first_onset_s or 0):
            raise refusal("--first-onset takes a number of seconds")

    def named(self) -> dict[str, str]:
        """Return the column that was named for each role."""
        return named_columns(self.columns, ROLES)

    def wanted(self) -> dict[str, list[str]]:
        """Return the values that a trial may have in each of some columns."""
        wanted: dict[str, list[str]] = {}
        for text in self.where:
            name, value = two_sides(text, "--where", "trial_type=stimulus")
            wanted.setdefault(name, []).append(value)
        return wanted
