"""Runs all of a session's cores in one process, on a clock that jumps to the next event."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

from cyborg.decoding.preprocessing.binding import Binding, bind_all
from cyborg.record.messages import roles
from cyborg.record.messages.core import Core
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.mailbox import Mailbox, cursor_after
from cyborg.runtime.core_builder import CoreBuilder
from cyborg.runtime.operator import Operator
from cyborg.runtime.topology import Actor, hears, peers, roles_of
from cyborg.storage.folder import SessionFolder

_EPOCH_S = 1000.0
_PAUSE_S = 10.0  # between two runs


class VirtualSession:
    """A whole session without LSL or waiting, for `simulate`, `replay` and `import`."""

    def __init__(
        self,
        folder: SessionFolder,
        operator: Operator,
        source: SessionFolder | None = None,
        past: Sequence[Envelope] = (),
    ) -> None:
        self._now, self._operator = past[-1].sent + _PAUSE_S if past else _EPOCH_S, operator
        operator.recall(past)
        builder, cursor = CoreBuilder(folder, source, self._clock), cursor_after(past)
        cores: dict[str, Core] = {roles.OPERATOR: operator}
        self._bindings: list[Binding] = []
        if roles.AMPLIFIERS in roles_of(folder):
            cores[roles.AMPLIFIERS] = amplifiers = builder.amplifiers()
            self._bindings = bind_all(folder.rig.seats, amplifiers.descriptions)
        self.actors = {
            role: Actor(
                role,
                cores.get(role) or builder.core(role)[0],
                Mailbox(folder.info.id, role, (), cursor.get(role, (0, 0))[0] + 1),
                self._clock,
            )
            for role in roles_of(folder)
        }
        self._peers = {
            role: [peer for peer in peers(folder, role) if hears(peer, role)]
            for role in self.actors
        }

    def run(self) -> None:
        actors = self.actors.values()
        try:
            self._spread(self.actors[roles.OPERATOR].tick(self._now))
            self._spread([item for actor in actors for item in actor.begin()])
            self._operator.start()
            while not self._operator.finished:
                actor = min(actors, key=lambda each: each.core.wake_at())
                self._now = max(self._now, actor.core.wake_at())
                if self._now == math.inf:
                    raise RuntimeError("every role is waiting for another")
                self._spread(actor.tick(self._now))
        finally:
            for actor in actors:
                actor.core.close()

    def _clock(self) -> float:
        """A nanosecond passes with each look, so that the record's times give the order."""
        self._now += 1e-9
        return self._now

    def _spread(self, items: Iterable[Envelope | Chunk]) -> None:
        """Deliver the items, and all that is said in answer, in no time at all."""
        underway = deque(items)
        while underway:
            item = underway.popleft()
            deliveries: list[tuple[str, Envelope | Chunk]]
            if isinstance(item, Envelope):
                deliveries = [(role, item) for role in self._peers[item.sender]]
            else:
                picks = [b.pick(item) for b in self._bindings if b.stream.source_id == item.source]
                deliveries = [(r, pick) for pick in picks for r in (roles.RECORDER, roles.DECODER)]
            for role, delivery in deliveries:
                underway += self.actors[role].receive(delivery, self._now)
