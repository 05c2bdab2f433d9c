"""Child processes that keep to themselves and never outlive their parent."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

_GRACE_S = 5.0


def spawn(module: str, *arguments: str, **pipes: Any) -> "subprocess.Popen[bytes]":
    """Run a module of cyborg out of reach of Ctrl-C, which is for the supervisor to act on."""
    # -P keeps a lab's own scripts in the working folder from shadowing a library.
    command = [sys.executable, "-P", "-m", module, *arguments]
    if sys.platform == "win32":
        return subprocess.Popen(command, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **pipes)
    return subprocess.Popen(command, process_group=0, **pipes)


def stop(children: list["subprocess.Popen[bytes]"]) -> None:
    """Ask the children to end, then kill whatever is left of them and of their own children."""
    descendants = []
    for child in children:
        if child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                descendants += psutil.Process(child.pid).children(recursive=True)
            child.terminate()
    deadline = time.monotonic() + _GRACE_S
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
    for descendant in descendants:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()


def follow_parent(pid: int, stopping: threading.Event) -> None:
    """Set `stopping` when that process ends, however it does, and exit if that is not enough."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        stopping.set()
        time.sleep(_GRACE_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def yield_the_processor(niceness: int) -> None:
    """Let the displays and the decoder go first."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)
