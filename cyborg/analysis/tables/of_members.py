"""The tables of single people, machines and scenes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cyborg.aggregation.groups import share
from cyborg.analysis.groups.intervals import shares
from cyborg.analysis.groups.machines import Refit
from cyborg.analysis.groups.pools import Pool
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.detection import detection
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.exclusions import OF_PEOPLE, SCREEN, reasons
from cyborg.arrays import Floats

MOST_COMPARED = 200  # people in a pool, for the table of all their pairs


def rates(cells: Cells, sides_known: bool, answer: str = "last_vote") -> pd.DataFrame:
    """Return each cell's keys, trials, accuracy, sensitivity and specificity, with intervals."""
    table, right, truth = cells.index.to_frame(index=False), cells.credit(answer), cells["truth"]
    table["trials"] = cells.sum(truth >= 0).astype(int)
    table["no_vote"] = cells.sum(np.isnan(cells[answer])).astype(int)
    among = {"accuracy": truth >= 0, "sensitivity": truth == 1, "specificity": truth == 0}
    for name, trials in among.items():
        known = trials & (sides_known or name == "accuracy")
        found = shares(cells, np.where(known, right, np.nan))
        table[name], table[f"{name}_low"], table[f"{name}_high"] = found
    return table


def members(answers: Answers) -> pd.DataFrame:
    """Return each person's and machine's figures, by their last answers."""
    rows = answers.rows[answers.rows["kind"].isin(["person", "machine"])]
    cells = Cells(rows, ["member", "kind"])
    table = rates(cells, answers.sides_known)
    table["d_prime"], table["criterion"] = np.where(
        answers.sides_known, detection(cells, "last_vote"), np.nan
    )
    table["first_accuracy"] = cells.mean(cells.credit("vote"))
    table["no_second_vote"] = cells.sum(cells["missed_second"]).astype(int)
    padded = table["member"].str.replace(r"\d+", lambda n: n[0].zfill(12), regex=True)  # 2, then 10
    return table.iloc[np.lexsort((padded, table["kind"] != "person"))].reset_index(drop=True)


def thresholds(refits: Sequence[Refit], sides_known: bool) -> pd.DataFrame:
    """Return each machine's results under each criterion for its threshold."""
    rows = [
        {"machine": machine.name, "criterion": criterion}
        | {"used_by_groups": criterion == machine.criterion}
        | {"threshold": found.mean(), "threshold_sd": found.std(ddof=1)}
        | {"without_face": int((own["faces"] == 0).sum())}
        | dict(rates(Cells(own, ["member"]), sides_known).iloc[0, 1:])
        for machine, criterion, own, found in refits
    ]
    return pd.DataFrame(rows)


def distances(signs: Floats) -> Floats:
    """Return (members, members): the share of differing votes, on trials where both voted."""
    both = np.abs(signs) @ np.abs(signs).T
    return share((both - signs @ signs.T) / 2, both)


def hamming(pools: Sequence[Pool], machines: Sequence[str]) -> pd.DataFrame:
    """Return the distance between each two members of a pool, and from each to the truth."""
    parts = []
    for pool in (pool for pool in pools if len(pool.people) <= MOST_COMPARED):
        signs = np.vstack([pool.votes.signs, pool.votes.machine_signs, 2.0 * pool.truth - 1])
        names = np.array([*pool.people, *machines, "always right"], object)
        first, second = np.triu_indices(len(names), 1)
        found = distances(signs)[first, second], second < len(pool.people)
        parts.append(np.column_stack([names[first], names[second], *found]))
    rows = np.vstack(parts) if parts else None
    table = pd.DataFrame(rows, columns=["first", "second", "hamming", "both_people"])
    return table.astype({"hamming": float, "both_people": bool})


def scenes(answers: Answers) -> pd.DataFrame:
    """Return how many people got each scene wrong, the hardest first."""
    voted = answers.people.dropna(subset="vote").drop_duplicates(["member", "scene"])
    voted = voted.assign(wrong=voted["vote"] != voted["truth"]).groupby("scene")
    table = voted.agg(truth=("truth", "first"), voters=("wrong", "size"), wrong=("wrong", "sum"))
    table = table.astype(int).assign(most_wrong=2 * table["wrong"] > table["voters"])
    for name in answers.machines:
        votes = answers.of(name).groupby("scene")["vote"].first()
        table[f"vote_of_{name}"] = votes.reindex(table.index).astype("Int64")
    table.insert(0, "scene", np.array(answers.scene_names, object)[table.index.to_numpy(int)])
    return table.iloc[np.lexsort((-table["wrong"], -table["wrong"] / table["voters"]))]


def exclusions(results: Results) -> pd.DataFrame:
    """Return what each criterion takes: as reported, and then by the stricter screen."""
    rows = []
    for applied, answers, why in (
        ("always", results.everything, results.reasons),
        ("screened", results.answers, reasons(results.answers, SCREEN)),
    ):
        for criterion, out in answers.rows[why != ""].groupby(why[why != ""], sort=False):
            unit, keys = "answers", ["session", "trial", "member"]
            if criterion in OF_PEOPLE:
                unit, keys = "people", ["member"]
            elif (out["kind"] == "rule").all():
                unit, keys = "trials", ["session", "trial"]
            counts = [len(each[keys].drop_duplicates()) for each in (out, answers.people)]
            who = " ".join(out["member"].unique()) if unit == "people" else ""
            if applied == "always" or unit != "trials":
                rows.append((criterion, applied, *counts, unit, who))
    return pd.DataFrame(rows, columns=["criterion", "applied", "count", "of", "unit", "who"])
