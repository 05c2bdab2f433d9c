"""Every outcome that a plan or a contrast can name, each defined once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.detection import detection, m_ratio, slope
from cyborg.arrays import Floats
from cyborg.odds import is_high, stratified_auc
from cyborg.protocol.analysis import FORM


@dataclass(frozen=True)
class Outcome:
    """`values` gives a figure for each cell of the table, or NaN where the cell has none."""

    values: Callable[[Cells], Floats]
    needs: str = "truth"
    """A column without which there is nothing to compute."""
    share: bool = False
    digits: int = 2
    needs_sides: bool = False
    """Whether it means nothing where only right and wrong are known."""


def auc_within_votes(cells: Cells, scores: Floats) -> tuple[Floats, Floats]:
    """Return the chance that a right first answer scores above a wrong one, and its SD by chance.

    Only answers on the same button are compared, so that being surer of the button that is more
    often right earns nothing.
    """
    votes = cells["vote"]
    known = np.where(np.isnan(votes), np.nan, scores)
    return stratified_auc(known, votes == cells["truth"], votes == 1, cells.ids, len(cells))


def _auc(column: str) -> Outcome:
    return Outcome(lambda cells: auc_within_votes(cells, cells[column])[0], column, digits=3)


def _mean(column: str, share: bool = False) -> Outcome:
    return Outcome(lambda cells: cells.mean(cells[column]), column, share)


def _of_answer(prefix: str, answer: str, rating: str) -> dict[str, Outcome]:
    return {
        f"{prefix}accuracy": Outcome(lambda c: c.mean(c.credit(answer)), share=True),
        f"{prefix}d_prime": Outcome(lambda c: detection(c, answer)[0], needs_sides=True),
        f"{prefix}bias": Outcome(lambda c: detection(c, answer)[1], needs_sides=True),
        f"{prefix}rating": _mean(rating),
    }


def _answered_accuracy(cells: Cells) -> Floats:
    return cells.mean(np.where(np.isnan(cells["last_vote"]), np.nan, cells.credit()))


def _median_time(cells: Cells) -> Floats:
    return np.asarray(pd.Series(cells["rt_ms"]).groupby(cells.ids).median(), float)


def _rating_gap(cells: Cells) -> Floats:
    """Return how far a person's mean rating lies from that of each person who sat with them."""
    own = Cells(cells.rows, ["session", "condition", "member"])
    means = own.index.to_frame(index=False).assign(mean=own.mean(own["rating"]))
    pairs = means.reset_index().merge(means, on=["session", "condition"], suffixes=("", "_2"))
    pairs = pairs[pairs["member"] != pairs["member_2"]]
    gaps = (pairs["mean"] - pairs["mean_2"]).abs().groupby(pairs["index"]).mean()
    return cells.mean(gaps.reindex(own.ids).to_numpy(float))


def _rating_auc(cells: Cells) -> Floats:
    """Return the chance that the EEG scores a high rating above a low one of the same answer."""
    evidence, sides = cells["rating_evidence"], cells["vote"] == 1
    ratings = np.where(np.isnan(evidence), np.nan, cells["rating"])
    high = is_high(ratings, 2 * cells.ids + sides)
    return stratified_auc(evidence + 0 * ratings, high, sides, cells.ids, len(cells))[0]


OUTCOMES = {
    **_of_answer("", "last_vote", "last_rating"),
    "missing": Outcome(lambda c: c.mean(np.isnan(c["last_vote"])), share=True),
    "answered_accuracy": Outcome(_answered_accuracy, share=True),
    "rt_ms": Outcome(_median_time, "rt_ms", digits=0),
    "confidence": _mean("confidence", share=True),
    "switched": _mean("switched", share=True),
    "gain": Outcome(lambda c: c.mean(c.credit() - c.credit("vote")), "vote", share=True),
    **_of_answer("first_", "vote", "rating"),
    "rating_auc": _auc("rating"),
    "confidence_auc": _auc("confidence"),
    "eeg_auc": _auc("eeg_evidence"),
    "brier": Outcome(lambda c: c.mean((c["stated"] - c.credit("vote")) ** 2), "stated", digits=3),
    "m_ratio": Outcome(m_ratio, "rating", needs_sides=True),
    "slope": Outcome(lambda c: slope(c, "last_vote"), "level", needs_sides=True),
    "rating_gap": Outcome(_rating_gap, "rating"),
    "eeg_rating_auc": Outcome(_rating_auc, "rating_evidence", digits=3),
}


def outcome_named(name: str) -> Outcome:
    """Return one of OUTCOMES, or a form's score."""
    return _mean("score") if name.startswith(FORM) else OUTCOMES[name]


def per(rows: pd.DataFrame, outcome: str, keys: Sequence[str]) -> pd.Series:
    """Return an outcome for each combination of these columns' values."""
    cells = Cells(rows, keys)
    return pd.Series(OUTCOMES[outcome].values(cells), cells.index, float)
