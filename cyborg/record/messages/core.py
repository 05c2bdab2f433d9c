"""The shape that every role's logic has, so that one shell can run any of them."""

import math
from collections.abc import Sequence

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope

Event = Body | Chunk


class Core:
    """Events in, events out. The time comes as an argument: LSL's clock, or a virtual one."""

    hears_itself = False
    """Whether it receives each of its own messages, before anyone else does."""

    def recall(self, past: Sequence[Envelope]) -> None:
        """Catch up with the session's record, which includes what this role has said."""

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        return self.handle(item.body if isinstance(item, Envelope) else item, now)

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        """React to an event that arrived at `now`."""
        return ()

    def wake_at(self) -> float:
        """Return when `tick` is next due."""
        return math.inf

    def tick(self, now: float) -> Sequence[Event]:
        return ()

    def close(self) -> None:
        """Release whatever the core was handed."""
