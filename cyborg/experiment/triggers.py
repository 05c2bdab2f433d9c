"""Hardware trigger codes at a scene's flip and at a click, over a serial port."""

import errno
import queue
import threading
from collections.abc import Sequence
from contextlib import suppress

import serial

from cyborg.protocol.rig import Triggers
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import Alarm
from cyborg.record.messages.seat import Click, SecondResponse, Shown
from cyborg.util.errors import InputError, refusal

PULSE_S = 0.02  # two samples of the slowest amplifier that a rig allows
_WRITE_WITHIN_S = 0.1
_RETRY_S = 0.5
_CAUSES = {
    errno.ENOENT: "there is no such port; plug the box in, or correct triggers.port in the rig",
    errno.EACCES: "this user may not use it; on Linux, join the group dialout",
    errno.EAGAIN: "another program is using it; close that",
    errno.EBUSY: "another program is using it; close that",
}


class TriggerPort:
    """Writes from a thread of its own, so that no driver can hold up a trial.

    A zero follows every code, since some boxes hold their lines until they are told otherwise.
    """

    def __init__(self, triggers: Triggers) -> None:
        self._triggers = triggers
        self._port = self._open()
        self._codes: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self.failure: str | None = None
        """Set while codes cannot be sent. They are dropped, since a late one would mislead."""
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def send(self, code: int) -> None:
        if not self.failure:
            self._codes.put(code)

    def close(self) -> None:
        self._codes.put(None)
        self._writer.join(_RETRY_S)

    def _open(self) -> serial.Serial:
        name, baud = self._triggers.port, self._triggers.baud
        try:
            port = serial.Serial(name, baud, write_timeout=_WRITE_WITHIN_S, exclusive=True)
            port.write(b"\0")
        except (OSError, ValueError) as error:
            unknown = f"{error}; check triggers.port and baud, and that no other program has it"
            cause = _CAUSES.get(getattr(error, "errno", 0), unknown)
            raise refusal(f"the trigger port {name} cannot be opened: {cause}") from error
        return port

    def _write(self) -> None:
        raised = False
        while True:
            try:
                wait_s = _RETRY_S if self.failure else PULSE_S if raised else None
                code = self._codes.get(timeout=wait_s)
            except queue.Empty:
                code = 0
            if not self.failure:
                self._put(code or 0)
            elif code == 0:
                with suppress(InputError):
                    self._port, self.failure = self._open(), None
            raised = bool(code)
            if code is None:
                self._port.close()
                return

    def _put(self, code: int) -> None:
        try:
            self._port.write(bytes([code]))
        except OSError as error:
            self.failure = f"The trigger port {self._triggers.port} has failed ({error})."
            with suppress(OSError):
                self._port.close()


class Triggered(Core):
    """A display's core, with a code sent for each scene and click that it reports.

    Raises an InputError if the port cannot be opened.
    """

    def __init__(self, core: Core, triggers: Triggers) -> None:
        self._core, self._triggers, self._port = core, triggers, TriggerPort(triggers)
        self.hears_itself = core.hears_itself
        self._seat: str | None = None
        self._alarmed = False

    def recall(self, past: Sequence[Envelope]) -> None:
        self._core.recall(past)

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        return self._marked(self._core.receive(item, now))

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        return self._marked(self._core.handle(event, now))

    def wake_at(self) -> float:
        return self._core.wake_at()

    def tick(self, now: float) -> Sequence[Event]:
        return self._marked(self._core.tick(now))

    def close(self) -> None:
        self._port.close()
        self._core.close()

    def _marked(self, events: Sequence[Event]) -> Sequence[Event]:
        for event in events:
            if isinstance(event, Shown | Click) and (code := code_of(event, self._triggers)):
                self._port.send(code)
                self._seat = event.seat
        failure = self._port.failure
        if bool(failure) == self._alarmed:
            return events
        self._alarmed = bool(failure)
        text = (
            f"{failure} Plug its box in again. The session goes on, with its markers over LSL."
            if failure
            else "Trigger codes are being sent again."
        )
        about = f"triggers {self._seat}"
        return [*events, Alarm(seat=self._seat, text=text, about=about, over=not failure)]


def code_of(marker: Shown | Click, triggers: Triggers) -> int | None:
    """A deadline that passed without a click has none."""
    if isinstance(marker, Shown):
        return triggers.scene
    if marker.present is None:
        return None
    if isinstance(marker, SecondResponse):
        return triggers.second_present if marker.present else triggers.second_absent
    return triggers.present if marker.present else triggers.absent
