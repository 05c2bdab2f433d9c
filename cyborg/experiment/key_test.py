"""Asks for each of a seat's keys in turn, so that a dead or mistaken one is found in time."""

from typing import Literal

from cyborg.experiment.screens import Key, Press, Screen
from cyborg.protocol.keys import MOUSE, Keys
from cyborg.record.messages.room import Check

NAME, WAIT_S = "keys", 20.0


def request(seat: str) -> Check:
    """Return what the operator says to begin it. The seat's result takes its place."""
    return Check(seat=seat, name=NAME, level="pending", text="Its window asks for each key.")


class KeyTest:
    """One run through a seat's keys. It has a `result` once that is over."""

    def __init__(self, seat: str, keys: Keys, now: float) -> None:
        self._seat, self._keys, self._pressed = seat, keys.bound, 0
        self._ends_at = now + WAIT_S
        self.result: Check | None = None

    @property
    def screen(self) -> Screen:
        return Screen("text", f"Key test. Press: {self._keys[self._pressed].upper()}")

    def take(self, action: Key | Press) -> None:
        """A click may only give the window the focus, so it is never wrong."""
        if self.result:
            return
        name = action.name if isinstance(action, Key) else MOUSE + action.button
        if name == (wanted := self._keys[self._pressed]):
            self._pressed, self._ends_at = self._pressed + 1, action.time + WAIT_S
            if self._pressed == len(self._keys):
                self._end("ok", f"Each came as itself: {', '.join(self._keys)}.")
        elif isinstance(action, Key):
            self._end("failed", f"The key for {wanted} came as {name}; bind that, or another.")

    def tick(self, now: float) -> None:
        if self.result or now < self._ends_at:
            return
        if self._pressed:
            self._end("failed", f"The key {self._keys[self._pressed]} did not come; bind another.")
        else:
            self._end("warning", f"Untried: none came in {WAIT_S:g} s. Press them at the seat.")

    def _end(self, level: Literal["ok", "warning", "failed"], text: str) -> None:
        self.result = Check(seat=self._seat, name=NAME, level=level, text=text)
