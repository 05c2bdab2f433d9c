"""A vote table, with a row for each participant and trial, as the tidy table."""

from pathlib import Path

import numpy as np
import pandas as pd

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import Setting
from cyborg.analysis.table.answers import COLUMNS, MOST_PEOPLE, Answers, numbers_in, units_of
from cyborg.analysis.table.moments import find_moments
from cyborg.analysis.table.vote_cells import VoteCells, VoteOptions
from cyborg.protocol.analysis import PEOPLE, Analysis
from cyborg.protocol.engines import Decoder
from cyborg.record.state.trial import JOINT
from cyborg.util.errors import refusal
from cyborg.util.tables.stand_ins import MISSING

MOST_CONDITIONS = 24
_LONGEST_LIKERT_SCALE = 10


def read_votes(path: Path, options: VoteOptions | None = None) -> Answers:
    """People and trials are in the order of their ids, whatever the order of the rows."""
    options = options or VoteOptions()
    table = VoteCells(path, options)
    rows, remarks = table.rows, table.remarks
    _seat(rows, remarks)
    _name_scenes(rows, options.own_trials, remarks)
    rows = table.checked()
    if (people := rows["participant"].nunique()) > MOST_PEOPLE:
        raise refusal(f"it has {people:,} people; {MOST_PEOPLE:,} is the most", path)

    rows = rows.sort_values(["participant", "scene"], ignore_index=True)
    scene, names = pd.factorize(rows["scene"], sort=True)
    moments, moment_sources = _moments(rows.groupby(scene)["moment"].max(), names)
    conditions = _conditions(rows["condition"], remarks)
    rows = rows.assign(
        group=units_of(rows["session"], rows["participant"]),
        trial=scene,
        scene=scene,
        moment=moments[scene],
        condition=rows["condition"].where(rows["condition"].isin(conditions), ""),
        kind="person",
        of=PEOPLE,
        member=rows["participant"],
        last_vote=rows["vote"],
        last_rating=rows["rating"],
        stated=_as_probability(rows["rating"]),
        level_text=rows["level"],
        level=numbers_in(rows["level"]),
    )
    with_joint = rows["joint"].notna().groupby([rows["session"], rows["condition"]])
    rows["together"] = with_joint.transform("any").astype(float)
    rows = pd.concat([rows, _joint_rows(rows)], ignore_index=True)
    met = rows[rows["condition"] != ""].groupby("group")["condition"].nunique()
    rated, decoded = rows["rating"].notna().any(), rows["confidence"].notna().any()
    # A vote without a rating gets the table's mean. No share of targets is assumed.
    neutral_rating = float(rows["rating"].mean()) if rated else 1.0
    wanted = {"majority": True, "reported": rated, "bayes": True, "bci": decoded}
    level = table.level_name if rows["level"].notna().any() else None
    further = {level: "level_text", options.by: "by"}
    return Answers(
        rows.reindex(columns=COLUMNS),
        groups=tuple(sorted(rows["group"].unique())),
        conditions=conditions,
        paired=bool(met.empty or (met > 1).mean() >= 0.5),
        plan=Analysis(level=level),
        rules=tuple(rule for rule, given in wanted.items() if given),
        setting=Setting(Crowd(target_share=0.5), Decoder().neutral_weight, neutral_rating),
        scene_names=list(names),
        moment_sources=moment_sources,
        further=pd.DataFrame({name: rows[role] for name, role in further.items() if name}),
        remarks=tuple(remarks),
    )


def _seat(rows: pd.DataFrame, remarks: list[str]) -> None:
    """Add the column `session`, and tell people apart who are numbered within each group."""
    alone = rows["group"].str.lower().isin(MISSING)
    sizes = rows[~alone].groupby("group")["participant"].nunique()
    if len(sizes) > 1 and sizes.max() == rows["participant"].nunique():
        rows["participant"] = rows["group"] + "/" + rows["participant"]
        remarks.append("Every group has the same codes for its people, so each has its own people.")
    if len(sizes):
        people = " to ".join(map(str, sorted({sizes.min(), sizes.max()})))
        remarks.append(
            f"The column group is taken to say who sat together: {len(sizes):,} of {people} each. "
            "If it does not, add --column group=none."
        )
    if rows["joint"][alone].notna().any():
        remarks.append("Joint answers without a group are not used; name it: --column group=NAME.")
    rows["joint"] = rows["joint"].mask(alone)
    rows["session"] = rows["group"].mask(alone, "only " + rows["participant"])


def _name_scenes(rows: pd.DataFrame, own_trials: bool, remarks: list[str]) -> None:
    """Add the column `scene`: the trial's id, with the group and condition if it counts in them."""
    grouped = (rows["session"] == rows["group"]).any()
    if grouped and not own_trials and rows.groupby("trial")["truth"].nunique().gt(1).mean() > 0.5:
        own_trials = True
        remarks.append("Trial ids recur with other truths, so each group has trials of its own.")
    within = rows["session"] + " " + (rows["condition"] + " ").str.lstrip() if own_trials else ""
    rows["scene"] = within + rows["trial"]


def _moments(named: pd.Series, scenes: pd.Index) -> tuple[np.ndarray, tuple[str, ...]]:
    cells = zip(scenes.tolist(), named.tolist(), strict=True)
    return find_moments([(scene, scene, {"moment": moment}) for scene, moment in cells])


def _conditions(cells: pd.Series, remarks: list[str]) -> tuple[str, ...]:
    """A condition may well be called none, so only an empty cell, or NA, is no condition."""
    unnamed = cells.str.lower().isin(MISSING - {"none", "null"})
    names = tuple(sorted(cells[~unnamed].unique()))
    if len(names) > MOST_CONDITIONS:
        remarks.append(f"The column condition has over {MOST_CONDITIONS} values: none is compared.")
        return ()
    if names and unnamed.any():
        remarks.append(f"{unnamed.sum():,} rows name no condition.")
    if len({name.casefold() for name in names}) < len(names):
        remarks.append("Some conditions differ only in their capitals, and are kept apart.")
    return names


def _as_probability(ratings: pd.Series) -> pd.Series:
    """A scale of a few points is stretched from 0 to 1, as the quadratic scoring rule does."""
    lowest, highest = ratings.min(), ratings.max()
    if highest <= 1:
        return ratings
    if _LONGEST_LIKERT_SCALE < highest <= 100:
        return ratings / 100
    return (ratings - lowest) / (highest - lowest)


def _joint_rows(rows: pd.DataFrame) -> pd.DataFrame:
    given = rows.dropna(subset="joint").drop_duplicates(["session", "trial"])
    kept = [
        "session",
        "group",
        "trial",
        "scene",
        "moment",
        "condition",
        "truth",
        "level",
        "level_text",
        "by",
    ]
    return given[kept].assign(
        kind="rule", of=JOINT, member=JOINT, last_vote=given["joint"], together=1.0, announced=1.0
    )
