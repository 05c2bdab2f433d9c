"""The tables of what was decided as the groups sat there. Nothing is fitted again."""

from collections.abc import Sequence

import pandas as pd

from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.sessions import Session
from cyborg.analysis.tables.of_members import rates
from cyborg.record.state.trial import JOINT

GROUP = "group"
"""The name and the kind of whichever rule spoke for the group in each trial."""


def basis(sessions: Sequence[Session]) -> str:
    """Return the words for how these sessions' decisions came about."""
    replayed = {bool(session.folder.info.replay_of) for session in sessions}
    return " or ".join("replayed trial by trial" if r else "decided live" for r in sorted(replayed))


def _by_stage(answers: Answers) -> pd.DataFrame:
    """Return the rows once for each stage, with its answer as `last_vote`, and with the GROUP's."""
    rows, parts = answers.rows[answers.rows["kind"] != "recorded"], []
    twice = rows["session"].isin(rows.dropna(subset="switched")["session"])
    first = rows[rows["of"] != JOINT].assign(
        last_vote=rows["vote"], announced=rows["announced_first"]
    )
    for stage, own in {1: first, 2: rows[twice & (rows["kind"] != "machine")]}.items():
        spoke = own[own["announced"] == 1].assign(member=GROUP, kind=GROUP, announced=0)
        parts.append(pd.concat([spoke, own]).assign(stage=stage))
    return pd.concat(parts).assign(name=lambda table: table["member"])


def live(answers: Answers, sessions: Sequence[Session]) -> pd.DataFrame:
    """Return each session's scores. At stage 2, whoever was not asked again keeps their answer."""
    cells = Cells(_by_stage(answers), ["session", "name", "kind", "stage"])
    table, named = (
        rates(cells, answers.sides_known),
        {session.name: session for session in sessions},
    )
    table.insert(1, "group_size", [named[name].size for name in table["session"]])
    table.insert(5, "basis", [basis([named[name]]) for name in table["session"]])
    table.insert(6, "data", [named[name].folder.info.data for name in table["session"]])
    table.insert(7, "announced", cells.sum(cells["announced"]) > 0)
    return table


def live_by(answers: Answers, column: str) -> pd.DataFrame:
    """Return the accuracy of people, groups and machines in each condition, or in each block.

    That of people, and of groups, is the mean of each one's own.
    """
    rows = _by_stage(answers)
    rows = rows.assign(**{column: answers.further.loc[rows.index, column].to_numpy()})
    rows = rows[rows["kind"] != "rule"].assign(trials=1)
    rows["name"] = rows["name"].where(rows["kind"] == "machine", "")
    rows["member"] = rows["member"].where(rows["kind"] == "person", rows["session"])
    keys = [column, "kind", "stage", "name"]
    table = per(rows, "accuracy", [*keys, "member"]).groupby(keys, sort=False).mean()
    trials = rows.drop_duplicates([*keys, "session", "trial"]).groupby(keys)["trials"].sum()
    return pd.DataFrame({"trials": trials, "accuracy": table}, table.index).reset_index()


def live_headline(answers: Answers, members: pd.DataFrame, grouped: bool) -> pd.DataFrame:
    """Return the accuracy of the groups' decisions, of people's answers and of each machine."""
    people, figures = members[members["kind"] == "person"], {}
    if grouped:
        decided = answers.rows[answers.rows["announced"] == 1]
        figures[GROUP] = per(decided, "accuracy", ["group"]).mean()
    figures["people"] = people["accuracy"].mean()
    if answers.has("switched"):
        figures["first_answers"] = people["first_accuracy"].mean()
    figures |= {
        name: per(answers.of(name), "accuracy", ["group"]).mean() for name in answers.machines
    }
    return pd.DataFrame({"figure": figures.keys(), "value": figures.values()}).dropna()
