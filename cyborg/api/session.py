"""A session as pandas tables and MNE objects."""

import os
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import mne
import pandas as pd

from cyborg.analysis.continuous.person import PersonEeg, person_eeg
from cyborg.analysis.continuous.raw import SessionRaw
from cyborg.analysis.continuous.trigger_lags import TriggerLags, trigger_lags
from cyborg.api.epochs import as_decoded, cut
from cyborg.api.further import further_streams
from cyborg.protocol.protocol import Protocol
from cyborg.storage.advice_rows import advice_columns, advice_rows
from cyborg.storage.eeg import montage_of, recorded_answers
from cyborg.storage.folder import DataKind, SessionFolder
from cyborg.storage.form_rows import FORM_COLUMNS, form_rows
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import Row, all_trial_rows, decision_columns, decision_rows, trial_columns
from cyborg.storage.summary import summarise
from cyborg.util.errors import InputError, refusal


def open_session(path: str | os.PathLike[str], verify: bool = True) -> "Session":
    """Open a session's folder, to read only. Raises InputError if a recording was altered.

    `verify=False` skips the checksums, which take a few seconds for each gigabyte.
    """
    folder = SessionFolder.open(Path(path).resolve())
    return Session(folder, read_record(folder, verify))


def read_record(folder: SessionFolder, verify: bool) -> RecordedSession:
    """Read a session's messages. Refuse an altered recording, and warn of one cut short."""
    record = RecordedSession(folder, checked=verify)
    if record.altered:
        raise InputError(*record.altered)
    for fault in record.unfinished:
        warnings.warn(str(fault), stacklevel=3)
    return record


