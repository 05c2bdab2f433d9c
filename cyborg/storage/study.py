"""A study is a protocol's folder. Its register says which row of the block order comes next."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cyborg.errors import refusal
from cyborg.storage.folder import DataKind, SessionFolder


class _Entry(BaseModel):
    version: Literal[1] = 1
    study: str
    data: DataKind
    session: str
    folder: str
    order_row: int


class Study:
    """Real, rehearsed and simulated sessions are counted apart, as are studies by their name."""

    def __init__(self, protocol_file: Path) -> None:
        self.sessions = protocol_file.parent / "sessions"
        self._register = self.sessions / "study.jsonl"

    def next_row(self, name: str, data: DataKind) -> int:
        lines = self._register.read_bytes().splitlines() if self._register.exists() else []
        rows = [-1]
        for number, line in enumerate(lines, start=1):
            try:
                entry = _Entry.model_validate_json(line) if line.strip() else None
            except ValidationError as error:
                message = "this line is damaged or from a newer cyborg; restore or delete it"
                raise refusal(message, self._register, number) from error
            if entry and (entry.study, entry.data) == (name, data):
                rows.append(entry.order_row)
        return max(rows) + 1

    def prepare(self) -> None:
        """Find out now, not in mid-session, whether the register can be written."""
        self.sessions.mkdir(exist_ok=True)
        self._register.open("a", encoding="utf-8").close()

    def enter(self, session: SessionFolder) -> None:
        entry = _Entry(
            study=session.protocol.name,
            data=session.info.data,
            session=session.info.id,
            folder=session.path.name,
            order_row=session.info.order_row,
        )
        with self._register.open("a", encoding="utf-8") as file:
            file.write(entry.model_dump_json() + "\n")
