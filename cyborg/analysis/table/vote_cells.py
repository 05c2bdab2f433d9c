"""Reads a vote table's cells as values, and finds the rows that cannot be right."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from cyborg.util.errors import refusal
from cyborg.util.tables import stand_ins
from cyborg.util.tables.codes import answers_among, code
from cyborg.util.tables.csv_rows import column_key
from cyborg.util.tables.sheet import Sheet

MOST_ROWS, MOST_MB = 1_000_000, 100
_REQUIRED = ("participant", "trial", "vote", "truth")
_NUMBERS = ("confidence", "rt_ms", "p_correct", "eeg_evidence")
_TEXTS = ("group", "condition", "moment", "level")
ROLES = (*_REQUIRED, *_NUMBERS, "joint", "took_part", *_TEXTS)
_USUAL_LEVEL = "contrast"
_LOST = ("na", "n/a", "nan", "#n/a", "#ref!", "#value!", "#div/0!")
_USUAL_MS = (30, 120_000)  # of a person's median
_FEWEST_TO_TELL = 4
_MOST_LEVEL_CHARACTERS = 100


@dataclass(frozen=True)
class VoteOptions:
    """What a user says about a vote table, where the table itself leaves a doubt."""

    present: Collection[str] = ()
    """The code for present, in columns whose codes do not show it."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A column's name, by its role."""
    own_trials: bool = False
    by: str | None = None
    no_rating: Collection[str] = ()
    """The numbers that stand for a missing rating."""


