"""The tables that designs with advice, joint answers, ratings or graded scenes report.

Each is by condition. Its figures are means over the groups, and so are its intervals.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from cyborg.analysis.contrasts.best_member import beside_best_member
from cyborg.analysis.contrasts.compare import Contrast, members_of, of_sides
from cyborg.analysis.contrasts.t_test import FEWEST_PAIRS, one_sample
from cyborg.analysis.groups.intervals import shares
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.answers import Answers, numbers_in
from cyborg.protocol.analysis import BEST_MEMBER, PEOPLE
from cyborg.record.state.trial import JOINT
from cyborg.util.tables.csv_rows import column_key

_MEMBER = ["condition", "of", "group", "member"]
_MOST_LEVELS, _BINS, _FEWEST_SCENES_A_LEVEL = 12, 6, 2
_KNOWING = {
    "rating_auc": "rating", "confidence_auc": "decoded confidence", "eeg_auc": "EEG alone",
}  # fmt: skip


def over_groups(members: pd.DataFrame, keys: Sequence[str], tested: str) -> pd.DataFrame:
    """Return each column's mean over the groups, and the interval of the one that is `tested`.

    `members` is indexed by the keys, group and more. A `difference` also gets its p.
    """
    groups = members.dropna(subset=tested).groupby([*keys, "group"], sort=False).mean()
    rows = []
    for key, own in groups.groupby(list(keys), sort=False):
        found = one_sample(own[tested].to_numpy(float))
        row = dict(zip(keys, key, strict=True)) | dict(own.mean())
        row |= {"low": found.low, "high": found.high}
        rows.append(row | ({"p": found.p} if tested == "difference" else {}) | {"n": found.n})
    return pd.DataFrame(rows)


def units(answers: Answers, contrast: Contrast) -> pd.DataFrame:
    """Return each unit's two values in a contrast."""
    sides = pd.DataFrame(contrast.values[:2].T, answers.groups, [contrast.a, contrast.b])
    table = sides.rename_axis(index="unit", columns="condition").unstack().dropna()
    return table.rename("value").reset_index()[["unit", "condition", "value"]]


def second_answers(answers: Answers) -> pd.DataFrame:
    """Return first and last accuracy, of the people and each rule, where there are two answers."""
    rows = answers.rows[
        answers.rows["kind"].isin(["person", "rule"]) & (answers.rows["of"] != JOINT)
    ]
    rows = rows[rows["condition"].isin(rows.dropna(subset="switched")["condition"])]
    changed = (rows["vote"] != rows["last_vote"]).astype(float).where(rows["vote"].notna())
    rows = rows.assign(switched=changed)
    names = {
        "switched": "switched",
        "first": "first_accuracy",
        "last": "accuracy",
        "difference": "gain",
    }
    members = pd.DataFrame({name: per(rows, outcome, _MEMBER) for name, outcome in names.items()})
    return over_groups(members, ["condition", "of"], "difference")


def following(answers: Answers) -> pd.DataFrame:
    """Return how often people answered as advised, when the advice was right, wrong, and either.

    Before a second answer, only advice against the first counts. Before a first answer nobody
    knows what the person would have said, so either is the pull of the advice: how much more often
    they gave an answer when it was advised than when the other was, on trials of the same truth.
    """
    people, parts = answers.people, []
    before = people[people["advice"].isin([0, 1]) & people["vote"].notna()]
    against = people[people["advice_2"] == 1 - people["vote"]]
    for stage, rows, advice, vote in (
        (1, before, "advice", "vote"),
        (2, against, "advice_2", "last_vote"),
    ):
        right = rows[advice] == rows["truth"]
        for kind, own in {"right": rows[right], "wrong": rows[~right], "either": rows}.items():
            cells, followed = Cells(own, ["condition"]), np.asarray(own[vote] == own[advice], float)
            table = cells.index.to_frame().assign(stage=stage, advice=kind)
            table["trials"], table["times"] = (
                np.bincount(cells.ids),
                cells.sum(followed).astype(int),
            )
            table["followed"], table["low"], table["high"] = shares(cells, followed, "group")
            table["n"] = own.groupby("condition")["group"].nunique()
            table.loc[table["n"] < FEWEST_PAIRS, ["low", "high"]] = np.nan
            if (stage, kind) == (1, "either") and len(own):
                pull = over_groups(_pull(own), ["condition"], "followed")
                figures = ["followed", "low", "high"]
                table[figures] = pull.set_index("condition")[figures] if len(pull) else np.nan
            parts.append(table.reset_index(drop=True))
    return pd.concat(parts).sort_values("condition", kind="stable")


def _pull(rows: pd.DataFrame) -> pd.DataFrame:
    said = rows.groupby(["condition", "group", "member", "truth", "advice"])["vote"].mean()
    sides = said.unstack("advice").reindex(columns=[0.0, 1.0])
    return (sides[1.0] - sides[0.0]).to_frame("followed")


