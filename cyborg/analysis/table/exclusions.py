"""Which rows are left out, and why: by the plan, by name, or by the report's stricter screen."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.answers import Answers
from cyborg.protocol.analysis import PEOPLE, Exclude

SCREEN = Exclude(
    fastest_ms=200, slowest_sds=3, late_flips=True, most_missing_share=0.2, at_chance=True
)
"""What a reviewer might ask for. It is the same for every study, so no result can steer it."""
OF_PEOPLE = ("named", "most_missing_share", "at_chance")
_MAD_TO_SD = 1.4826


def reasons(answers: Answers, limits: Exclude, names: Collection[str] = ()) -> pd.Series:
    """Return for each row the first criterion that leaves it out, or "" if it is kept.

    A live decision cannot be made again without a person, so it goes with their answer, as
    "decision". One that counted on someone who has withdrawn goes as "withdrawal".
    """
    rows, people = answers.rows, answers.people
    caught: dict[str, pd.Series] = {}
    if names:
        caught["named"] = people["member"].isin(names)
    if limits.most_missing_share is not None:
        missing = people["vote"].isna().groupby(people["member"], observed=True).transform("mean")
        caught["most_missing_share"] = missing > limits.most_missing_share
    if limits.at_chance:
        caught["at_chance"] = people["member"].map(per(people, "first_d_prime", ["member"])) <= 0
    if limits.fastest_ms:
        caught["fastest_ms"] = people["rt_ms"] < limits.fastest_ms
    if limits.slowest_sds:
        caught["slowest_sds"] = _slowness(people) > limits.slowest_sds
    if limits.late_flips:
        caught["late_flips"] = people["late_flip"] == 1

    found = np.full(len(rows), "", object)
    places = np.flatnonzero(rows["of"] == PEOPLE)
    for criterion, hit in reversed(caught.items()):
        found[places[hit.to_numpy(bool)]] = criterion
    why, ruled = pd.Series(found, rows.index, object), rows["kind"] == "rule"
    if (out := why != "").any():
        touched = out.groupby([rows["session"], rows["trial"]], observed=True).transform("any")
        why = why.mask(ruled & touched, "decision")
    return why.mask(rows["withdrawn"] == 1, "withdrawal")


def _slowness(people: pd.DataFrame) -> pd.Series:
    """Return by how many robust SDs of log time each answer is slower than its person's median."""
    logs = np.log(people["rt_ms"].clip(lower=1))
    above = logs - logs.groupby(people["member"], observed=True).transform("median")
    spread = _MAD_TO_SD * above.abs().groupby(people["member"], observed=True).transform("median")
    return above / spread.where(spread > 0)
