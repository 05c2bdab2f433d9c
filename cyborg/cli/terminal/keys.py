"""Reads what the operator types, in a way that is safe in a thread of its own.

`sys.stdin` is not: a thread that waits in it crashes Python's exit.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32console
    import win32file
    import win32pipe

_MOST_BYTES = 4096
_LOOK_EVERY_S = 0.05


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
