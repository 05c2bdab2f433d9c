"""Delivery in order and exactly once, over streams that keep no history."""

import math
from collections.abc import Iterable

from cyborg.messages.bodies import Body
from cyborg.messages.envelope import Envelope, Packet, Receipt

RECEIPT_DELAY_S = 0.2
REPEAT_AFTER_S = 0.5
REPEAT_AT_MOST = 32  # for each listener, so that a dead one cannot flood the living


class Mailbox:
    """Numbers one role's messages and repeats each until all `listeners` have taken it."""

    def __init__(self, session: str, role: str, listeners: Iterable[str], start: int = 1) -> None:
        self._session, self._role, self._start = session, role, start
        self._sequence = 0
        self._unconfirmed: dict[int, Envelope] = {}
        self._confirmed = dict.fromkeys(listeners, 0)
        self._heard: dict[str, tuple[int, int]] = {}
        self._receipt_at = self._repeat_at = math.inf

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
        if self._confirmed:
            self._unconfirmed[self._sequence] = envelope
            self._repeat_at = min(self._repeat_at, now + REPEAT_AFTER_S)
        return envelope

    def accept(self, packet: Packet, now: float) -> Envelope | None:
        """Return the packet if it is its sender's next message in this session."""
        if packet.session != self._session:
            return None
        if isinstance(packet, Receipt):
            self._confirm(packet)
            return None
        self._receipt_at = min(self._receipt_at, now + RECEIPT_DELAY_S)
        start, sequence = self._heard.get(packet.sender, (0, 0))
        expected = (start, sequence + 1) if packet.start <= start else (packet.start, 1)
        if (packet.start, packet.sequence) != expected:
            return None
        self._heard[packet.sender] = expected
        return packet

    def due(self, now: float) -> list[Packet]:
        """Return the receipt and the repeats that are to be sent now."""
        packets: list[Packet] = []
        if now >= self._receipt_at:
            self._receipt_at = math.inf
            packets.append(
                Receipt(
                    session=self._session, sender=self._role, start=self._start, heard=self._heard
                )
            )
        if now >= self._repeat_at:
            self._repeat_at = now + REPEAT_AFTER_S if self._unconfirmed else math.inf
            missed = {
                sequence
                for confirmed in self._confirmed.values()
                for sequence in range(confirmed + 1, confirmed + 1 + REPEAT_AT_MOST)
            }
            waiting = (self._unconfirmed[n] for n in sorted(missed & self._unconfirmed.keys()))
            packets += [each for each in waiting if now - each.sent >= REPEAT_AFTER_S]
        return packets

    def wake_at(self) -> float:
        return min(self._receipt_at, self._repeat_at)

    def _confirm(self, receipt: Receipt) -> None:
        start, sequence = receipt.heard.get(self._role, (0, 0))
        if start != self._start or receipt.sender not in self._confirmed:
            return
        everyone_had = min(self._confirmed.values())
        self._confirmed[receipt.sender] = max(self._confirmed[receipt.sender], sequence)
        for number in range(everyone_had + 1, min(self._confirmed.values()) + 1):
            del self._unconfirmed[number]
