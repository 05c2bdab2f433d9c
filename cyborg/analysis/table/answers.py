"""The tidy table from which every result is made, whether of sessions, a vote table or `power`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csgraph

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import Setting
from cyborg.protocol.analysis import FORM, PEOPLE, Analysis, visit_name
from cyborg.util.tables.csv_rows import column_key

TABLE = "vote table"
MOST_PEOPLE = 2000
_OF_FORMS = ("session", "group", "member", "visit", "condition", "form", "showing", "of")
COLUMNS = {
    "session": "Who sat together; a person who sat alone has one of their own.",
    "group": "The unit of a test: the session, joined to all that have a person in common with it.",
    "visit": "Which of these people's visits it was.",
    "trial": "Its number in the session.",
    "scene": "One number for one showing of a stimulus, to whomever and in whichever session.",
    "moment": "One number for scenes that are not independent, such as frames of one passage.",
    "condition": "Empty without any.",
    "kind": "person, recorded (a teammate of an earlier session), machine or rule.",
    "of": "people, recorded, or the name of the machine or the rule.",
    "member": "A person's code, or the name of the machine or the rule.",
    "truth": "1 for the first of the two answers, such as present, and 0 for the second.",
    "vote": "The first answer; NaN for a missing one.",
    "last_vote": "The second answer, or else the first.",
    "switched": "Whether the first answer was changed; NaN in a trial of one answer.",
    "missed_second": "1 where a second answer was due and not given.",
    "rt_ms": "Of the first answer.",
    "rating": "Of the first answer.",
    "last_rating": "The trial's last, whichever answer it was of.",
    "stated": "The chance of a right first answer by the rating, or by a machine's or rule's odds.",
    "confidence": "A person's decoded chance of being right, or the weight of a machine's vote.",
    "eeg_evidence": "The EEG's part of that confidence, in log-odds.",
    "rating_evidence": "The EEG's log-odds of a high rating, from a decoder that learns ratings.",
    "eye_evidence": "The same from the eyes alone, as a control.",
    "muscle_evidence": "The same from muscle alone.",
    "clean_evidence": "The same from the EEG without either.",
    "distance": "A machine's, from the best face to the target.",
    "faces": "How many a machine found; NaN if it looked for none.",
    "advice": "What most of the others advised before the first answer; 0.5 where they were split.",
    "advice_2": "The same before the second.",
    "together": "1 if the people of this condition were shown each other's opinions.",
    "announced": "1 for the rule that spoke for the group in the end.",
    "announced_first": "The same for the first answers.",
    "withdrawn": "1 for a rule that counted the vote of someone who has withdrawn since.",
    "late_flip": "1 if the scene's timing is in doubt.",
    "level": "The strength of the stimulus, from the column that the plan names.",
}


@dataclass(frozen=True)
class Answers:
    """`rows` has COLUMNS, for each labelled trial and each member and rule that took part in it."""

    rows: pd.DataFrame
    groups: Sequence[object]
    """All, even those of which no row is left."""
    conditions: tuple[str, ...] = ()
    paired: bool = True
    """Whether a group goes through several conditions."""
    plan: Analysis = field(default_factory=Analysis)
    machines: tuple[str, ...] = ()
    rules: tuple[str, ...] = ("majority", "bayes")
    """Those by which groups are scored after the fact."""
    setting: Setting = field(default_factory=lambda: Setting(Crowd(0.5), 1, 1))
    data: str = TABLE
    """The kind of data, which every table and figure names."""
    answer_words: tuple[str, str] = ("present", "absent")
    sides_known: bool = True
    """False where only right and wrong were imported, so that a coin chose the truth."""
    scene_names: Sequence[str] = ()
    moment_sources: tuple[str, ...] = ()
    further: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The manifest's or the table's own columns, as text, with the index of `rows`."""
    remarks: tuple[str, ...] = ()
    """What was not taken as it stood."""
    fixed: tuple[str, ...] = ()
    """The conditions that every group goes through, even where the others are not `paired`."""
    forms: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A `score` for each person and showing of a form, whose outcome is in `of`."""

    def rows_for(self, outcome: str, of: str) -> pd.DataFrame:
        """Return the rows that an outcome is made of. A person who is left out has no forms."""
        if not outcome.startswith(FORM):
            return self.of(of)
        forms = self.forms.reindex(columns=[*_OF_FORMS, "score"])
        return forms[(forms["of"] == outcome) & forms["member"].isin(self.people["member"])]

    @cached_property
    def visits(self) -> list[int]:
        return (
            sorted(map(int, self.rows["visit"].dropna().unique())) if "visit" in self.rows else []
        )

    @cached_property
    def by_visit(self) -> "Answers":
        """The same with the visits as its conditions."""
        rows, forms = (
            table.assign(condition=table["visit"].map(lambda n: visit_name(int(n)), "ignore"))
            for table in (self.rows, self.forms.reindex(columns=[*_OF_FORMS, "score"]))
        )
        conditions = tuple(map(visit_name, reversed(self.visits)))
        return replace(self, rows=rows, forms=forms, conditions=conditions, paired=True)

    def of(self, name: str) -> pd.DataFrame:
        """Return the rows of the people, or of one machine or rule."""
        return self.rows[self.rows["of"] == name]

    @cached_property
    def people(self) -> pd.DataFrame:
        return self.of(PEOPLE)

    @cached_property
    def unit(self) -> str:
        """What a group is called: participant, where each is one person."""
        sizes = self.people.groupby("group", observed=True)["member"].nunique()
        return "participant" if (sizes == 1).all() else "group"

    def has(self, column: str) -> bool:
        """Whether any person has a value in this column."""
        return bool(self.people[column].notna().any())

    def only(self, kept: pd.Series) -> "Answers":
        return replace(self, rows=self.rows[kept])

    def without_plan(self) -> "Answers":
        return replace(self, plan=Analysis())

    def column(self, name: str) -> pd.Series | None:
        """Return one of the further columns for each row, however its name is spelt."""
        found = [own for own in self.further if column_key(own) == column_key(name)]
        return self.further.loc[self.rows.index, found[0]] if found else None


def numbers_in(cells: pd.Series) -> pd.Series:
    """Return a further column's finite numbers, with NaN for all else."""
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def linked(these: ArrayLike, shared: ArrayLike) -> NDArray[np.intp]:
    """Number the entries so that all have one number which are tied by something `shared`.

    That joins sessions which have a person in common, and people who have a scene in common.
    """
    (left, lefts), (right, rights) = (pd.factorize(pd.Series(each)) for each in (these, shared))
    size = len(lefts) + len(rights)
    ties = coo_array((np.ones(len(left), bool), (left, len(lefts) + right)), shape=(size, size))
    return np.asarray(csgraph.connected_components(ties, directed=False)[1][left], np.intp)


def units_of(sessions: pd.Series, people: pd.Series) -> pd.Series:
    """Return each entry's unit, which is named after its first session."""
    return sessions.groupby(linked(sessions, people)).transform("first")
