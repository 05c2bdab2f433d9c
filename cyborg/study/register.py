"""A study is a protocol's folder and name. Its register says who has taken part, and in what."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from cyborg.protocol.facts import changes, completed
from cyborg.storage.engine_versions import EngineName, current_versions, first_versions
from cyborg.storage.folder import INFO_FILE, DataKind, SessionFolder
from cyborg.storage.xdf.redaction import ERASED
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import write_whole
from cyborg.util.files.private import private, sync

FACTS_FILE = "study.json"
_NO_DIFFERENCE = ("cyborg", "version")  # a release or a format as such changes no result


class Facts(BaseModel):
    """All that should stay the same through a study: settings, scenes and models, by name."""

    version: Literal[1] = 1
    facts: dict[str, str]


class _Entry(BaseModel):
    version: Literal[1, 2, 3] = 3
    study: str
    data: DataKind
    session: str
    folder: str
    order_row: int
    codes: tuple[str, ...]
    """Hashed. A short code can be guessed from that, so a withdrawal removes it."""
    facts: dict[str, str]
    engines: dict[str, str] = {}
    """The versions as the session began. Empty in format 1."""
    source: str = ""
    """What `cyborg --version` printed. Empty in format 1."""
    reason: str | None
    visit: int = 1
    path: str = ""
    """From the register's folder to the session's. Before format 3, it is taken to lie there."""


@dataclass(frozen=True)
class PastVisit:
    """One of a person's sessions in a study."""

    session: str
    path: Path
    order_row: int


class Register:
    """Real sessions, pilots, rehearsals and simulations are counted apart."""

    def __init__(self, register: Path, name: str, data: DataKind) -> None:
        self.register, self._name, self._data = register, name, data

    @classmethod
    def beside(cls, protocol_file: Path, name: str, data: DataKind) -> Self:
        return cls(sessions_folder(protocol_file) / "study.jsonl", name, data)

    @classmethod
    def of(cls, session: SessionFolder) -> Self | None:
        """None for a session of no study, or one that has been moved away from its own."""
        file = session.info.study_file and session.path.resolve() / session.info.study_file
        found = file and file.is_file()
        return cls(Path(file), session.protocol.name, session.info.data) if file and found else None

    def path_from(self, session: Path) -> str:
        """Return a way to the register that holds when the whole study is moved."""
        return _way(session, self.register)

    def next_row(self) -> int:
        return max((entry.order_row for entry in self._entries()), default=-1) + 1

    @property
    def began_in_format_1(self) -> bool:
        """Such a study keeps its way of giving conditions to blocks."""
        return any(entry.version == 1 for entry in self._entries())

    @property
    def under_way(self) -> bool:
        """Whether the study has had any session, of whichever kind."""
        return any(entry.study == self._name for entry in self._all_entries())

    def visits(self, code: str) -> dict[int, PastVisit]:
        """Return those that a person has made, by their number."""
        return {
            e.visit: PastVisit(e.session, self.register.parent / (e.path or e.folder), e.order_row)
            for e in self._entries()
            if self._hashed(code) in e.codes
        }

    def differences(
        self, facts: Mapping[str, str], engines: Sequence[EngineName], source: str
    ) -> list[str]:
        """Return how these facts, and this PC's engines, differ from the study's last session."""
        if not (entries := self._entries()):
            return []
        last = entries[-1]
        before, now = (
            {name: value for name, value in each.items() if name not in _NO_DIFFERENCE}
            for each in (completed(last.facts, facts), facts)
        )
        earlier = last.engines or first_versions(engines, last.facts)
        # A release says which engines it changes. An edit within one release does not.
        edited = source != last.source and source.split("+")[0] == last.source.split("+")[0]
        return (
            changes(before, now)
            + ([f"cyborg's source: was {last.source}, is {source}"] if edited else [])
            + [
                f"the {name}: had version {earlier[name]}, has {version}"
                for name, version in current_versions(engines).items()
                if earlier.get(name, version) != version
            ]
        )

    def prepare(self) -> None:
        """Find out now, not in mid-session, whether the register can be written."""
        self.register.parent.mkdir(exist_ok=True)
        private(self.register, "ab").close()

    def enter(self, session: SessionFolder) -> None:
        if any(entry.session == session.info.id for entry in self._entries()):
            return
        entry = _Entry(
            study=self._name,
            data=self._data,
            session=session.info.id,
            folder=session.path.resolve().name,
            order_row=session.info.order_row,
            codes=tuple(self._hashed(member.participant) for member in session.info.members),
            facts=Facts.model_validate_json(session.input(FACTS_FILE).read_bytes()).facts,
            engines=session.engines.recorded[0].versions,
            source=session.info.software.get("source", ""),
            reason=session.info.reason,
            visit=session.schedule.visit,
            path=_way(self.register.parent, session.path),
        )
        with private(self.register, "ab") as file:
            file.write(entry.model_dump_json().encode() + b"\n")
            sync(file)

    def forget(self, session_id: str, code: str, mention: re.Pattern[str]) -> list[Path]:
        """Take a person out of the register. Return its sessions that lie beside it."""
        entries, hashed = self._all_entries(), self._hashed(code)
        for entry in entries:
            if entry.session == session_id:
                entry.codes = tuple(each for each in entry.codes if each != hashed)
            entry.reason = ERASED if mention.search(entry.reason or "") else entry.reason
        beside = [self.register.parent / (entry.path or entry.folder) for entry in entries]
        for entry in entries:
            entry.folder, entry.path = (mention.sub(ERASED, n) for n in (entry.folder, entry.path))
        write_whole(self.register, "".join(f"{e.model_dump_json()}\n" for e in entries).encode())
        return [path for path in beside if (path / INFO_FILE).is_file()]

    def _hashed(self, code: str) -> str:
        return hashlib.sha256(f"{self._name} {code.lower()}".encode()).hexdigest()[:16]

    def _entries(self) -> list[_Entry]:
        return [e for e in self._all_entries() if (e.study, e.data) == (self._name, self._data)]

    def _all_entries(self) -> list[_Entry]:
        lines = self.register.read_bytes().splitlines() if self.register.exists() else []
        entries = []
        for number, line in enumerate(lines, start=1):
            try:
                entries += [_Entry.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                message = "this line is damaged or from a newer cyborg; restore or delete it"
                raise refusal(message, self.register, number) from error
        return entries


def _way(start: Path, end: Path) -> str:
    start, end = start.resolve(), end.resolve()
    return str(end) if end.anchor != start.anchor else os.path.relpath(end, start)


def sessions_folder(protocol_file: Path) -> Path:
    """Return where a study's sessions go by default."""
    return protocol_file.parent / "sessions"