class Session:
    """Its tables are made from the recordings, and have the columns of the folder's own."""

    def __init__(self, folder: SessionFolder, record: RecordedSession) -> None:
        self._folder, self._record = folder, record
        self._eeg: dict[str, PersonEeg | None] = {}
        self.path: Path = folder.path
        self.data: DataKind = folder.info.data
        self.protocol: Protocol = folder.protocol
        self.participants: tuple[str, ...] = tuple(m.participant for m in folder.members.values())

    def __repr__(self) -> str:
        people, trials = ", ".join(self.participants), len(self._record.closed(practice=False))
        return f"<Session {self.path.name}: {self.data} data, {trials} trials, {people}>"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each member and trial, without practice."""
        return self._trials(practice=False)

    @cached_property
    def practice(self) -> pd.DataFrame:
        return self._trials(practice=True)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each trial, stage and rule."""
        return _frame(decision_rows(self._folder, self._record), decision_columns(self._folder))

    @cached_property
    def advice(self) -> pd.DataFrame:
        """A row for each opinion that a person was shown, and what they then said."""
        return _frame(advice_rows(self._folder, self._record), advice_columns(self._folder))

    @cached_property
    def forms(self) -> pd.DataFrame:
        """A row for each item of a form that a person has answered or skipped."""
        return _frame(form_rows(self._folder, self._record), FORM_COLUMNS)

    def streams(self, participant: str | None = None) -> dict[str, pd.DataFrame]:
        """Return a person's further streams, such as gaze, or without a person the room's.

        Each has a column for each channel, by `time_s` on the session's clock, as `onset_s` is.
        """
        seat = None if participant is None else self._seat(participant)
        return further_streams(self._folder.recordings(seat))

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each person, machine and rule, with the terminal's figures and pay."""
        summary, voters = summarise(self._folder, self._record), self._folder.voters
        rows = [
            {"name": voters[name].participant if kind == "person" else name, "kind": kind}
            | {share: getattr(score, share) for share in ("accuracy", "sensitivity", "specificity")}
            | {"trials": len(score.votes), "no_vote": score.missing}
            | {"pay": summary.pay.get(name) if kind == "person" else None}
            for kind, scores in zip(
                ("person", "machine", "rule"), vars(summary.scores).values(), strict=True
            )
            for name, score in scores.items()
        ]
        return _frame(rows, ())

    @property
    def votes(self) -> pd.DataFrame:
        """The first answers' vote table. `trial` names the scene, so sessions can be joined."""
        own = (
            self._trials(practice=False)
            .query("member in @self.participants")
            .dropna(subset="truth")
        )
        shown = self._record.showings(self._folder.schedule).items()
        keys = {number: showing.item.scene_id for number, showing in shown}
        visit = self._folder.schedule.visit
        scenes = own["trial"].map(keys).astype(str) + (f"-visit{visit}" if visit > 1 else "")
        showing = own.groupby([own["member"], scenes]).cumcount() + 1
        columns = {
            "participant": own["member"],
            "trial": scenes + "-" + showing.astype(str),
            "vote": own["vote"],
            "truth": own["truth"],
            "confidence": own["rating"],
            "rt_ms": own["rt_ms"],
            "p_correct": own["confidence"],
            "eeg_evidence": own["eeg_evidence"],
            "took_part": (own["status"] != "dropped").astype(int),
            "data": own["data"],
        }
        columns |= {"condition": own["condition"]} if self.protocol.conditions else {}
        return pd.DataFrame(columns).reset_index(drop=True)

    def raw(self, participant: str) -> mne.io.BaseRaw:
        """Return the EEG as recorded, in volts, with steps, responses and gaps as annotations.

        It stays on the disk until `load_data()`.
        """
        seat = self._seat(participant)
        if seat not in self._eeg:
            self._eeg[seat] = person_eeg(self._folder, self._record, seat)
        if (eeg := self._eeg[seat]) is None:
            raise refusal(f"no EEG of {participant} was recorded", self.path)
        return SessionRaw(eeg)

    def epochs(
        self,
        participant: str,
        lock: str = "response",
        tmin: float = -1.0,
        tmax: float = 0.5,
        baseline: tuple[float | None, float | None] | None = (None, None),
        raw: mne.io.BaseRaw | None = None,
    ) -> mne.Epochs:
        """Cut epochs from this person's `raw`, which you may have filtered or resampled.

        `lock` is "response", "scene" or another annotation of a trial, such as "advice".
        Their metadata are the person's rows of `trials`. Those across a gap, or with dead EEG, are
        dropped.
        """
        raw = self.raw(participant) if raw is None else raw
        return cut(raw, self._rows_of(participant), lock, (tmin, tmax), baseline)

    def decoder_epochs(self, participant: str) -> mne.EpochsArray:
        """Return the very epochs that the decoder judged, with the same metadata."""
        seat, settings = self._seat(participant), self.protocol.decoder
        info = self.raw(participant).info
        answers = recorded_answers(self._folder, self._record, seat, settings)
        rows = self._rows_of(participant)
        return as_decoded(answers, rows, montage_of(self._folder, seat), settings, info)

    def trigger_lags(self) -> list[TriggerLags]:
        """Return, for each seat with a trigger box, how long after its marker each code came."""
        return trigger_lags(self._folder, self._record)

    def _trials(self, practice: bool) -> pd.DataFrame:
        rows = all_trial_rows(self._folder, self._record, practice)
        return _frame(rows, trial_columns(self._folder))

    def _rows_of(self, participant: str) -> pd.DataFrame:
        """Columns that the user has added to `trials` come along."""
        code = self._folder.members[self._seat(participant)].participant
        return self.trials[self.trials["member"] == code].set_index("trial", drop=False)

    def _seat(self, participant: str) -> str:
        for seat, member in self._folder.members.items():
            if member.participant.lower() == participant.lower():
                return seat
        people = ", ".join(self.participants)
        raise refusal(f"there is no participant {participant}; there are {people}", self.path)


def _frame(rows: Iterable[Row], columns: Sequence[str]) -> pd.DataFrame:
    """Yes and no become 1 and 0, and what is missing NaN, as if the table were read from disk."""

    def plain(value: object) -> object:
        return float("nan") if value is None else int(value) if isinstance(value, bool) else value

    listed = [{name: plain(value) for name, value in row.items()} for row in rows]
    return pd.DataFrame(listed, columns=None if listed else list(columns))
