"""Sums and means over parts of the tidy table, such as each member's trials in each condition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cyborg.aggregation.groups import share
from cyborg.arrays import Floats


class Cells:
    """The rows, split by their values in some columns. Results are (cells,), as `index` names."""

    def __init__(self, rows: pd.DataFrame, keys: Sequence[str]) -> None:
        grouped = rows.groupby(list(keys), observed=True, sort=False)
        self.rows, self.index = rows, grouped.size().index
        self.ids = grouped.ngroup().to_numpy(np.intp)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, column: str) -> Floats:
        return np.asarray(self.rows[column], float)

    def sum(self, values: ArrayLike) -> Floats:
        """`values` has one for each row. NaN counts as 0."""
        numbers = np.asarray(values, float)
        return np.asarray(np.bincount(self.ids, np.where(np.isnan(numbers), 0, numbers), len(self)))

    def mean(self, values: ArrayLike) -> Floats:
        """NaN is left out."""
        return share(self.sum(values), self.sum(~np.isnan(values)))

    def credit(self, answer: str = "last_vote") -> Floats:
        return credit(self.rows, answer)


def credit(rows: pd.DataFrame, answer: str = "last_vote") -> Floats:
    """Return 1 for each right answer, and 0 for a wrong or a missing one.

    This is what accuracy means everywhere. Only a rule's tie, an answer of 0.5, counts half.
    """
    votes, truth = (np.asarray(rows[name], float) for name in (answer, "truth"))
    return np.asarray(np.nan_to_num(1 - np.abs(votes - truth)))
