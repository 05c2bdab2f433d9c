"""Child processes that keep to themselves and never outlive their parent, and their priority."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

if sys.platform == "win32":
    import pywintypes
    import win32event

_GRACE_S = 5.0

_CONTINUOUS, _SYSTEM_REQUIRED, _DISPLAY_REQUIRED = 0x80000000, 0x1, 0x2
_POWER_THROTTLING, _EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 4, 0x1, 0x4
_THIS_PROCESS = ctypes.c_void_p(-1)


def spawn(module: str, *arguments: str, **pipes: Any) -> "subprocess.Popen[bytes]":
    """Run a module of cyborg out of reach of Ctrl-C, which is for the supervisor to act on."""
    # -P keeps a lab's own scripts in the working folder from shadowing a library.
    command = [sys.executable, "-P", "-m", module, *arguments]
    options: dict[str, Any] = {"env": os.environ | {"PYTHONIOENCODING": "utf-8"}} | pipes
    if sys.platform == "win32":
        # A console of its own, since Ctrl-Break and a closed window end all who share one.
        return subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, **options)
    return subprocess.Popen(command, process_group=0, **options)


def stop(children: list["subprocess.Popen[bytes]"]) -> None:
    """Ask the children to end, then kill whatever is left of them and of their own children."""
    descendants = []
    for child in children:
        if child.poll() is None:
            own = []
            with suppress(psutil.NoSuchProcess):
                own = psutil.Process(child.pid).children(recursive=True)
            descendants += own
            # On Windows the child is a virtual environment's launcher, and Python is below it.
            if not any(map(_ask_to_end, (child.pid, *(each.pid for each in own)))):
                child.terminate()
    deadline = time.monotonic() + _GRACE_S
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
    for descendant in descendants:
        # Windows denies access to a process that is ending already.
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            descendant.kill()
    if sys.platform == "win32":  # where their files cannot be deleted until they are gone
        psutil.wait_procs(descendants, _GRACE_S)


def follow_parent(pid: int, stopping: threading.Event) -> None:
    """Set `stopping` when that process ends, however it does, and exit if that is not enough.

    From here on `stop` arrives as SIGTERM, on Windows too.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            _await_end(psutil.Process(pid))
        stopping.set()
        time.sleep(_GRACE_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    _listen_for_stop()


if sys.platform == "win32":
    # `terminate` kills outright here, so a named event carries the request to end.

    def _event_name(pid: int) -> str:
        return f"cyborg-stop-{pid}"

    def _listen_for_stop() -> None:
        event = win32event.CreateEvent(None, True, False, _event_name(os.getpid()))

        def listen() -> None:
            win32event.WaitForSingleObject(event, win32event.INFINITE)
            signal.raise_signal(signal.SIGTERM)

        threading.Thread(target=listen, daemon=True).start()

    def _ask_to_end(pid: int) -> bool:
        """Return whether the process listens."""
        try:
            event = win32event.OpenEvent(win32event.EVENT_MODIFY_STATE, False, _event_name(pid))
        except pywintypes.error:
            return False
        win32event.SetEvent(event)
        return True

    def _await_end(process: psutil.Process) -> None:
        process.wait()

else:

    def _listen_for_stop() -> None:
        """SIGTERM needs no help."""

    def _ask_to_end(pid: int) -> bool:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        return True

    def _await_end(process: psutil.Process) -> None:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)


def yield_the_processor(niceness: int) -> None:
    """Let the displays and the decoder go first."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)


@contextmanager
def full_power() -> Iterator[None]:
    """Meanwhile Windows neither sleeps nor blanks its screens, and waits are good to 1 ms, not 16.

    It has no effect on other systems.
    """
    if sys.platform != "win32":
        yield
    else:
        kernel, timers = ctypes.windll.kernel32, ctypes.windll.winmm
        # Windows 11 slows a process that shows no window, and disregards its wish for fine timers.
        # The fields are a version, the kinds of throttling that are meant, and which of them to do.
        for kinds in (_EXECUTION_SPEED, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION):
            state = (ctypes.c_ulong * 3)(1, kinds, 0)  # Windows 10 refuses the second
            kernel.SetProcessInformation(
                _THIS_PROCESS, _POWER_THROTTLING, state, ctypes.sizeof(state)
            )
        timers.timeBeginPeriod(1)
        kernel.SetThreadExecutionState(
            ctypes.c_ulong(_CONTINUOUS | _SYSTEM_REQUIRED | _DISPLAY_REQUIRED)
        )
        try:
            yield
        finally:
            kernel.SetThreadExecutionState(ctypes.c_ulong(_CONTINUOUS))
            timers.timeEndPeriod(1)
