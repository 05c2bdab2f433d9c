"""Shields a command that others wait on from its terminal, and from its PC's power saving."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from cyborg.cli.terminal.printer import Printer
from cyborg.runtime.processes import full_power

_QUICK_EDIT, _EXTENDED_FLAGS = 0x40, 0x80  # modes of Windows' console; the second sets the first


@contextmanager
def undisturbed(printer: Printer | None = None) -> Iterator[None]:
    """Meanwhile nothing waits for the terminal, and Windows stays awake."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            # Its OpenBLAS looks at the standard streams as it loads, and would wait behind a write.
            import scipy.linalg  # noqa: F401

            stack.enter_context(_no_quick_edit())
        stack.enter_context(full_power())
        stack.enter_context((printer or Printer()).queued())
        yield


@contextmanager
def _no_quick_edit() -> Iterator[None]:
    """In the classic console a click begins a selection, which holds up all output and keys."""
    import pywintypes
    import win32console

    with ExitStack() as stack:
        with suppress(pywintypes.error, AttributeError):  # there is no console
            keys = win32console.GetStdHandle(win32console.STD_INPUT_HANDLE)
            mode = keys.GetConsoleMode() | _EXTENDED_FLAGS
            keys.SetConsoleMode(mode & ~_QUICK_EDIT)
            stack.enter_context(suppress(pywintypes.error))  # or none any more
            stack.callback(keys.SetConsoleMode, mode)
        yield
