"""Whether each person's decoder reads more than the button, the clock, the eyes or muscle would."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cyborg.analysis.contrasts.t_test import Difference
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.outcomes import auc_within_votes
from cyborg.arrays import Floats
from cyborg.odds import stratified_auc

FEWEST_ERRORS = 5
CONTROLS = {"eyes": "eye_evidence", "muscle": "muscle_evidence"}
_SOURCES = {"eeg": "eeg_evidence", **CONTROLS, "clean_eeg": "clean_evidence"}


def decoder_scores(people: pd.DataFrame, folded: bool) -> pd.DataFrame:
    """Return each decoded person's AUCs for telling right answers from wrong, then their mean.

    `_within` compares trials of one vote, and `_sd` is how much that varies by chance. If the
    scores come from folds, each pair of trials meets twice, with either as the one learnt from,
    which doubles the variance.
    """
    cells = Cells(people.dropna(subset=["vote", "confidence"]), ["member"])
    right, present = cells["vote"] == cells["truth"], cells["vote"] == 1

    def overall(scores: Floats) -> Floats:
        return stratified_auc(scores, right, np.zeros_like(right), cells.ids, len(cells))[0]

    table = pd.DataFrame({"participant": cells.index, "kind": "person"})
    table["trials"], table["errors"] = (
        cells.sum(each).astype(int) for each in (right | True, ~right)
    )
    table["confidence"] = overall(cells["confidence"])
    # The better of the two buttons is chosen in hindsight, which flatters this baseline a little.
    table["button_only"] = 0.5 + np.abs(overall(cells["vote"]) - 0.5)
    for side, among in {"present": present, "absent": ~present}.items():
        table[f"eeg_when_{side}"] = overall(np.where(among, cells["eeg_evidence"], np.nan))
    table["rt_within"] = auc_within_votes(cells, -cells["rt_ms"])[0]
    for source, column in _SOURCES.items():
        within = np.where(
            table["errors"] < FEWEST_ERRORS, np.nan, auc_within_votes(cells, cells[column])
        )
        table[f"{source}_within"], table[f"{source}_sd"] = (
            within[0],
            within[1] * np.sqrt(1 + folded),
        )
    if len(table) > 1:
        sds = table.filter(like="_sd")
        mean = dict(table.mean(numeric_only=True)) | dict(table[["trials", "errors"]].sum())
        mean |= dict(np.sqrt((sds**2).sum()) / sds.count())
        table = pd.concat([table, pd.DataFrame([mean | {"kind": "mean"}])], ignore_index=True)
    records = table.to_dict("records")
    return table.assign(**{f"{s}_p": [over_chance(row, s).p for row in records] for s in _SOURCES})


def over_chance(scores: Mapping[str, float], source: str) -> Difference:
    """Test one source of a row of `decoder_scores`, by van Elteren's stratified rank test."""
    value, sd = scores[f"{source}_within"] - 0.5, scores[f"{source}_sd"]
    return Difference.of(value, sd, np.inf, int(scores["trials"]))


def telling_controls(scores: Mapping[str, float]) -> list[str]:
    """Return the controls that tell right from wrong by themselves."""
    return [control for control in CONTROLS if over_chance(scores, control).low > 0]
