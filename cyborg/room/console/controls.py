"""What the operator can do, and when. All open pages share one of these."""

import logging
import time
from collections import deque
from dataclasses import dataclass
from typing import Literal

from cyborg.decoding.health import blinks
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Provisional
from cyborg.record.messages.room import (
    MOST_NOTE_CHARACTERS,
    Action,
    BadChannels,
    Check,
    Command,
    Drop,
    Note,
    Unplug,
)
from cyborg.room.console.caps import Caps
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.progress import SessionProgress
from cyborg.room.console.trials import TrialRows

_URGENCY = ("failed", "pending", "warning", "ok")
_PHASES: dict[Action, tuple[str, ...]] = {
    "start": ("lobby",),
    "pause": ("starting", "running", "waiting"),
    "resume": ("pausing", "paused"),
    "abort": ("lobby", "starting", "running", "waiting", "pausing", "paused"),
}


@dataclass(frozen=True)
class Blinking:
    """A blink test that is under way."""

    seat: str
    until: float


class Controls:
    """What the console knows of the session, and all that its buttons can do."""

    def __init__(self, context: ConsoleContext, heard: deque[Envelope]) -> None:
        self.context, self._heard = context, heard
        self.epoch_s = time.time() - context.now()
        """Added to a time of the session, it gives Unix time."""
        self.room = SessionProgress()
        self.caps = Caps(context)
        self.trials = TrialRows(context.folder, self.room.state)
        self.blinking: Blinking | None = None
        self.opened = time.time()
        self.report = ""
        """Its page, once the session is over."""
        # What was said and has not come back yet, so that a quick second click builds on the first.
        self._marking: dict[str, tuple[str, ...]] = {}
        self._dropping: set[str] = set()

    def catch_up(self) -> None:
        try:
            while self._heard:
                self._take(self._heard.popleft())
            if (test := self.blinking) and self.context.now() >= test.until:
                self.blinking = None
                recent_eeg, bad = self.context.recent_eeg(), self.room.state.bad
                self.context.say(blinks.blink_test(test.seat, recent_eeg, self.context.now(), bad))
        except Exception:
            logging.getLogger(__name__).exception("The console could not follow the session.")

    def _take(self, envelope: Envelope) -> None:
        body = envelope.body
        if isinstance(body, BadChannels) and self._marking.get(body.seat) == body.channels:
            del self._marking[body.seat]
        elif isinstance(body, Drop) and body.part == "seat":
            self._dropping.discard(body.seat)
        elif isinstance(body, Provisional):
            self.trials.provisional = body
        self.room.hear(envelope)

    def checks(self) -> list[Check]:
        """Return the most urgent first."""
        found = list(self.context.checks())
        if self.room.phase != "lobby":  # the preflight's checks stay as they were at the start
            found += [check for check, _ in self.room.blinked.values()]
        checks = {(check.seat, check.name): check for check in found}
        return sorted(checks.values(), key=lambda check: _URGENCY.index(check.level))

    def may(self, action: Action) -> bool:
        if self.room.phase not in _PHASES[action]:
            return False
        if action != "start":
            return action != "resume" or self.blinking is None
        levels = {check.level for check in self.context.checks()}
        return bool(levels) and levels <= {"ok", "warning"} and self.blinking is None

    def command(self, action: Action) -> None:
        if self.may(action):
            self.context.say(Command(action=action))

    def may_drop(self, seat: str, part: str) -> bool:
        folder, dropped = self.context.folder, self.room.state.dropped
        if self.room.ending or self.room.state.goes_without(seat, part):
            return False
        if part == "eeg":
            return seat in folder.eeg_seats
        staying = {s for s in folder.members if (s, "seat") not in dropped} - self._dropping
        return seat in staying and len(staying) > 1

    def drop(self, seat: str, part: Literal["seat", "eeg"]) -> None:
        if self.may_drop(seat, part):
            self._dropping |= {seat} if part == "seat" else set()
            self.context.say(Drop(seat=seat, part=part))

    def take_back(self, seat: str, part: Literal["seat", "eeg"]) -> None:
        if (seat, part) in self.room.state.dropped:
            self.context.say(Drop(seat=seat, part=part, dropped=False))

    def bad(self, seat: str) -> tuple[str, ...]:
        return self._marking.get(seat, self.room.state.bad.get(seat, ()))

    def mark(self, seat: str, channel: str) -> None:
        """Mark a good channel bad, or a bad one good."""
        names = self.context.recent_eeg()[seat].binding.montage.names
        bad = {*self.bad(seat)} ^ {channel}
        if channel in names and not self.room.ending:
            self._marking[seat] = tuple(name for name in names if name in bad)
            self.context.say(BadChannels(seat=seat, channels=self._marking[seat]))

    def may_unplug(self, seat: str) -> bool:
        folder, recent = self.context.folder, self.context.recent_eeg().get(seat)
        simulated = folder.info.data == "simulated" and recent and recent.binding.stream.stand_in
        return not self.room.ending and (bool(simulated) or seat in self.room.unplugged)

    def unplug(self, seat: str, unplugged: bool) -> None:
        if self.may_unplug(seat):
            self.context.say(Unplug(seat=seat, unplugged=unplugged))

    def may_blink(self, seat: str) -> bool:
        still = self.room.phase in ("lobby", "paused")
        return still and self.blinking is None and seat in self.context.recent_eeg()

    def blink(self, seat: str) -> None:
        if self.may_blink(seat):
            self.blinking = Blinking(seat, self.context.now() + blinks.WATCH_S)

    def dismiss(self, key: str) -> None:
        self.room.alarms.pop(key, None)
        self.room.blinked.pop(key.removesuffix(f" {blinks.NAME}"), None)

    def note(self, text: str, seat: str | None) -> None:
        self.context.say(Note(text=text[:MOST_NOTE_CHARACTERS], seat=seat))
