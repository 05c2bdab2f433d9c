"""What the operator's process watches itself: the traces, the further streams and the disk."""

import shutil
from collections.abc import Callable
from pathlib import Path

from cyborg.decoding.health.recent_eeg import RecentEeg
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.room import Alarm, Command
from cyborg.runtime.stream_feed import StreamFeed
from cyborg.storage.folder import SessionFolder

RESERVE_BYTES = 200_000_000  # half a minute of ten seats
_LEAST_BYTES = 20_000_000


def has_room(path: Path) -> bool:
    """Return whether the disk can still take a recording."""
    return shutil.disk_usage(path).free > _LEAST_BYTES


class OperatorWatch:
    """Keeps each seat's latest EEG, and raises alarms about further streams and the disk."""

    def __init__(
        self, folder: SessionFolder, feed: StreamFeed, say: Callable[[Body], None]
    ) -> None:
        self._folder, self._feed, self._say = folder, feed, say
        self.recent_eeg: dict[str, RecentEeg] = {}
        self._lost: set[tuple[str, str]] = set()
        self._disk_is_low = False

    def push(self, chunk: Chunk, now: float) -> None:
        seat = chunk.source
        if type(chunk) is not Chunk or chunk.stream != self._feed.bindings[seat].description:
            return
        if (
            seat not in self.recent_eeg
            or self.recent_eeg[seat].binding != self._feed.bindings[seat]
        ):
            self.recent_eeg = self.recent_eeg | {seat: RecentEeg(self._feed.bindings[seat])}
        self.recent_eeg[seat].push(chunk, now)

    def poll(self) -> None:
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
