"""A study's sessions as one tidy table, with the contrasts beside it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from cyborg.analysis.measures.cells import credit
from cyborg.analysis.results import Results
from cyborg.analysis.table import sessions
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.tables.of_members import members
from cyborg.api.session import Session, read_record
from cyborg.storage.folder import SessionFolder
from cyborg.study.register import sessions_folder
from cyborg.util.tables.csv_rows import unshadowed

_Path = str | os.PathLike[str]


def open_study(
    path: _Path | Sequence[_Path],
    verify: bool = True,
    mix_protocols: bool = False,
    mix_kinds: bool = False,
) -> "Study":
    """Open a study's folder, a folder of sessions, or a list of sessions, to read only.

    As in `cyborg analyse`, sessions of different protocols or kinds of data are refused unless
    they are to be mixed. `verify=False` skips the checksums.
    """
    paths = [Path(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    inner = (sessions_folder(each / "protocol.yaml") for each in paths)
    paths = [own if own.is_dir() else each for each, own in zip(paths, inner, strict=True)]
    return Study(sessions.open_sessions(paths, mix_protocols, mix_kinds), verify)


class Study:
    """Each table gains `session` and `group`, the independent unit: the session, or the first of
    several that have a person in common."""

    def __init__(self, folders: Mapping[str, SessionFolder], verify: bool) -> None:
        records = {name: read_record(folder, verify) for name, folder in folders.items()}
        self.sessions = {name: Session(folders[name], each) for name, each in records.items()}
        opened = [sessions.Session(name, folders[name], each) for name, each in records.items()]
        self._results = Results(of_sessions(opened))
        self._rows = self._results.everything.rows.assign(
            excluded=1 * (self._results.reasons != "")
        )

    def __repr__(self) -> str:
        return f"<Study of the sessions {', '.join(self.sessions)}>"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each person and scored trial: no machines, recorded teammates or broken trials.

        `last_correct` is 1 or 0 as the scoreboard counts, and `excluded` is by the plan.
        """
        rows = self._rows[self._rows["kind"] == "person"]
        rows = rows.assign(last_correct=credit(rows).astype(int))
        added = ("last_vote", "last_correct", "excluded")
        table = self._joined("trials", added).query("kind == 'person'")
        spelt = {code.casefold(): code for code in rows["member"].unique()}
        table = table.assign(member=table["member"].str.casefold().map(spelt))
        return table.merge(rows[["session", "trial", "member", *added]])

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each trial, stage and rule."""
        out = self._rows.loc[self._rows["excluded"] == 1, ["session", "trial"]].drop_duplicates()
        table = self._joined("decisions", ("excluded",)).merge(out.assign(excluded=1), how="left")
        return table.fillna({"excluded": 0}).astype({"excluded": int})

    @cached_property
    def advice(self) -> pd.DataFrame:
        """A row for each opinion that a person was shown."""
        return self._joined("advice")

    @cached_property
    def forms(self) -> pd.DataFrame:
        """A row for each item of a form that a person has answered or skipped."""
        return self._joined("forms")

    @cached_property
    def form_scores(self) -> pd.DataFrame:
        """A row for each person and showing of a form: the mean of its scales."""
        return self._results.everything.forms.drop(columns="of")

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """The rows of `analyse`'s contrasts.csv, the planned one first."""
        return self._results.contrasts_table

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The rows of findings.csv, as `analyse --as-recorded` writes them."""
        return self._results.findings_table

    @cached_property
    def members(self) -> pd.DataFrame:
        """Each person's row of members.csv, and each machine's figures as it voted live."""
        return members(self._results.answers)

    def _joined(self, name: str, added: Sequence[str] = ()) -> pd.DataFrame:
        """A manifest's own column gives way to ours."""
        table = pd.concat({key: getattr(each, name) for key, each in self.sessions.items()})
        table.columns = unshadowed(table.columns, ("session", "group", *added))
        sessions = table.index.get_level_values(0)
        groups = dict(zip(self._rows["session"], self._rows["group"], strict=True))
        table.insert(0, "group", sessions.map(groups))
        table.insert(0, "session", sessions)
        return table.reset_index(drop=True)
