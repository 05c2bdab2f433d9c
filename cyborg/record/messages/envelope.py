"""The form in which messages travel and are recorded: one line of JSON each."""

from typing import Literal

from pydantic import TypeAdapter

from cyborg.record.messages.base import Message
from cyborg.record.messages.bodies import Body


class _Header(Message):
    version: Literal[1, 2, 3] = 3
    """Each only adds fields and values to the one before."""
    session: str
    sender: str
    start: int
    """How many times the sender has been started. Its sequence numbers begin anew each time."""


class Envelope(_Header):
    """One message, with who sent it, when, and as which of theirs."""

    sequence: int
    sent: float
    body: Body


class Receipt(_Header):
    """For each sender heard so far: its start count, and the last message taken in order."""

    heard: dict[str, tuple[int, int]]
    said: int
    """How many messages its own sender has sent."""


Packet = Envelope | Receipt
_PACKET: TypeAdapter[Packet] = TypeAdapter(Packet)


def parse_packet(text: str | bytes) -> Packet:
    """Raises ValueError for anything that is not a message of a known version."""
    return _PACKET.validate_json(text)
