"""Decides, from each round of checks, whether a session starts, waits or is refused."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cyborg.decoding.health import blinks
from cyborg.record.messages.room import Alarm, Check
from cyborg.room.console.context import ConsoleContext
from cyborg.room.preflight.checks import PC, ROLES, STREAM
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.util.errors import Fault, InputError

_START_WITHIN_S = 180.0


@dataclass(frozen=True)
class OperatorHooks:
    """How the terminal and the console take part in a session before its start."""

    attended: bool = False
    """Whether a person gives the start, and can mend a failed check first."""
    opened: Callable[[ConsoleContext], None] = lambda context: None
    """Called before anything is heard."""
    reviewed: Callable[[Sequence[Check]], None] = lambda checks: None
    """Called with each round of checks before the start."""
    checked: Callable[[Sequence[Check]], bool] | None = None
    """If set, nothing starts: it is given the findings once they stand, until it returns True."""


def blocking(checks: Sequence[Check]) -> list[Check]:
    """Return the checks that keep the session from starting."""
    return [check for check in checks if check.level in ("failed", "pending")]


def worded(check: Check) -> str:
    """Return a check as one line, with its seat."""
    return (f"{check.seat}: " if check.seat else "") + check.text


class StartGate:
    """Starts the session once the checks pass and the operator wants it, or gives up."""

    def __init__(
        self, folder: SessionFolder, operator: Operator, hooks: OperatorHooks, now: float
    ) -> None:
        self._folder, self._operator, self._hooks = folder, operator, hooks
        self._give_up_at = now + _START_WITHIN_S
        self._blocked_since: dict[tuple[str | None, str], float] = {}
        self._passed: set[tuple[str | None, str]] = set()

    def review(self, checks: Sequence[Check], now: float) -> bool:
        """Start if that is wanted and allowed. Return whether there is nothing more to do."""
        operator, hooks = self._operator, self._hooks
        hooks.reviewed(checks)
        blocked, lasting = blocking(checks), self._lasting(checks, now)
        failed = [check for check in blocked if check.level == "failed"]
        if hooks.checked:
            return (lasting == blocked or now > self._give_up_at) and hooks.checked(checks)
        if not blocked and (operator.start_wanted or not hooks.attended):
            for check in checks:
                if check.name != blinks.NAME:  # the console has said that one
                    operator.say(check)
            operator.start()
        elif failed and operator.start_wanted:
            operator.start_wanted = False
            operator.say(Alarm(text=f"No start yet. {worded(failed[0])}", about="start"))
        elif any(self._is_hopeless(check) for check in lasting):
            raise InputError(*(Fault(worded(check), self._folder.rig_file) for check in failed))
        elif not hooks.attended and now > self._give_up_at:
            raise InputError(*(Fault(f"still waiting: {worded(check)}") for check in blocked))
        return False

    def _lasting(self, checks: Sequence[Check], now: float) -> list[Check]:
        """Return what has failed, or waited for a seat's PC, for as long as the rig allows."""
        self._passed |= {(check.seat, check.name) for check in checks if check.level == "ok"}
        if any(check.name == ROLES for check in checks):
            now = math.inf  # a PC that is busy starting them is slow at everything
        stuck = [check for check in checks if check.level == "failed" or check.name == PC]
        keys = [(check.seat, check.name) for check in stuck]
        since = {key: min(now, self._blocked_since.get(key, now)) for key in keys}
        self._blocked_since, patience_s = since, self._folder.rig.stream_wait_ms / 1e3
        waited = (math.isfinite(now) and now - since[key] > patience_s for key in keys)
        return [check for check, lasts in zip(stuck, waited, strict=True) if lasts]

    def _is_hopeless(self, check: Check) -> bool:
        """Caps take time to fit. A stream that a new session has never had is the rig's fault."""
        unseen = check.name.startswith(STREAM) and (check.seat, check.name) not in self._passed
        new = not self._folder.info.resumed
        return check.level == "failed" and (not self._hooks.attended or (unseen and new))
