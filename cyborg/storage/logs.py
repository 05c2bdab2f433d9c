"""Each role's log, for explaining a bad day. It names seats, never participants."""

import logging
import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from cyborg.record.messages import roles
from cyborg.record.messages.room import Alarm
from cyborg.storage.folder import SessionFolder
from cyborg.util.files.private import private

_REPEAT_AFTER_S = 60.0


class RoleLog(logging.Handler):
    """Writes logs/ROLE.log, and raises an alarm for each error that the program did not expect.

    It holds no file open, and tells a warning or an error that keeps coming once a minute.
    """

    def __init__(self, folder: SessionFolder, role: str, alarm: Callable[[Alarm], None]) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self._folder, self._role, self._alarm = folder, role, alarm
        self._seats = {each.participant.lower(): seat for seat, each in folder.voters.items()}
        codes = "|".join(map(re.escape, sorted(self._seats, key=len, reverse=True)))
        self._codes = re.compile(rf"(?<![^\W_])({codes})(?![^\W_])", re.IGNORECASE)
        self._told_at: dict[tuple[str, type], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if record.levelno >= logging.WARNING:
            key = (record.getMessage(), type(error))
            if record.created - self._told_at.get(key, -math.inf) < _REPEAT_AFTER_S:
                return
            self._told_at[key] = record.created
        stamp, _, text = self.format(record).partition(f" {record.levelname} ")
        append(self._folder, self._role, f"{stamp} {record.levelname} {self._unnamed(text)}\n")
        # A browser that closes its tab is logged as an error by the web server.
        if record.levelno == logging.ERROR and error and not isinstance(error, ConnectionError):
            seat = roles.seat_of(self._role)
            text = (
                f"The {'display' if seat else self._role} had an error ({type(error).__name__}) "
                f"and goes on; logs/{self._role}.log has the details. If anything looks wrong, "
                "abort and resume."
            )
            self._alarm(Alarm(text=text, seat=seat))

    def _unnamed(self, text: str) -> str:
        return self._codes.sub(lambda code: self._seats[code[0].lower()], text)


def append(folder: SessionFolder, role: str, text: str) -> None:
    """Add text to a role's log, if the disk takes it."""
    with suppress(OSError):  # a full disk has an alarm of its own
        folder.log(role).parent.mkdir(mode=0o700, exist_ok=True)
        with private(folder.log(role), "ab") as file:
            file.write(text.encode(errors="replace"))


@contextmanager
def logged(folder: SessionFolder, role: str, alarm: Callable[[Alarm], None]) -> Iterator[None]:
    """Send all that this process logs to the role's log, with any error that ends a thread."""
    handler, root, ours = (
        RoleLog(folder, role, alarm),
        logging.getLogger(),
        logging.getLogger("cyborg"),
    )
    hook, level = threading.excepthook, ours.level
    root.addHandler(handler)
    ours.setLevel(logging.INFO)
    threading.excepthook = _log_end_of_thread
    try:
        yield
    finally:
        threading.excepthook = hook
        ours.setLevel(level)
        root.removeHandler(handler)


def _log_end_of_thread(ended: threading.ExceptHookArgs) -> None:
    name = ended.thread.name if ended.thread else "A thread"
    logging.getLogger(__name__).error("%s has failed.", name, exc_info=ended.exc_value)
