"""A session in the terminal: a line for each trial, the operator's keys, and the summary."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from cyborg.cli.live_view import LiveView
from cyborg.cli.summary_view import print_summary
from cyborg.messages.bodies import Action, Body, Closed, Command, is_practice
from cyborg.session.conduct import conduct
from cyborg.session.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import Ledger, Record
from cyborg.storage.study import Study
from cyborg.storage.summary import summarise

_KEYS: dict[str, Action] = {"p": "pause", "r": "resume", "q": "abort"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit, and a closed pager must not end a session."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def follow(
    folder: SessionFolder, study: Study | None = None, source: SessionFolder | None = None
) -> Record:
    """Run a new session to its end. Exits with status 1 if that end came early."""
    console = _Console(highlight=False, markup=False, emoji=False)
    live = folder.info.clock == "live"
    first = min(trial for trial in folder.schedule.items if not is_practice(trial))

    def register(body: Body, ledger: Ledger) -> None:
        """A session that ends in practice leaves its row of the block order to the next."""
        if study and isinstance(body, Closed) and body.trial == first:
            try:
                study.enter(folder)
            except OSError as error:
                console.print(f"This session could not be added to the study's register: {error}")

    console.print(
        f"{folder.path}: starting a session of {folder.info.data} data...", soft_wrap=True
    )
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    operator = Operator(LiveView(folder, progress, every_trial=live), register)
    with progress, _controls(operator, keys=live and source is None):
        record = conduct(folder, operator, source)
    if record is None:
        console.print("Stopped before anything was shown; nothing was kept.")
        raise typer.Exit(1)
    print_summary(console, folder, summarise(folder, record))
    for fault in (*record.altered, *record.unfinished):
        console.print(str(fault), style="bold red", soft_wrap=True)
    state = "complete" if record.complete else "ended early, with all its closed trials"
    console.print(f"Session {state}: {folder.path}", soft_wrap=True)
    if not record.complete and (source is None or operator.aborting or not operator.finished):
        raise typer.Exit(1)
    return record


@contextmanager
def _controls(operator: Operator, keys: bool) -> Iterator[None]:
    """Ctrl-C, a kill and a closed terminal all abort in good order."""
    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    abort = Command(action="abort")
    before = {number: signal.signal(number, lambda *_: operator.say(abort)) for number in heeded}
    if keys:
        if hasattr(signal, "SIGTTIN"):  # or reading keys would freeze a job in the background
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        threading.Thread(target=_read_keys, args=(operator,), daemon=True).start()
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _read_keys(operator: Operator) -> None:
    """Reads the descriptor, since a thread that waits in sys.stdin crashes Python's exit."""
    with suppress(OSError):
        while typed := os.read(0, 256):
            for word in typed.decode(errors="ignore").lower().split():
                for key, action in _KEYS.items():
                    if word in (key, action):
                        operator.say(Command(action=action))
