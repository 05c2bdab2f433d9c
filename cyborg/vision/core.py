"""The vision role: a vote on each scene as it appears."""

import math
from collections.abc import Callable, Sequence

from cyborg.arrays import Pixels
from cyborg.messages.bodies import Alarm, Closed, Page, Shown, Start
from cyborg.messages.core import Core, Event
from cyborg.protocol.protocol import Machine
from cyborg.vision.engine import Engine
from cyborg.vision.voter import Voter


class Vision(Core):
    """`engine` knows the targets already; `read` returns the pixels of a content hash."""

    def __init__(self, engine: Engine, settings: Machine, read: Callable[[str], Pixels]) -> None:
        self._engine, self._read = engine, read
        self._voter = Voter(settings)
        self._pixels: dict[str, Pixels] = {}
        self._started: Start | None = None
        self._shown = self._dealt_with = -math.inf

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        match event:
            case Page() if event.scenes:
                self._pixels.clear()
                self._pixels.update((scene, self._read(scene)) for scene in event.scenes)
            case Start():
                self._started = event
            case Shown():
                self._shown = max(self._shown, event.trial)
            case Closed():
                self._voter.closed(event.trial, event.present)
                self._dealt_with = max(self._dealt_with, event.trial)
        return ()

    def wake_at(self) -> float:
        """The work is done in a tick, after the backlog: a closed trial is not worth the time."""
        trial = self._started.trial if self._started else math.inf
        return -math.inf if self._dealt_with < trial <= self._shown else math.inf

    def tick(self, now: float) -> Sequence[Event]:
        assert self._started is not None
        start = self._started
        self._dealt_with = start.trial
        try:
            match = self._engine.match(self._pixels[start.scene], start.target)
        except Exception as error:  # whatever it is, it must cost one vote and not the session
            return [Alarm(text=f"The machine abstains on trial {start.trial}: {error!r}")]
        return [self._voter.vote(start.trial, match)]
