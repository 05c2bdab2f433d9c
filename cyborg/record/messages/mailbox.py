"""Delivery in order and exactly once, over streams that keep no history."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.envelope import Envelope, Packet, Receipt

Cursor = Mapping[str, tuple[int, int]]
"""For each sender: its start count, and its last message that has been taken in order."""

RECEIPT_EVERY_S = 0.25
REPEAT_AFTER_S = 0.5
REPEAT_AT_MOST = 200
ALIVE_S = 2.0  # after its last word; nothing is repeated for the dead


@dataclass
class _Link:
    start: int = 0
    taken: int = 0
    said: int = 0
    confirmed: int | None = None
    """How many of our messages it has. None until it has heard of us."""
    heard_at: float = -math.inf


class Mailbox:
    """Numbers one role's messages and repeats each until all `peers` have taken it.

    It keeps them all, because a peer that restarts has only those that reached the disk. Peers
    that are `deaf` get only receipts.
    """

    def __init__(
        self,
        session: str,
        role: str,
        peers: Iterable[str],
        start: int = 1,
        cursor: Cursor | None = None,
        deaf: Collection[str] = (),
    ) -> None:
        self._session, self._role, self._start = session, role, start
        self._links = {peer: _Link(*(cursor or {}).get(peer, ())) for peer in peers}
        self._deaf = deaf
        self._sent: list[Envelope] = []
        self._sequence = 0
        self._receipt_at = self._repeat_at = -math.inf

    @property
    def cursor(self) -> Cursor:
        return {peer: (link.start, link.taken) for peer, link in self._links.items()}

    def heard_at(self, peer: str) -> float:
        return self._links[peer].heard_at

    def in_step(self, peer: str) -> bool:
        """Whether the peer hears us, and we have all that it is known to have said."""
        link = self._links[peer]
        return link.confirmed is not None and link.taken >= link.said

    def post(self, body: Body, now: float) -> Envelope:
        self._sequence += 1
        envelope = Envelope(
            session=self._session,
            sender=self._role,
            start=self._start,
            sequence=self._sequence,
            sent=now,
            body=body,
        )
        if self._links:
            self._sent.append(envelope)
        return envelope

    def accept(self, packet: Packet, now: float) -> Envelope | None:
        """Return the packet if it is its sender's next message in this session."""
        link = self._links.get(packet.sender)
        if packet.session != self._session or link is None or packet.start < link.start:
            return None
        if packet.start > link.start:
            link = self._links[packet.sender] = _Link(packet.start)
        link.heard_at = now
        if isinstance(packet, Receipt):
            start, sequence = packet.heard.get(self._role, (0, 0))
            link.said, link.confirmed = packet.said, sequence if start == self._start else None
        elif packet.sequence == link.taken + 1:
            link.taken += 1
            return packet
        return None

    def due(self, now: float) -> list[Packet]:
        """Return the receipt, which also shows that we live, and the repeats to be sent now."""
        packets: list[Packet] = []
        if now >= self._receipt_at:
            self._receipt_at = now + RECEIPT_EVERY_S
            header = {"session": self._session, "sender": self._role, "start": self._start}
            packets.append(
                Receipt.model_validate(header | {"heard": self.cursor, "said": self._sequence})
            )
        if now >= self._repeat_at:
            self._repeat_at = now + REPEAT_AFTER_S
            unconfirmed = [
                self._sent[link.confirmed : link.confirmed + REPEAT_AT_MOST]
                for peer, link in self._links.items()
                if peer not in self._deaf
                if link.confirmed is not None and now - link.heard_at < ALIVE_S
            ]
            # A peer has dropped all that followed a loss, the newest too. Without those it would
            # stay behind for as long as we keep talking.
            missed = {
                envelope.sequence: envelope
                for run in unconfirmed
                if run and now - run[0].sent >= REPEAT_AFTER_S
                for envelope in run
            }
            packets += [missed[sequence] for sequence in sorted(missed)]
        return packets

    def wake_at(self) -> float:
        return min(self._receipt_at, self._repeat_at)


def cursor_after(past: Iterable[Envelope]) -> Cursor:
    """Return how far these messages reach without a hole, for each sender's last start."""
    cursor: dict[str, tuple[int, int]] = {}
    for sender, start, sequence in sorted((e.sender, e.start, e.sequence) for e in past):
        known, taken = cursor.get(sender, (0, 0))
        taken = taken if known == start else 0
        cursor[sender] = (start, taken + (sequence == taken + 1))
    return cursor
