"""The operator's role: passes on commands, and follows the session for whoever watches."""

import math
import queue
from collections.abc import Callable, Sequence

from cyborg.messages.bodies import Body, Command, End, Finished, Page, Start
from cyborg.messages.core import Core, Event
from cyborg.messages.eeg import Chunk
from cyborg.messages.envelope import Envelope
from cyborg.messages.roles import RECORDER
from cyborg.storage.ledger import Ledger

Watcher = Callable[[Body, Ledger], None]


class Operator(Core):
    def __init__(self, *watchers: Watcher) -> None:
        self._watchers = watchers
        self._to_say: queue.SimpleQueue[Body] = queue.SimpleQueue()
        self._ledger = Ledger()
        self.begun = self.aborting = self.ending = self.finished = False

    def say(self, body: Body) -> None:
        """Safe from any thread, and from a signal handler."""
        self._to_say.put(body)

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        if isinstance(item, Envelope):
            self._ledger.add(item)
            self._follow(item.body)
        return ()

    def wake_at(self) -> float:
        return math.inf if self._to_say.empty() else -math.inf

    def tick(self, now: float) -> Sequence[Event]:
        bodies = [self._to_say.get() for _ in range(self._to_say.qsize())]
        for body in bodies:
            self._follow(body)
        return bodies

    def _follow(self, body: Body) -> None:
        self.begun |= isinstance(body, Page | Start)
        self.aborting |= isinstance(body, Command) and body.action == "abort"
        self.ending |= isinstance(body, End)
        self.finished |= isinstance(body, Finished) and body.role == RECORDER
        for watch in self._watchers:
            watch(body, self._ledger)
