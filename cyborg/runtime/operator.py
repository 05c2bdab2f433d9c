"""The operator's role: passes on commands, and follows the session for whoever watches."""

import math
import queue
from collections.abc import Callable, Sequence

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import End, Ending, Page, Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.roles import RECORDER
from cyborg.record.messages.room import NEW_RUN, START, Command, Finished, Ready
from cyborg.record.state.session import SessionState

Watcher = Callable[[Body, SessionState], None]


class Operator(Core):
    """Speaks for the terminal and the console, and tells them what happens.

    Watchers are told what is new. Listeners get every message, recalled ones too.
    """

    hears_itself = True

    def __init__(self, *watchers: Watcher) -> None:
        self.watchers = list(watchers)
        self.listeners: list[Callable[[Envelope], None]] = []
        self.on_samples: Callable[[Chunk, float], None] = lambda chunk, now: None
        self._to_say: queue.SimpleQueue[Body] = queue.SimpleQueue()
        self._to_say.put(NEW_RUN)
        self.state = SessionState()
        self.start_wanted = self.started = False
        self.begun = self.aborting = self.finished = False
        self.ending: Ending | None = None
        self.speaking: set[str] = set()
        """The roles whose last word has not been heard yet."""

    def say(self, body: Body) -> None:
        """Safe from any thread, and from a signal handler. A start is only a wish."""
        if body == START:
            self.start_wanted = True
        else:
            self._to_say.put(body)

    def start(self) -> None:
        self.started = True
        self._to_say.put(START)

    def recall(self, past: Sequence[Envelope]) -> None:
        for envelope in past:
            self._hear(envelope)

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        if isinstance(item, Chunk):
            self.on_samples(item, now)
            return ()
        self._hear(item)
        body = item.body
        self.begun |= isinstance(body, Page | Start)
        self.aborting |= isinstance(body, Command) and body.action == "abort"
        self.ending = body.status if isinstance(body, End) else self.ending
        self.finished |= isinstance(body, Finished) and body.role == RECORDER
        if isinstance(body, Ready | Finished):
            (self.speaking.add if isinstance(body, Ready) else self.speaking.discard)(body.role)
        for watch in self.watchers:
            watch(body, self.state)
        return ()

    def wake_at(self) -> float:
        return math.inf if self._to_say.empty() else -math.inf

    def tick(self, now: float) -> Sequence[Event]:
        return [self._to_say.get() for _ in range(self._to_say.qsize())]

    def _hear(self, envelope: Envelope) -> None:
        self.state.hear(envelope.body, envelope.sent)
        for listen in self.listeners:
            listen(envelope)
