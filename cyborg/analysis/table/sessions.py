"""Opens the sessions of an analysis, and refuses those that should not be pooled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cyborg.protocol.facts import changes, protocol_facts
from cyborg.protocol.protocol import Protocol
from cyborg.record.state.session import Showing
from cyborg.record.state.trial import ClosedTrial
from cyborg.storage.folder import INFO_FILE, SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import TRIAL_COLUMNS, trial_columns, trial_rows
from cyborg.util.errors import Fault, InputError, refusal

MOST_SESSIONS = 200
_TEXTS = (
    "block", "condition", "member", "kind", "seat", "image", "status", "late", "data",
    "bad_channels", "status_2",
)  # fmt: skip


@dataclass(frozen=True)
class Session:
    """A session's folder and record, under a name that no other in the analysis has."""

    name: str
    folder: SessionFolder
    record: RecordedSession

    @cached_property
    def closed(self) -> list[ClosedTrial]:
        """Its closed trials beyond practice."""
        return self.record.closed(practice=False)

    @cached_property
    def showings(self) -> dict[int, Showing]:
        return self.record.showings(self.folder.schedule)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The rows of trials.tsv for those trials, with today's columns and no manifest's."""
        listed, stored = (
            trial_rows(self.folder, self.record, self.closed),
            trial_columns(self.folder),
        )
        rows = pd.DataFrame(list(listed), columns=stored).reindex(columns=TRIAL_COLUMNS)
        kinds = dict.fromkeys(TRIAL_COLUMNS, float) | dict.fromkeys(_TEXTS, str) | {"trial": int}
        texts = dict.fromkeys(_TEXTS, object)
        return rows.astype(texts).fillna(dict.fromkeys(_TEXTS, "")).astype(kinds)

    @property
    def size(self) -> int:
        """How many people voted in it, with recorded ones and those who have withdrawn."""
        return len(self.folder.voters) + self.folder.info.withdrawn


@dataclass(frozen=True)
class Reading:
    """What a look at one seat's recordings, or the group's, found beyond their messages."""

    session: str
    faults: tuple[str, ...] = ()
    trigger_lags: tuple[str, ...] = ()
    damaged: bool = False
    dead_epochs: int = 0
    """Of those that were decoded live."""
    member: str | None = None
    """Whose EEG was decoded again. Without one, the tables below are None."""
    decoded: pd.DataFrame | None = None
    """Columns for the person's rows of the tidy table, from models that had not seen the trial."""
    averages: pd.DataFrame | None = None
    patterns: pd.DataFrame | None = None


def open_sessions(
    paths: Sequence[Path], mix_protocols: bool = False, mix_kinds: bool = False
) -> dict[str, SessionFolder]:
    """Return them by a name of their own, the earliest first. A folder of sessions gives all."""
    found = [each for path in paths for each in _sessions_in(path)]
    if len(found) > MOST_SESSIONS:
        raise refusal(f"these are {len(found)} sessions; name at most {MOST_SESSIONS}")
    folders = sorted(map(SessionFolder.open, found), key=lambda f: (f.info.started, f.info.id))
    first, faults = folders[0], []
    recordings: dict[str, SessionFolder] = {}
    for folder in folders:
        if (same := recordings.setdefault(folder.info.recording_id, folder)) is not folder:
            message = f"this is the same session as {same.path}, or a replay of it; name only one"
            faults.append(Fault(message, folder.path))
        elif folder.info.data != first.info.data and not mix_kinds:
            kinds = f"this is {folder.info.data} data and {first.path} is {first.info.data}"
            faults.append(Fault(f"{kinds}; leave one out, or add --mix-kinds", folder.path))
        elif (listed := differences(first.protocol, folder.protocol)) and not mix_protocols:
            message = f"its protocol differs from that of {first.path} ({listed})"
            faults.append(
                Fault(f"{message}; analyse it apart, or add --mix-protocols", folder.path)
            )
    if faults:
        raise InputError(*faults)
    names = [folder.path.resolve().name for folder in folders]
    counts = Counter(names)
    return {
        name if counts[name] == 1 else f"{name} {folder.info.id[:6]}": folder
        for name, folder in zip(names, folders, strict=True)
    }


def _sessions_in(path: Path) -> list[Path]:
    if not path.is_dir():
        if not path.exists():
            raise refusal("there is no such session or table", path)
        raise refusal("a vote table is analysed alone; name one table, or only sessions", path)
    if (path / INFO_FILE).exists():
        return [path]
    return sorted(file.parent for file in path.glob(f"*/{INFO_FILE}")) or [path]


def differences(first: Protocol, other: Protocol) -> str:
    """Return the settings in which one protocol departs from the other, if any."""
    return "; ".join(changes(protocol_facts(first), protocol_facts(other)))
