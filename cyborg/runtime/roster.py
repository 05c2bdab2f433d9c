"""The count of each role's starts, and word of its stopping and returning."""

import threading
from collections import Counter
from collections.abc import Callable

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.mailbox import Cursor
from cyborg.record.messages.room import Alarm, Presence, Ready
from cyborg.runtime.child_process import Ticket


def _called(role: str) -> str:
    others = {roles.AMPLIFIERS: "simulator of amplifiers", roles.TEAMMATES: "player of teammates"}
    return "The display" if roles.is_display(role) else f"The {others.get(role, role)}"


class Roster:
    """Counts each role's starts, and announces when one has stopped or is back.

    Safe from any thread.
    """

    def __init__(
        self,
        say: Callable[[Body], None],
        cursor: Callable[[], Cursor],
        local: list[str],
        source: str | None,
    ) -> None:
        self._say, self._cursor, self._source = say, cursor, source
        self._lock = threading.Lock()
        self._starts: Counter[str] = Counter()
        self._running = set(local)
        self._launched: set[str] = set()
        """In this run. A resumed session has also heard the earlier runs' roles get ready."""
        self._ready: dict[str, int] = {}
        self._missed: set[str] = set()

    def hear(self, envelope: Envelope) -> None:
        role = envelope.sender
        with self._lock:
            self._starts[role] = max(self._starts[role], envelope.start)
            if isinstance(envelope.body, Ready):
                self._ready[role] = envelope.start
                if role in self._missed and envelope.start == self._starts[role]:
                    self._missed.remove(role)
                    self._alarm(role, f"{_called(role)} is back.", over=True)

    def is_ready(self, role: str, start: int | None = None) -> bool:
        """Whether that start of the role has said so; by default the one that now runs."""
        if start is None and role not in self._running & self._launched:
            return False
        return self._ready.get(role) == (start or self._starts[role])

    def ticket(self, role: str, remote: bool = False) -> Ticket:
        with self._lock:
            self._starts[role] += 1
            self._running.add(role)
            self._launched.add(role)
            return Ticket(
                start=self._starts[role],
                cursor=self._cursor(),
                running=tuple(self._running),
                source=self._source,
                remote=remote,
            )

    def down(self, role: str, outlook: str, for_good: bool = False) -> None:
        with self._lock:
            self._running.discard(role)
            self._missed.add(role)
            start = self._starts[role]
        self._say(Presence(role=role, state="gone" if for_good else "down", start=start))
        self._alarm(role, f"{_called(role)} has stopped. {outlook}")

    def _alarm(self, role: str, text: str, over: bool = False) -> None:
        self._say(Alarm(text=text, seat=roles.seat_of(role), about=role, over=over))
