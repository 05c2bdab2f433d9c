"""A group's decisions beside what its best member said alone.

Who is truly best is not known. The best in hindsight was partly lucky, and so is too good. The best
on other trials is sometimes the wrong person, and so is too poor. The truth lies between the two.
"""

from dataclasses import replace

import pandas as pd

from cyborg.analysis.contrasts.t_test import Difference
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.outcomes import OUTCOMES

_TRIAL = ["session", "trial"]


def beside_best_member(
    decided: pd.DataFrame, members: pd.DataFrame, outcome: str
) -> list[pd.DataFrame]:
    """Return the decided trials three times, with another `last_vote` each.

    That is the group's; the first answer of the best member in hindsight; and that of the most
    accurate member on the other half of the trials, odd or even. Trials with under two members
    are left out.
    """
    halves = decided[_TRIAL].assign(half=decided.groupby("session", observed=True).cumcount() % 2)
    members = members.merge(halves, on=_TRIAL)
    members = members[members.groupby(_TRIAL, observed=True)["truth"].transform("size") > 1]
    members = members.assign(last_vote=members["vote"])
    keys = ["session", "of", "member"]
    whole, half = Cells(members, keys), Cells(members, [*keys, "half"])
    right, trials = (
        whole.sum(each)[whole.ids] - half.sum(each)[half.ids]
        for each in (whole.credit(), 1 + 0 * whole.credit())
    )
    merits = OUTCOMES[outcome].values(whole)[whole.ids], (right + 0.5) / (trials + 1)
    decided = decided.merge(members[_TRIAL].drop_duplicates(), on=_TRIAL)

    def by_best(merit: object) -> pd.DataFrame:
        ranked = members[[*_TRIAL, "last_vote"]].assign(merit=merit)
        ranked = ranked.sort_values("merit", ascending=False, kind="stable")
        return decided.drop(columns="last_vote").merge(ranked.drop_duplicates(_TRIAL), on=_TRIAL)

    return [decided, *map(by_best, merits)]


def between(hindsight: Difference, elsewhere: Difference) -> Difference:
    """Return one result from the group's lead over each of the two.

    Its interval spans both, so a group is better only if it beats the best in hindsight, and worse
    only if it falls short of the best on other trials.
    """
    shown = elsewhere if elsewhere.high < 0 else hindsight
    if pd.isna([hindsight.p, elsewhere.p]).any():
        return Difference(hindsight.value, hindsight.n, hindsight.test)
    agreed = hindsight.value * elsewhere.value > 0
    weaker = max(hindsight, elsewhere, key=lambda each: each.p)
    return replace(
        weaker,
        value=shown.value,
        low=min(hindsight.low, elsewhere.low),
        high=max(hindsight.high, elsewhere.high),
        p=weaker.p if agreed else 1.0,
    )
