"""How the room is doing: what the recorder reports, what the operator does, and alarms."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from cyborg.record.messages import roles
from cyborg.record.messages.base import Message


class Flowing(Message):
    """A seat's EEG is on record from this raw stamp on."""

    kind: Literal["flowing"] = "flowing"
    seat: str
    first_stamp: float


class Gap(Message):
    """The raw stamps on either side of lost samples or of a jump of the amplifier's clock."""

    kind: Literal["gap"] = "gap"
    seat: str
    last_stamp: float
    next_stamp: float


class Synced(Message):
    """The trial's decision, with all its inputs and EEG, would survive a power cut."""

    kind: Literal["synced"] = "synced"
    trial: int


class Check(Message):
    """One finding about the room. No session starts while one fails or is pending."""

    kind: Literal["check"] = "check"
    seat: str | None
    name: str
    level: Literal["ok", "warning", "failed", "pending"]
    text: str


class Presence(Message):
    """That `start` of a role, or an amplifier, has stopped, is back, or is given up."""

    kind: Literal["presence"] = "presence"
    role: str
    state: Literal["down", "up", "gone"]
    start: int = 1


class Drop(Message):
    """Go on without a person, or without their EEG; or take them back."""

    kind: Literal["drop"] = "drop"
    seat: str
    part: Literal["seat", "eeg"]
    dropped: bool = True


class BadChannels(Message):
    """All of a seat's channels that are bad from the next trial on, as its montage names them."""

    kind: Literal["bad_channels"] = "bad_channels"
    seat: str
    channels: tuple[str, ...]


MOST_NOTE_CHARACTERS = 2000


class Note(Message):
    """What the operator has written down, of one seat or of the session."""

    kind: Literal["note"] = "note"
    text: str = Field(max_length=MOST_NOTE_CHARACTERS)
    seat: str | None = None


class Unplug(Message):
    """Pull a simulated amplifier's plug, or put it back: for practising what to do."""

    kind: Literal["unplug"] = "unplug"
    seat: str
    unplugged: bool = True


Action = Literal["start", "pause", "resume", "abort"]


class Ready(Message):
    """A role has started, and can do its work."""

    kind: Literal["ready"] = "ready"
    role: str


class Finished(Message):
    """A role's last message."""

    kind: Literal["finished"] = "finished"
    role: str


class Command(Message):
    """The operator starts, pauses, resumes or aborts the session."""

    kind: Literal["command"] = "command"
    action: Action


class Alarm(Message):
    """Something that the operator should know of at once."""

    kind: Literal["alarm"] = "alarm"
    text: str
    seat: str | None = None
    about: str | None = None
    """A later alarm about the same thing replaces this one."""
    over: bool = False
    minor: bool = False
    """Whether the session can go on as it is, so that the operator may dismiss it."""


# A session has one run, and one more for each `resume`.
NEW_RUN = Presence(role=roles.OPERATOR, state="up")
"""Sent at launch and at resume; clears Start, pause and abort."""
START = Command(action="start")


@dataclass(frozen=True)
class Orders:
    """What the operator has asked for in this run."""

    start: bool = False
    pause: bool = False
    abort: bool = False

    def after(self, body: object) -> "Orders":
        match body:
            case Command(action="resume"):
                return replace(self, pause=False)
            case Command():
                return replace(self, **{body.action: True})
        return Orders() if body == NEW_RUN else self
