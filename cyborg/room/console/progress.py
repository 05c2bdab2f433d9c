"""The session as its messages tell it."""

from dataclasses import dataclass

from cyborg.decoding.health import blinks
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import End, Page, Start, State
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.roles import RECORDER
from cyborg.record.messages.room import NEW_RUN, Alarm, Check, Command, Finished, Unplug
from cyborg.record.messages.seat import Done, Shown
from cyborg.record.state.session import SessionState, in_words

_OVER = ("complete", "aborted", "stopped")


@dataclass(frozen=True)
class LogLine:
    """A line of the log."""

    sent: float
    kind: str
    seat: str | None
    text: str


@dataclass(frozen=True)
class Raised:
    """An alarm that stands, with when it came first and how often."""

    alarm: Alarm
    since: float
    times: int


class SessionProgress:
    """Follows a session's messages for the console: its state, its alarms and its log."""

    def __init__(self) -> None:
        self.state = SessionState()
        self.log: list[LogLine] = []
        self.shown: int | None = None
        """The latest trial whose scene somebody has seen."""
        self.step: Page | Start | None = None
        self.step_began = 0.0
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
        self._stepped = False
        self.done: set[str] = set()
        """The seats that are through with this step."""

    @property
    def ending(self) -> bool:
        return self.phase in ("aborting", "saving", *_OVER)

    def close(self) -> None:
        """Nothing more will be heard. Only the recorder's last word ends a session well."""
        if self.phase not in _OVER:
            self.phase = "aborted" if self.ending and not self._stepped else "stopped"
            self.waiting_for, self.alarms = {}, {}

    def hear(self, envelope: Envelope) -> None:
        body, sent = envelope.body, envelope.sent
        self.state.hear(body, sent)
        if line := self._line(body):
            kind = "over" if isinstance(body, Alarm) and body.over else body.kind
            self.log.append(LogLine(sent, kind, getattr(body, "seat", None), line))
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
                self.alarms.clear()  # nothing will say that they are over, and the log has them
            case Finished() if body.role == RECORDER and self.phase == "saving":
                self.phase = self.state.ending or "aborted"
            case Page() | Start() if body != self.step:
                self.step, self.step_began, self.done, self._stepped = body, sent, set(), True
            case Done() if self.step and body.step == self.step.step:
                self.done.add(body.seat)
            case Shown():
                self.shown = body.trial
            case Alarm():
                self._raise(body, sent)
            case Check(name=blinks.NAME):
                self.blinked[body.seat] = body, sent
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
            case End():
                return f"The session is {body.status}"
            case _ if body == NEW_RUN:
                return "Opened again, to continue" if self.log else None
            case Check() if body.level == "ok" and body.name != blinks.NAME:
                return None
        return in_words(body)
