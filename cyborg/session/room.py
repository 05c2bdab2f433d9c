"""Watches what a running session needs besides its roles: the amplifiers and the disk."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path

from cyborg.decoding.scope import Scope
from cyborg.messages import roles
from cyborg.messages.bodies import Alarm, Body, Command, Presence
from cyborg.messages.eeg import Chunk
from cyborg.session.feed import Feed
from cyborg.storage.folder import SessionFolder

SILENT_S = 1.5
RESERVE_BYTES = 200_000_000  # half a minute of ten seats
_STEADY_S = 2.0  # after an amplifier's return, for the filter to start and hold an epoch
_LEAST_BYTES = 20_000_000


def has_room(path: Path) -> bool:
    return shutil.disk_usage(path).free > _LEAST_BYTES


class Room:
    def __init__(self, folder: SessionFolder, feed: Feed, say: Callable[[Body], None]) -> None:
        self._folder, self._feed, self._say = folder, feed, say
        self.scopes: dict[str, Scope] = {}
        self._steady_from: dict[str, float] = {}
        self._silent: set[str] = set()
        self._lost: set[tuple[str, str]] = set()
        self._disk_is_low = False

    def push(self, chunk: Chunk, now: float) -> None:
        seat = chunk.source
        if type(chunk) is not Chunk or chunk.stream != self._feed.bindings[seat].description:
            return
        if seat not in self.scopes or self.scopes[seat].binding != self._feed.bindings[seat]:
            self.scopes = self.scopes | {seat: Scope(self._feed.bindings[seat])}
        if now - self.scopes[seat].arrived > SILENT_S:
            self._steady_from[seat] = now + _STEADY_S
        self.scopes[seat].push(chunk, now)

    def tend(self, now: float) -> None:
        for seat in self._folder.eeg_seats:
            arrived = self.scopes[seat].arrived if seat in self.scopes else -math.inf
            if now - arrived > SILENT_S and seat not in self._silent:
                self._silent.add(seat)
                text = (
                    "No EEG is arriving, so the group waits. Check the amplifier's battery, its "
                    "cable and its LSL app, or go on without this EEG."
                )
                self._tell(seat, text, up=False)
            elif seat in self._silent and now - SILENT_S < arrived > self._steady_from[seat]:
                self._silent.remove(seat)
                self._tell(seat, "EEG is arriving again.", up=True)
        self._watch_further()
        self._watch_disk()

    def _watch_further(self) -> None:
        """Nobody waits for these."""
        lost = {(seat, each.stream) for seat, each in self._feed.faults if each}
        for seat, name in sorted(lost ^ self._lost):
            over = (seat, name) in self._lost
            text = f"{name} is back." if over else f"{name} is gone, and not recorded. Restart it."
            self._say(Alarm(seat=seat or None, text=text, about=f"{seat} {name}", over=over))
        self._lost = lost

    def _tell(self, seat: str, text: str, up: bool) -> None:
        role = roles.amplifier(seat)
        self._say(Presence(role=role, state="up" if up else "down"))
        self._say(Alarm(seat=seat, text=text, about=role, over=up))

    def _watch_disk(self) -> None:
        free = shutil.disk_usage(self._folder.path).free
        if free < RESERVE_BYTES and not self._disk_is_low:
            self._disk_is_low = True
            text = (
                f"The disk has only {free / 1e6:.0f} MB left, so the session pauses. Delete or "
                "move other files on it, then resume."
            )
            self._say(Alarm(text=text, about="disk"))
            self._say(Command(action="pause"))
        elif free > 1.5 * RESERVE_BYTES and self._disk_is_low:
            self._disk_is_low = False
            self._say(Alarm(text="The disk has room again.", about="disk", over=True))
