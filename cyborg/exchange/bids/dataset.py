"""A BIDS dataset that export made: who is in it, and how a visit joins it."""

import re
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from mne_bids.config import BIDS_VERSION

from cyborg.exchange.bids.text_files import read_json, read_tsv, write_json, write_tsv
from cyborg.exchange.bids.visit import Visit
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.steps.listed import PUBLISHED_STEPS
from cyborg.storage.folder import SessionInfo
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import move

VERSION = 2  # in 1, every task is called detection
_DESCRIPTION, _PARTICIPANTS, _MARK = "dataset_description.json", "participants.tsv", "Cyborg"
_README = """{data} data, exported by cyborg through MNE-BIDS.

People saw a scene on each trial, and gave one of two answers. A decoder estimated
from their EEG how likely each answer was to be right, and their votes made a group's decision.

The EEG is as the amplifier sent it: not filtered and not re-referenced. Where samples were lost,
none are put in, and the event BAD_gap marks the place. Each events.json explains its table.
People who sat in one session have the same `group` in their scans.tsv. Someone without EEG has a
table of trials under beh/. Dates, host names and notes are left out.
"""
_PEOPLE_COLUMNS = {
    "code": {"Description": "The participant's code, with any - and _ that a label cannot hold."},
    "data": {"Description": "real, pilot, rehearsal or simulated."},
}
_SCAN_COLUMNS = {
    "group": {"Description": "A random id, the same for the people of one session."},
    "analysis": {"Description": "The id of the session, or of its replay, that was exported."},
    "trials": {"Description": "How many trials the session had finished, with practice."},
}


class Dataset:
    """Files that people may have edited are kept: only participants.tsv ever changes."""

    def __init__(self, root: Path, data: str) -> None:
        self.root, self._data, self._version = root, data, VERSION
        self._check()
        self._people = read_tsv(root / _PARTICIPANTS) if (root / _PARTICIPANTS).exists() else []
        if not all({"participant_id", "code"} <= row.keys() for row in self._people):
            message = "it has lost its column participant_id or code; put that back"
            raise refusal(message, root / _PARTICIPANTS, 1)
        self._codes = {row["participant_id"][4:]: row["code"] for row in self._people}
        self._planned: set[tuple[str, str]] = set()

    def subject(self, code: str) -> str:
        """Return the label of the person with this code, and keep it for them."""
        label = re.sub("[-_]", "", code)
        known = (*self._codes, *(path.name[4:] for path in self.root.glob("sub-*")))
        taken = next((other for other in known if other.lower() == label.lower()), None)
        if taken is None:
            self._codes[label] = code
        elif (owner := self._codes.get(taken, "someone else")).lower() != code.lower():
            raise refusal(
                f"{code} and {owner} would both be sub-{taken}, since a BIDS label holds no - or "
                f"_; pass --rename {code}=NEWCODE, which may be the other's if they are one person",
                self.root,
            )
        return taken or label

    @cached_property
    def scans(self) -> list[tuple[Path, dict[str, str]]]:
        """The visits that were there before this export: each one's folder and row."""
        tables = sorted(self.root.glob("sub-*/ses-*/*_scans.tsv"))
        return [(table.parent, row) for table in tables for row in read_tsv(table)]

    def task(self, protocol: Protocol) -> str:
        """Return a study's name as a label. The published task is called detection."""
        published = protocol.trial.steps == PUBLISHED_STEPS and not protocol.answers
        own = "" if published or self._version == 1 else re.sub("[^A-Za-z0-9]", "", protocol.name)
        return own[:32] or "detection"

    def next_session(self, subject: str, visit: int) -> str:
        """Return the visit's number as a label, or the next that is free."""
        number = visit
        while (key := (subject, f"{number:02}")) in self._planned or (
            self.root / f"sub-{subject}" / f"ses-{key[1]}"
        ).exists():
            number += 1
        self._planned.add(key)
        return key[1]

    def adopt(self, visit: Visit, draft: Path, written: Path) -> None:
        """Move a visit in from the dataset `draft`, on the same disk, whole or not at all."""
        info, made = visit.folder.info, draft / visit.place
        scan = {
            "filename": written.relative_to(made).as_posix(),
            "group": group_id(visit.folder.info.recording_id),
            "analysis": analysis_id(info),
            "trials": len(visit.record.closed()),
        }
        write_tsv(made / f"{visit.stem}_scans.tsv", [scan])
        write_json(made / f"{visit.stem}_scans.json", _SCAN_COLUMNS)
        self._describe(draft)
        label = f"sub-{visit.subject}"
        if all(row["participant_id"] != label for row in self._people):
            self._people.append({"participant_id": label, "code": visit.code, "data": self._data})
            write_tsv(draft / _PARTICIPANTS, self._people)
            move(draft / _PARTICIPANTS, self.root / _PARTICIPANTS)
        (self.root / label).mkdir(exist_ok=True)
        move(made, self.root / visit.place)

    def _check(self) -> None:
        description = self.root / _DESCRIPTION
        if not description.exists() and all(p.name[0] == "." for p in self.root.iterdir()):
            return
        content = read_json(description) if description.exists() else None
        mark = content.get(_MARK) if isinstance(content, dict) else None
        if not isinstance(mark, dict):
            message = "this holds other files than an earlier export; choose a new folder"
            raise refusal(message, self.root)
        self._version = mark.get("version", 0)
        if self._version not in (1, VERSION):
            raise refusal("another version of cyborg wrote this; choose a new folder", self.root)
        if mark.get("data") != self._data:
            message = f"this holds {mark.get('data')} data; give {self._data} data its own folder"
            raise refusal(message, self.root)

    def _describe(self, draft: Path) -> None:
        description = {
            "Name": f"Decisions between two answers, with confidence ({self._data} data)",
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "raw",
            "GeneratedBy": [
                {"Name": name, "Version": version(name)} for name in ("cyborg-groups", "mne-bids")
            ],
            _MARK: {"version": VERSION, "data": self._data},
        }
        write_json(draft / _DESCRIPTION, description)
        write_json(draft / "participants.json", _PEOPLE_COLUMNS)
        readme = _README.format(data=self._data.capitalize())
        (draft / "README").write_text(readme, encoding="utf-8")
        for name in (_DESCRIPTION, "participants.json", "README"):
            if not any(self.root.glob(f"{name}*")):
                move(draft / name, self.root / name)


def folders_of(recording_id: str, root: Path) -> list[Path]:
    """Return a session's folders in a dataset. Each tells of the other members' answers too."""
    tables = sorted(root.glob("sub-*/ses-*/*_scans.tsv"))
    return [
        table.parent for table in tables if group_id(recording_id).encode() in table.read_bytes()
    ]


def analysis_id(info: SessionInfo) -> str:
    """After a withdrawal, a session is no longer the one that was exported."""
    return group_id(f"{info.id}w{info.withdrawn}" if info.withdrawn else info.id)


def group_id(session_id: str) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"s{session_id}"
