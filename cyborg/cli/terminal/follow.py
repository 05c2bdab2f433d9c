"""A session in the terminal: a line for each trial, the operator's keys, and the summary."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import typer
from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table

from cyborg.cli.terminal.commands import HELP, meaning
from cyborg.cli.terminal.interrupts import on_interrupt
from cyborg.cli.terminal.keys import lines
from cyborg.cli.terminal.live_view import LiveView
from cyborg.cli.terminal.printer import Printer
from cyborg.cli.terminal.undisturbed import undisturbed
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Closed
from cyborg.record.messages.room import Command
from cyborg.record.state.scores import Score
from cyborg.record.state.session import SessionState
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import Summary, summarise
from cyborg.study.register import Register
from cyborg.util.errors import InputError


def follow(
    folder: SessionFolder,
    source: SessionFolder | None = None,
    attended: bool = False,
    browser: bool = False,
) -> RecordedSession:
    """Run a session to its end. Exits with status 1 if that end came early.

    If `attended`, it waits for the operator's start.
    """
    console = Printer()
    live, study = folder.info.clock == "live", Register.of(folder)

    def register(body: Body, state: SessionState) -> None:
        """A session that ends in practice leaves its codes and its order of blocks to the next."""
        nonlocal study
        if study and isinstance(body, Closed) and not is_practice(body.trial):
            try:
                study.enter(folder)
                study = None
            except (OSError, InputError) as error:
                console.print(f"This session could not be added to the study's register: {error}")

    doing = "resuming" if folder.info.resumed else "starting"
    console.print(f"{folder.path}: {doing} a session of {folder.info.data} data...")
    for line in folder.info.differences:
        console.print(f"Differs from the study's last session: {line}")
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    view = LiveView(folder, progress, every_trial=live)
    operator = Operator(view, register)
    hooks, consoles = None, ExitStack()
    if live and source is None:
        from cyborg.cli.terminal.operator_hooks import operator_hooks

        hooks = operator_hooks(operator, view.print, attended, browser, consoles)
    with (
        progress,
        undisturbed(console),
        _controls(operator, list(folder.members) if hooks else None),
        consoles,
    ):
        record = run_session(folder, operator, source, hooks)
    if record is None:
        console.print("Stopped before anything was shown; nothing was kept.")
        raise typer.Exit(1)
    print_summary(console, folder, summarise(folder, record))
    if any(seat.triggers for seat in folder.rig.seats):
        from cyborg.analysis.continuous.trigger_lags import trigger_lags

        for lags in trigger_lags(folder, record):
            console.print(str(lags))
    for fault in (*record.altered, *record.unfinished):
        console.print(str(fault), style="bold red")
    console.print(f"Report: {folder.path / 'report.html'}")
    state = "complete" if record.complete else "ended early, with all its closed trials"
    console.print(f"Session {state}: {folder.path}")
    if not record.complete and source is None:
        console.print(f'To go on: cyborg resume "{folder.path}"')
    if not record.complete and (source is None or operator.aborting or not operator.finished):
        raise typer.Exit(1)
    return record


@contextmanager
def _controls(operator: Operator, seats: list[str] | None) -> Iterator[None]:
    """Obey the operator's keys. Ctrl-C, a kill and a closed terminal all abort in good order."""
    if seats:
        threading.Thread(target=_obey, args=(operator, seats, lines()), daemon=True).start()
    with on_interrupt(lambda: operator.say(Command(action="abort"))):
        yield


def _obey(operator: Operator, seats: list[str], typed: Iterator[str]) -> None:
    for line in typed:
        for body in (bodies := meaning(line, seats)):
            operator.say(body)
        if line.strip() and not bodies:
            print(f"{HELP} The seats are {', '.join(seats)}.")


def _cells(name: str, score: Score) -> list[str]:
    shares = (score.accuracy, score.sensitivity, score.specificity)
    return [name, *("-" if share is None else f"{share:.1%}" for share in shares)]


def _table(first: str, *further: str) -> Table:
    table = Table(first, box=SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for name in ("accuracy", "sensitivity", "specificity", *further):
        table.add_column(name, justify="right")
    return table


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"


def print_summary(console: Console, folder: SessionFolder, summary: Summary) -> None:
    """Print how a session went."""
    console.print(f"\n{_trials(summary.trials)} of {folder.info.data} data, without practice")
    if not summary.trials:
        return
    members = _table("member", "no vote", "decoded", "pay")
    for seat, member in folder.members.items():
        score = summary.scores.people[seat]
        further = str(score.missing), str(summary.decoded[seat]), summary.pay.get(seat, "-")
        members.add_row(*_cells(member.participant, score), *further)
    for name, score in summary.scores.machines.items():
        members.add_row(*_cells(name, score), str(score.missing))
    rules = _table("rule", "")
    for name, score in summary.scores.rules.items():
        remark = _trials(len(score.votes)) if len(score.votes) < summary.trials else ""
        rules.add_row(*_cells(name, score), "announced" if name == summary.announced else remark)
    for table in (members, rules):
        console.print(table, "")
    if asked := summary.second_answers:
        each = (
            f"{m.participant} {summary.switches[s]} of {asked[s]}"
            for s, m in folder.members.items()
        )
        console.print(f"The last answer counts. Second answers that switched: {'; '.join(each)}.")
    if words := folder.protocol.answers:
        console.print(f"Sensitivity is the accuracy where the truth is {words[0]}.")
    troubles = "; ".join(f"{what}: {count}" for what, count in summary.troubles.items())
    console.print(f"Troubles: {troubles or 'none'}.", soft_wrap=True)
