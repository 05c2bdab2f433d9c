"""Every group that some people could form, from a DataFrame or a vote table."""

import os
import re
import tempfile
from pathlib import Path

import pandas as pd

from cyborg.analysis.groups.curves import Curves, Variant
from cyborg.analysis.groups.pools import pools_of
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.of_votes import read_votes
from cyborg.analysis.table.vote_cells import ROLES
from cyborg.analysis.tables.of_groups import groups
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.tables.csv_rows import column_key


def evaluate_groups(votes: pd.DataFrame | str | os.PathLike[str], seed: int = 0) -> pd.DataFrame:
    """Return a row for each rule and group size, as `cyborg analyse` writes to groups.csv."""
    table = _from_frame(votes) if isinstance(votes, pd.DataFrame) else read_votes(Path(votes))
    curves = Curves(table, pools_of(table), {rule: Variant(rule) for rule in table.rules}, seed)
    return groups(table, curves, table.rules)


def _from_frame(votes: pd.DataFrame) -> Answers:
    frame = votes.rename(columns=lambda name: column_key(str(name)))
    if "data" in frame and len(kinds := sorted(frame["data"].dropna().unique())) > 1:
        raise refusal(f"these votes mix {' and '.join(map(str, kinds))} data; take one kind")
    return _read(frame)


def _read(frame: pd.DataFrame) -> Answers:
    """By way of a file, so that a DataFrame is held to the same rules as a table."""

    def row(line: int | str) -> str:
        return f"row {int(line) - 2}"

    with tempfile.TemporaryDirectory(prefix="cyborg-") as scratch:
        path = Path(scratch, "votes.csv")
        frame.loc[:, frame.columns.isin(ROLES)].to_csv(path, index=False)
        try:
            return read_votes(path)
        except InputError as error:
            faults = (
                (f"{row(fault.line)}: " if fault.line and fault.line > 1 else "")
                + re.sub(r"on line (\d+)", lambda match: f"in {row(match[1])}", fault.message)
                for fault in error.faults
            )
            raise InputError(*map(Fault, faults)) from None
