"""One start of a role's process: what it is told, and what its parent sees of it."""

import os
import subprocess
from pathlib import Path

from pydantic import BaseModel

from cyborg.record.messages.mailbox import Cursor
from cyborg.runtime.processes import spawn
from cyborg.storage.folder import SessionFolder
from cyborg.util.files.private import private

FAILED, REFUSED = 1, 2


class Ticket(BaseModel):
    """What a role's process is told as it starts, besides where the session's folder is."""

    start: int
    """How many times this role has been started in the session."""
    cursor: Cursor = {}
    """Where to begin listening, for a role that has no use for the past."""
    running: tuple[str, ...] = ()
    """The roles that it can expect to answer."""
    source: str | None = None
    """In a replay, the recorded session's folder."""
    remote: bool = False
    """Whether this is a seat's own PC."""


def refusal_file(folder: SessionFolder, role: str) -> Path:
    """Return where a role leaves the reason for which it refused its input."""
    return folder.log(role).with_suffix(".refusal")


class Child:
    """A role's process, which begins as this is made."""

    def __init__(self, folder: SessionFolder, role: str, ticket: Ticket) -> None:
        self._folder, self._role, self.start = folder, role, ticket.start
        folder.log(role).parent.mkdir(mode=0o700, exist_ok=True)
        refusal_file(folder, role).unlink(missing_ok=True)
        arguments = (role, str(folder.path.resolve()), str(os.getpid()), ticket.model_dump_json())
        with private(folder.log(role), "ab") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = spawn("cyborg.runtime.role_process", *arguments, **pipes)

    @property
    def dead(self) -> bool:
        return self.process.poll() is not None

    @property
    def refusal(self) -> list[str]:
        """What it found wrong with its input, if that is why it ended."""
        file = refusal_file(self._folder, self._role)
        refused = self.process.returncode == REFUSED and file.exists()
        return file.read_text(encoding="utf-8").splitlines() if refused else []

    @property
    def last_words(self) -> str:
        """Why it ended. After an exception, the log's last line names that."""
        lines = self.refusal
        if self.process.returncode == FAILED:
            log = self._folder.log(self._role).read_text(encoding="utf-8", errors="replace")
            lines = log.strip().splitlines()[-1:]
        return "; ".join(lines) or f"status {self.process.returncode}"
