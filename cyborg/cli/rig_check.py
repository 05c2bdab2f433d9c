"""`check --rig`: all that comes before a session's start, and then no session."""

import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import typer

from cyborg.cli.terminal.keys import lines
from cyborg.cli.terminal.undisturbed import undisturbed
from cyborg.experiment import key_test
from cyborg.record.messages.room import Check
from cyborg.room.console.context import ConsoleContext
from cyborg.room.preflight.start_gate import OperatorHooks, blocking, worded
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import DataKind
from cyborg.study.create import desktop_faults
from cyborg.study.new_session import trial_run
from cyborg.study.plan import Plan
from cyborg.util.errors import Fault, InputError

_MARKS = {"ok": "ok", "warning": "WARNING", "failed": "FAILED", "pending": "FAILED"}


def check_room(plan: Plan, rig_file: Path, home: Path, data: DataKind, blink: bool) -> None:
    """Print every finding, and raise those that fail. Disk space is that of `home`."""
    found: list[Check] = []
    blinks: list[Check] = []
    through = threading.Event()
    contexts: list[ConsoleContext] = []
    typed = lines()
    assert plan.rig is not None
    faults = [] if data == "simulated" else list(desktop_faults(plan.rig, rig_file, False))

    untried = [seat.name for seat in plan.rig.seats if seat.keys.bound and data != "simulated"]
    asked: set[str | None] = set()

    def test_blinks() -> None:
        try:
            blinks.extend(_blink_tests(contexts[0], typed))
        finally:
            through.set()

    tester = threading.Thread(target=test_blinks, daemon=True)

    def enough(checks: Sequence[Check]) -> bool:
        found[:] = checks
        done = {c.seat for c in checks if c.name == key_test.NAME and c.level != "pending"}
        if untried and asked <= done and not blocking(checks):
            seat = untried.pop(0)
            typer.echo(f"At {seat}, press each key that its window asks for.")
            contexts[0].say(key_test.request(seat))
            asked.add(seat)
        if asked - done and not any(check.level == "failed" for check in checks):
            return False
        if blink and not blocking(checks) and tester.ident is None:
            tester.start()
        return tester.ident is None or through.is_set()

    with tempfile.TemporaryDirectory(prefix=".check-", dir=home) as scratch:
        folder = replace(
            trial_run(plan, Path(scratch) / "session", data, windows=not faults), rig_file=rig_file
        )
        typer.echo("Trying the room...")
        with undisturbed():
            run_session(
                folder, Operator(), hooks=OperatorHooks(opened=contexts.append, checked=enough)
            )
    for check in (*found, *blinks):
        typer.echo(
            f"{_MARKS[check.level]:<8}{check.seat or 'room':<9} {check.name:<12} {check.text}"
        )
    faults += [Fault(worded(check), rig_file) for check in blocking([*found, *blinks])]
    if faults:
        raise InputError(*faults)


def _blink_tests(context: ConsoleContext, typed: Iterator[str]) -> Iterator[Check]:
    from cyborg.decoding.health.blinks import WATCH_S, blink_test, request

    for seat in context.folder.eeg_seats:
        typer.echo(f"{request(seat)} Press Enter as they begin.")
        next(typed, None)
        time.sleep(WATCH_S)
        yield blink_test(seat, context.recent_eeg(), context.now())
