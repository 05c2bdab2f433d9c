"""What the operator sees of a live session before its start: the console, and the checks."""

import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from cyborg.cli.terminal.commands import HELP
from cyborg.record.messages.room import Check
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.server import Console
from cyborg.room.preflight.checks import PC
from cyborg.room.preflight.start_gate import OperatorHooks, blocking, worded
from cyborg.runtime.desktop import has_screen
from cyborg.runtime.operator import Operator


def operator_hooks(
    operator: Operator, tell: Callable[[str], None], attended: bool, browser: bool, stack: ExitStack
) -> OperatorHooks:
    """The console closes with `stack`."""
    told: set[tuple[object, ...]] = set()

    def opened(context: ConsoleContext) -> None:
        console = Console(context)
        stack.callback(console.close)
        operator.listeners.append(console.hear)
        tell(f"Console: {console.url}")
        tell(HELP)
        if browser and has_screen():
            threading.Thread(
                target=webbrowser.open, args=(console.launch_url,), daemon=True
            ).start()

    def reviewed(checks: Sequence[Check]) -> None:
        for check in checks:
            key = (check.seat, check.name, check.level)
            if key not in told and (check.level in ("failed", "warning") or check.name == PC):
                told.add(key)
                tell(f"{check.level.capitalize()}: {worded(check)}")
        if attended and not blocking(checks) and () not in told:
            told.add(())
            tell("The checks have passed. Start in the console, or type s and Enter.")

    return OperatorHooks(attended, opened, reviewed)
