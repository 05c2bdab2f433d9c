"""What the operator can type into the terminal, for when there is no browser."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cyborg.record.messages.bodies import Body
from cyborg.record.messages.room import MOST_NOTE_CHARACTERS, Action, Command, Drop, Note

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32console
    import win32file
    import win32pipe

_MOST_BYTES = 4096
_LOOK_EVERY_S = 0.05

HELP = (
    "Type s, p, r or q and Enter to start, pause, resume or abort; or drop SEAT, noeeg SEAT, "
    "back SEAT, or note TEXT."
)
_KEYS: dict[str, Action] = {"s": "start", "p": "pause", "r": "resume", "q": "abort"}


def lines() -> Iterator[str]:
    """Return the lines of standard input, as they come. Call this in the main thread."""
    if sys.platform != "win32":
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or a job in the background would freeze
    return _lines()


def _lines() -> Iterator[str]:
    if sys.stdin is None:
        return
    rest = b""
    with suppress(OSError):
        for chunk in _chunks():
            *whole, rest = (rest + chunk).split(b"\n")
            yield from map(_text, whole)
    if rest:
        yield _text(rest)


def _text(line: bytes) -> str:
    return line.decode(sys.stdin.encoding, errors="replace").rstrip("\r")


if sys.platform == "win32":

    def has_terminal() -> bool:
        """Return whether a person can type. `isatty` says that of NUL too."""
        try:
            win32console.GetStdHandle(win32console.STD_INPUT_HANDLE).GetConsoleMode()
        except (pywintypes.error, AttributeError):
            return False
        return True

    def _chunks() -> Iterator[bytes]:
        """Never wait in a read of standard input itself.

        That holds locks, the C runtime's and the pipe's, which SciPy's OpenBLAS needs as it loads.
        """
        if has_terminal():
            with open("CONIN$", "rb", buffering=0) as console:  # noqa: PTH123 (a device)
                yield from iter(lambda: console.read(_MOST_BYTES), b"")
            return
        with suppress(pywintypes.error):  # which is how a pipe ends
            handle = win32api.GetStdHandle(win32api.STD_INPUT_HANDLE)
            is_pipe = win32file.GetFileType(handle) == win32file.FILE_TYPE_PIPE
            while True:
                if is_pipe and not win32pipe.PeekNamedPipe(handle, 0)[1]:
                    time.sleep(_LOOK_EVERY_S)
                elif chunk := win32file.ReadFile(handle, _MOST_BYTES)[1]:
                    yield chunk
                else:
                    return

else:

    def has_terminal() -> bool:
        """Return whether a person can type."""
        return os.isatty(0)

    def _chunks() -> Iterator[bytes]:
        return iter(lambda: os.read(0, _MOST_BYTES), b"")


def meaning(line: str, seats: Sequence[str]) -> list[Body]:
    """Return the messages that a typed line stands for; none if it is no command."""
    word, _, rest = line.strip().partition(" ")
    word, rest = word.lower(), rest.strip()
    seat = next((seat for seat in seats if seat.lower() == rest.lower()), None)
    for key, action in _KEYS.items():
        if word in (key, action) and not rest:
            return [Command(action=action)]
    if word == "note" and rest:
        return [Note(text=rest[:MOST_NOTE_CHARACTERS])]
    if word in ("drop", "noeeg") and seat:
        return [Drop(seat=seat, part="seat" if word == "drop" else "eeg")]
    if word == "back" and seat:
        return [
            Drop(seat=seat, part="seat", dropped=False),
            Drop(seat=seat, part="eeg", dropped=False),
        ]
    return []
