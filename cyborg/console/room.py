"""The session as its messages tell it."""

from dataclasses import dataclass

from cyborg.decoding import blinks
from cyborg.messages.bodies import (
    Alarm,
    BadChannels,
    Body,
    Broken,
    Check,
    Command,
    Done,
    Drop,
    End,
    Finished,
    Gap,
    Note,
    Page,
    Shown,
    Start,
    State,
    Unplug,
)
from cyborg.messages.envelope import Envelope
from cyborg.messages.roles import RECORDER
from cyborg.messages.runs import NEW_RUN
from cyborg.storage.ledger import Ledger

_OVER = ("complete", "aborted", "stopped")
_COMMANDS = {"start": "Started", "pause": "Pause", "resume": "Resume", "abort": "Abort"}


@dataclass(frozen=True)
class Entry:
    """A line of the log."""

    sent: float
    kind: str
    seat: str | None
    text: str


@dataclass(frozen=True)
class Raised:
    alarm: Alarm
    since: float
    times: int


class Room:
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.log: list[Entry] = []
        self.dropped: set[tuple[str, str]] = set()
        """(seat, part)"""
        self.shown: int | None = None
        """The latest trial whose scene somebody has seen."""
        self.step: Page | Start | None = None
        self._begin_run()

    def _begin_run(self) -> None:
        self.phase = "lobby"
        """That, a phase of the conductor's, "aborting", "saving", or one of _OVER."""
        self.waiting_for: dict[str, float] = {}
        """Since when."""
        self.alarms: dict[str, Raised] = {}
        self.blinked: dict[str | None, tuple[Check, float]] = {}
        """Each seat's last blink test, and its time."""
        self.unplugged: set[str] = set()
        self.done: set[str] = set()
        """The seats that are through with this step."""

    @property
    def ending(self) -> bool:
        return self.phase in ("aborting", "saving", *_OVER)

    def goes_without(self, seat: str | None, part: str) -> bool:
        return bool({(seat, "seat"), (seat, part)} & self.dropped)

    def close(self) -> None:
        """Nothing more will be heard. Only the recorder's last word ends a session well."""
        if self.phase not in _OVER:
            self.phase = "aborted" if self.step is None and self.ending else "stopped"
            self.waiting_for = {}

    def hear(self, envelope: Envelope) -> None:
        body, sent = envelope.body, envelope.sent
        self.ledger.add(envelope)
        if line := self._line(body):
            kind = "over" if isinstance(body, Alarm) and body.over else body.kind
            self.log.append(Entry(sent, kind, getattr(body, "seat", None), line))
        match body:
            case _ if body == NEW_RUN:
                self._begin_run()
            case Command(action="start") if self.phase == "lobby":
                self.phase = "starting"
                self.alarms.pop("start", None)  # what stood in its way is gone
            case Command(action="abort") if not self.ending:
                self.phase, self.waiting_for = "aborting", {}
            case State() if not self.ending and self.phase != "lobby":
                self.phase = body.phase
                self.waiting_for = {r: self.waiting_for.get(r, sent) for r in body.waiting_for}
            case End() if self.phase not in _OVER:
                self.phase, self.waiting_for = "saving", {}
            case Finished() if body.role == RECORDER and self.phase == "saving":
                self.phase = self.ledger.ending or "aborted"
            case Page() | Start() if body != self.step:
                self.step, self.done = body, set()
            case Done() if self.step and body.step == self.step.step:
                self.done.add(body.seat)
            case Shown():
                self.shown = body.trial
            case Alarm():
                self._raise(body, sent)
            case Check(name=blinks.NAME):
                self.blinked[body.seat] = body, sent
            case Drop():
                (self.dropped.add if body.dropped else self.dropped.discard)((body.seat, body.part))
            case Unplug():
                (self.unplugged.add if body.unplugged else self.unplugged.discard)(body.seat)

    def _raise(self, alarm: Alarm, sent: float) -> None:
        key = repr((alarm.seat, alarm.text)) if alarm.about is None else alarm.about
        earlier = self.alarms.pop(key, None)
        if not alarm.over:
            times = earlier.times + 1 if earlier and alarm.about is None else 1
            self.alarms[key] = Raised(alarm, earlier.since if earlier else sent, times)

    def _line(self, body: Body) -> str | None:
        match body:
            case Note() | Alarm():
                return body.text
            case Command():
                return _COMMANDS[body.action]
            case End():
                return f"The session is {body.status}"
            case _ if body == NEW_RUN:
                return "Opened again, to continue" if self.log else None
            case Check() if body.level != "ok" or body.name == blinks.NAME:
                told = body in (check for check, _ in self.blinked.values())
                return None if told else f"{body.name}: {body.text}"
            case Drop():
                what = "EEG " if body.part == "eeg" else ""
                return what + ("dropped" if body.dropped else "taken back")
            case BadChannels():
                return f"bad channels: {', '.join(body.channels) or 'none'}"
            case Unplug():
                return "amplifier unplugged" if body.unplugged else "amplifier plugged in"
            case Broken():
                return f"Trial {body.trial} is broken: {body.reason}"
            case Gap():
                return f"gap of {body.next_stamp - body.last_stamp:.2f} s in the EEG"
        return None