def best_member(answers: Answers) -> pd.DataFrame:
    """Return each rule's accuracy beside the best member's, on other trials and in hindsight."""
    members, rules, rows = members_of(answers), answers.rows[answers.rows["kind"] == "rule"], []
    among = {PEOPLE: members[members["kind"] != "machine"]}
    among |= {"people and machines": members} if answers.machines else {}
    for name, candidates in among.items():
        for (condition, of), decided in rules.groupby(["condition", "of"], sort=False):
            values = of_sides(
                answers, "accuracy", beside_best_member(decided, candidates, "accuracy")
            )
            found = Contrast("accuracy", of, of, BEST_MEMBER, values)
            lead, (own, hindsight, best) = found.difference, found.means
            figures = own, best, hindsight, lead.value, lead.low, lead.high, lead.p, lead.n
            rows += [(name, condition, of, *figures)] if lead.n else []
    columns = "among condition of accuracy best best_in_hindsight difference low high p n"
    return pd.DataFrame(rows, columns=columns.split())


def slopes(answers: Answers) -> pd.DataFrame:
    """Return each group's psychometric slopes, its collective benefit, and what is predicted.

    Members who share their confidence truthfully reach the sum of their slopes over the root of
    their number (Bahrami et al. 2010). `similarity` is the least slope over the greatest.
    """
    keys, joint = ["condition", "session"], answers.of(JOINT)
    people = answers.people.merge(joint[["session", "trial"]])
    own = per(people.assign(last_vote=people["vote"]), "slope", [*keys, "member"]).groupby(keys)
    table = pd.DataFrame({"best": own.max(), "joint": per(joint, "slope", keys)})
    table["predicted"] = own.sum().where(own.count() == own.size()) / np.sqrt(own.size())
    table["similarity"] = own.min() / own.max()
    table["benefit"] = table["joint"] / table["best"]
    table["predicted_benefit"] = table["predicted"] / table["best"]
    return table[table["best"] > 0].dropna().reset_index()


def rating_gaps(answers: Answers) -> pd.DataFrame:
    """Return how far apart partners' mean ratings lie, and in pairs how they correlate."""
    if (people := answers.people.dropna(subset="rating")).empty:
        return pd.DataFrame()
    table = over_groups(per(people, "rating_gap", _MEMBER).to_frame("gap"), ["condition"], "gap")
    means = people.groupby(["condition", "session", "member"])["rating"].mean()
    # The correlation depends a little on who is first, so 9 must come before 10.
    means = means.iloc[np.argsort(means.index.get_level_values("member").str.len(), kind="stable")]
    partners = means.groupby(["condition", "session"]).agg(["first", "last", "size"])
    correlations = {
        condition: pairs["first"].corr(pairs["last"])
        for condition, pairs in partners[partners["size"] == 2].groupby("condition")
        if pairs[["first", "last"]].nunique().min() >= FEWEST_PAIRS
    }
    return table.assign(correlation=table["condition"].map(correlations)) if len(table) else table


def metacognition(answers: Answers) -> pd.DataFrame:
    """Return how well each kind of confidence knows right from wrong.

    The AUC has the interval. Ratings also get their Brier score, and meta-d' over d'.
    """
    people, parts = answers.people, []
    for outcome, measure in _KNOWING.items():
        columns = {"auc": outcome}
        if outcome == "rating_auc":
            columns |= {"brier": "brier"} | ({"m_ratio": "m_ratio"} if answers.sides_known else {})
        members = pd.DataFrame({name: per(people, each, _MEMBER) for name, each in columns.items()})
        parts.append(over_groups(members, ["condition"], "auc").assign(measure=measure))
    order = ["measure", "condition", "auc", "low", "high", "n", "brier", "m_ratio"]
    return pd.concat(parts).reindex(columns=order)


def by_scene(answers: Answers, always: Collection[str | None]) -> pd.DataFrame:
    """Return the last answers' accuracy at each level of each further column that has a few.

    A column of many numbers is cut into sixths, each named by its median, if `always` names it.
    """
    rows, parts = answers.rows[answers.rows["kind"] != "recorded"], {}
    for name in answers.further.columns.drop(["session", "block", "condition"], errors="ignore"):
        cells = answers.further.loc[rows.index, name]
        named = column_key(name) in (column_key(each or "") for each in always)
        if (levels := _levels(cells[cells != ""], named, rows["scene"].nunique())) is not None:
            own = rows.assign(level=levels).dropna(subset="level")
            members = per(own, "accuracy", ["level", *_MEMBER]).to_frame("accuracy").sort_index()
            parts[name] = over_groups(members, ["condition", "of", "level"], "accuracy")
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, names=["column"]).reset_index("column")
    return table.assign(low=table["low"].clip(0, 1), high=table["high"].clip(0, 1))


def _levels(cells: pd.Series, always: bool, scenes: int) -> pd.Series | None:
    numbers = numbers_in(cells)
    levels = numbers if numbers.notna().all() else cells
    if levels is numbers and always and numbers.nunique() > _MOST_LEVELS:
        return numbers.groupby(pd.qcut(numbers, _BINS, duplicates="drop")).transform("median")
    return (
        levels
        if 2 <= levels.nunique() <= min(_MOST_LEVELS, scenes / _FEWEST_SCENES_A_LEVEL)
        else None
    )


def forms(answers: Answers) -> pd.DataFrame:
    """Return each person's score in each showing of a form."""
    scores = [answers.rows_for(name, PEOPLE) for name in dict.fromkeys(answers.forms.get("of", ()))]
    return pd.concat(scores).drop(columns="of") if scores else pd.DataFrame()