class VoteCells:
    """`rows` has a column for each role, with NaN or "" where the table has none.

    The table's `confidence` is called rating there, and its `p_correct` confidence, as elsewhere.
    """

    def __init__(self, path: Path, options: VoteOptions) -> None:
        named, by, self._no_rating = options.columns, options.by, options.no_rating
        self.remarks: list[str] = []
        self._columns = {role: column_key(named.get(role, role)) for role in ROLES}
        self._columns["by"] = column_key(by or "none")
        known = [*self._columns.values(), _USUAL_LEVEL]
        self._sheet = sheet = Sheet(path, known, max_rows=MOST_ROWS, max_mb=MOST_MB)
        if "level" not in (*named, *sheet.names):
            self._columns["level"] = _USUAL_LEVEL
        self.level_name = self._columns["level"]
        self._require(named, by)
        self._keep_trials()
        self._explain_codes(options.present)
        name = self._columns
        self.rows = pd.DataFrame(
            {role: sheet.texts(name[role], required=True) for role in ("participant", "trial")}
            | {role: sheet.texts(name[role]) for role in (*_TEXTS, "by")}
            | {role: sheet.flags(name[role]) for role in ("vote", "truth", "joint", "took_part")}
            | {
                "rating": sheet.numbers(name["confidence"]),
                "rt_ms": sheet.numbers(name["rt_ms"], is_time=True),
                "confidence": sheet.numbers(name["p_correct"], least=0, most=1),
                "eeg_evidence": sheet.numbers(name["eeg_evidence"]),
            }
        )
        self.rows["by"] = self.rows["by"].str[:_MOST_LEVEL_CHARACTERS]
        self._check_spellings()
        sheet.finish()

    def checked(self) -> pd.DataFrame:
        """Return each person's trials once, when `rows` has been given `session` and `scene`."""
        rows = self.rows.drop_duplicates()
        self._check_repeats(rows)
        rows = rows.assign(truth=rows.groupby("scene")["truth"].transform("first"))
        untold = rows[rows["truth"].isna()].drop_duplicates("scene")
        self._faults(untold, "trial {trial} has no truth in any row; fill it in or delete them")
        if rows["vote"].isna().all():
            self._sheet.fault(self._sheet.header, "the column vote is empty throughout")
        self._sheet.finish()
        rows = rows[rows["vote"].notna() | (rows["took_part"] != 0)].copy()
        rows.loc[rows["vote"].isna(), ["rating", "rt_ms", "confidence", "eeg_evidence"]] = None
        self._check_untimed(rows)
        self._blank(rows, "rating", "confidence", self._off_the_scale)
        self._blank(rows, "rt_ms", "rt_ms", stand_ins.among_response_times)
        self._into_ms(rows)
        # A weight below zero would turn a vote round.
        return rows.assign(rating=rows["rating"] - min(0, rows["rating"].min()))

    def _require(self, named: Mapping[str, str], by: str | None) -> None:
        sheet, found = self._sheet, self._sheet.found
        for role, name in self._columns.items():
            if name in sheet.names or (name == "none" and role not in _REQUIRED):
                continue
            if role == "by":
                sheet.fault(sheet.header, f"--by {by} names no column; {found}")
            elif role in named:
                sheet.fault(sheet.header, f"--column {role}={named[role]} names no column; {found}")
            elif role in _REQUIRED:
                remedy = f"name it with --column {role}=NAME"
                sheet.fault(sheet.header, f"the column {role} is missing; {found}; {remedy}")
        sheet.finish()

    def _keep_trials(self) -> None:
        """Leave out the rows with no trial, vote or truth, such as instructions."""
        sheet = self._sheet
        cells = zip(*(sheet.column(self._columns[role]) for role in _REQUIRED[1:]), strict=True)
        kept = [
            row
            for row, own in zip(sheet.rows, cells, strict=True)
            if not stand_ins.MISSING.issuperset(map(str.lower, own))
        ]
        if others := len(sheet.rows) - len(kept):
            self.remarks.append(f"Rows with no trial, vote or truth are left out: {others:,}.")
        sheet.rows = kept

    def _explain_codes(self, present: Collection[str]) -> None:
        sheet, name = self._sheet, self._columns
        votes, truths = (set(map(code, set(sheet.column(name[r])))) for r in ("vote", "truth"))
        yes, options = set(map(code, present)), answers_among(truths)
        if unused := yes - votes - truths:
            sheet.fault(sheet.header, f"--present {min(unused)} is in neither vote nor truth")
        remedy = "give that code with --present, or write present and absent"
        sheet.explain(name["truth"], yes=yes, remedy=remedy)
        for role in ("vote", "joint"):
            sheet.explain(name[role], yes=yes, partner=options, remedy=remedy)
        if blanks := votes - stand_ins.MISSING - set(answers_among(votes, options)):
            self.remarks.append(f"A vote of {' or '.join(sorted(blanks))} counts as missing.")

    def _faults(self, rows: pd.DataFrame, message: str) -> None:
        """Note a fault for each row. Its cells fill the message's fields."""
        for place, cells in zip(rows.index, rows.to_dict("records"), strict=True):
            self._sheet.fault(self._sheet.rows[place], message.format_map(cells), message)

    def _check_spellings(self) -> None:
        """A spreadsheet can respell an id, or lose it, which would split it in two."""
        rows = self.rows
        for role in ("participant", "trial"):
            ids = rows.drop_duplicates(role)
            ids = ids.assign(first=ids.groupby(ids[role].str.casefold())[role].transform("first"))
            message = f"is {role} {{{role}}} the same as {{first}}? Spell each one way"
            self._faults(ids[ids["first"] != ids[role]], message)
        lost = ids[ids["trial"].str.lower().isin(_LOST)]
        self._faults(lost, "trial is {trial}; fill it in or delete the row")
        numbers = pd.to_numeric(ids["trial"], errors="coerce")
        ids = ids.assign(first=ids.groupby(numbers)["trial"].transform("first")).dropna(
            subset="first"
        )
        # 1.1 and 1.10 are two trials if somebody has both.
        for place, trial, first in ids.loc[ids["first"] != ids["trial"], ["trial", "first"]][
            :100
        ].itertuples():
            voters = rows.loc[rows["trial"].isin([trial, first]), "participant"]
            if voters.is_unique:
                self._faults(ids.loc[[place]], message)

    def _check_repeats(self, rows: pd.DataFrame) -> None:
        rows = rows.assign(line=[self._sheet.rows[place].line for place in rows.index])
        own_trials = "if each group, or person, has trials of its own, add --own-trials"
        again = rows.assign(line=rows.groupby(["participant", "scene"])["line"].transform("first"))
        self._faults(
            again[again["line"] != rows["line"]],
            "{participant} has another row for trial {trial}, on line {line}; give each showing "
            "its own id, or add --own-trials if they count anew in each condition",
        )
        self._sheet.finish()
        for role, keys, remedy in (
            ("truth", ["scene"], f"one id must mean one stimulus for everyone; {own_trials}"),
            ("moment", ["scene"], "give it one"),
            ("joint", ["session", "scene"], "a group gives one"),
        ):
            given = rows[rows[role].notna() & (rows[role] != "")]
            first = given.groupby(keys)[[role, "line"]].transform("first")
            differing = given.assign(line=first["line"])[given[role] != first[role]]
            self._faults(
                differing, f"trial {{trial}} has another {role} on line {{line}}; {remedy}"
            )

    def _off_the_scale(self, ratings: list[float]) -> set[float]:
        """Return the numbers that are no rating, and ask about one that may be."""
        sure, doubtful = stand_ins.among_ratings(ratings)
        told = set(map(code, self._no_rating))
        if doubtful and not told:
            raise self._sheet.refusal(
                f"is a confidence of {min(doubtful):g} a rating? If it stands for none, add "
                f"--no-rating={min(doubtful):g}; if it is on the scale, add --no-rating=none"
            )
        return sure | {rating for rating in set(ratings) if code(str(rating)) in told}

    def _blank(
        self, rows: pd.DataFrame, column: str, name: str, find: Callable[[list[float]], set[float]]
    ) -> None:
        """Make the values that stand in for none missing."""
        if unreal := find(rows[column].dropna().tolist()):
            found = rows[column].isin(unreal)
            rows[column] = rows[column].mask(found)
            listed = stand_ins.listed(unreal)
            self.remarks.append(
                f"{name} is {listed} for {found.sum()} votes; it counts as missing."
            )

    def _check_untimed(self, rows: pd.DataFrame) -> None:
        """A program that writes 0 for no response time may write 0 for no vote too."""
        unreal = stand_ins.among_response_times(rows["rt_ms"].dropna().tolist())
        untimed = rows["vote"][rows["rt_ms"].isin(unreal)]
        suspect = _FEWEST_TO_TELL <= len(untimed) < rows["rt_ms"].count()
        if suspect and not untimed.any() and rows["vote"].any():
            raise refusal(
                f"all {len(untimed)} votes whose rt_ms is {stand_ins.listed(unreal)} are absent; "
                "empty their vote if nobody answered, or else their rt_ms",
                self._sheet.path,
            )

    def _into_ms(self, rows: pd.DataFrame) -> None:
        """Go by each person's median, since joined files can differ in their unit."""
        if rows["rt_ms"].count() < _FEWEST_TO_TELL:
            return
        least, most = _USUAL_MS
        usual = rows.groupby("participant")["rt_ms"].median()
        for person, ms in usual[(usual > most) | (usual * 1e3 < least)].items():
            message = f"rt_ms is about {ms:g} for {person}; give it in ms from the scene's onset"
            raise refusal(f"{message}, or delete the column", self._sheet.path)
        if (in_seconds := usual < least).any():
            scale = rows["participant"].map(in_seconds).map({True: 1e3, False: 1})
            rows["rt_ms"] = (rows["rt_ms"] * scale).round(6)
            self.remarks.append(
                f"rt_ms is too small for ms in {in_seconds.sum()} of {len(usual)} people: read as "
                "seconds."
            )
