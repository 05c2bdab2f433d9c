"""Takes a live session from its checks to its end, and keeps every role alive on the way."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from cyborg.console.desk import Desk
from cyborg.errors import Fault, InputError, refusal
from cyborg.messages import roles
from cyborg.messages.bodies import Alarm, Check
from cyborg.messages.envelope import Envelope
from cyborg.messages.mailbox import cursor_after
from cyborg.session.cast import cast
from cyborg.session.children import Children
from cyborg.session.courier import Courier
from cyborg.session.lobby import STREAM, Lobby
from cyborg.session.operator import Operator
from cyborg.session.room import Room
from cyborg.session.roster import Roster
from cyborg.session.shell import Shell
from cyborg.session.ticket import Ticket
from cyborg.storage.folder import SessionFolder

_START_WITHIN_S = 180.0
_END_WITHIN_S = 40.0  # for a recorder that dies just then to come back
_TEND_EVERY_S, _REVIEW_EVERY_S = 0.1, 0.5


@dataclass(frozen=True)
class Front:
    """Who looks on."""

    attended: bool = False
    """Whether a person gives the start, and can mend a failed check first."""
    opened: Callable[[Desk, ExitStack], None] = lambda desk, stack: None
    """Called before anything is heard."""
    reviewed: Callable[[Sequence[Check]], None] = lambda checks: None
    """Called with each round of checks before the start."""
    checked: Callable[[Sequence[Check]], bool] | None = None
    """If set, nothing starts: it is given the findings once they stand, until it returns True."""


def blocking(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if check.level in ("failed", "pending")]


class Supervisor:
    def __init__(
        self,
        folder: SessionFolder,
        operator: Operator,
        source: SessionFolder | None,
        past: Sequence[Envelope],
        front: Front,
    ) -> None:
        self._folder, self._operator, self._source = folder, operator, source
        self._past, self._front = past, front
        cursor = cursor_after(past)
        ticket = Ticket(start=cursor.get(roles.OPERATOR, (0, 0))[0] + 1, cursor=cursor)
        self._shell = shell = Shell(folder, roles.OPERATOR, ticket)
        remote = {roles.display(seat.name) for seat in folder.rig.seats if seat.host}
        local = [role for role in cast(folder) if role not in (*remote, roles.OPERATOR)]
        played = str(source.path.resolve()) if source else None
        roster = Roster(operator.say, lambda: shell.mailbox.cursor, local, played)
        self._children = Children(folder, operator, roster, shell.mailbox.heard_at, local)
        self._courier = Courier(folder, roster, shell.clock)
        self._feed = shell.take_eeg(further=True)
        self._room = Room(folder, self._feed, operator.say)
        self._lobby = Lobby(folder, self._feed, self._room, roster, self._courier.findings)
        operator.listeners += [roster.hear, self._lobby.hear]
        operator.on_samples = self._room.push
        self._tend_at = self._review_at = -math.inf
        self._give_up_at = math.inf
        self._began = shell.clock()
        self._patience_from = math.inf

    def run(self) -> None:
        """Return at the session's end; raise an InputError if it could not begin."""
        operator, room, lobby = self._operator, self._room, self._lobby
        with ExitStack() as stack:
            desk = Desk(
                self._folder,
                operator.say,
                lambda: room.scopes,
                lambda: lobby.checks,
                self._shell.clock,
            )
            self._front.opened(desk, stack)
            operator.recall(self._past)
            stack.callback(self._children.stop)
            self._courier.open()
            stack.callback(lambda: self._courier.close(operator.finished and not operator.aborting))
            if self._source:
                operator.start()
            else:
                self._feed.fussy = True
                self._feed.start()
            self._shell.run(operator, self._finished)

    def _finished(self) -> bool:
        operator, now = self._operator, self._shell.clock()
        # The roles must not begin before the word that opens the run.
        if now >= self._tend_at and operator.wake_at() > now:
            self._tend_at = now + _TEND_EVERY_S
            self._children.tend(now)
            self._courier.tend()
            if operator.started and not operator.ending and not self._source:
                self._room.tend(now)
        if not operator.started and now >= self._review_at:
            self._review_at = now + _REVIEW_EVERY_S
            if self._review(now):
                return True
        if operator.ending or operator.aborting:
            self._give_up_at = min(self._give_up_at, now + _END_WITHIN_S)
        gave_up = now > self._give_up_at or (operator.aborting and not operator.started)
        return operator.finished or gave_up

    def _review(self, now: float) -> bool:
        """Start if that is wanted and allowed. Return whether there is nothing more to do."""
        operator, front = self._operator, self._front
        checks = self._lobby.review(now)
        front.reviewed(checks)
        failed = [check for check in checks if check.level == "failed"]
        if not any(check.seat is None and check.name == "roles" for check in checks):
            self._patience_from = min(self._patience_from, now)
        out_of_time = now > self._patience_from + self._folder.rig.stream_wait_ms / 1e3
        if front.checked:
            stand = not blocking(checks) or (out_of_time and self._settled(checks))
            return stand and front.checked(checks)
        if not blocking(checks) and (operator.start_wanted or not front.attended):
            for check in checks:
                operator.say(check)
            self._feed.fussy = False
            operator.start()
        elif failed and operator.start_wanted:
            operator.start_wanted = False
            operator.say(
                Alarm(text=f"The session cannot start: {worded(failed[0])}", about="start")
            )
        elif out_of_time and (hopeless := [each for each in failed if self._is_hopeless(each)]):
            raise InputError(*(Fault(worded(each), self._folder.rig_file) for each in hopeless))
        elif not front.attended and now > self._began + _START_WITHIN_S:
            waiting = "; ".join(map(worded, blocking(checks)))
            raise refusal(f"the session has not begun after {_START_WITHIN_S:.0f} s: {waiting}")
        return False

    def _settled(self, checks: Sequence[Check]) -> bool:
        """A seat whose PC has not called will not be waited for."""
        return (
            all(check.level != "pending" or check.name in ("PC", "samples") for check in checks)
            or self._shell.clock() > self._began + _START_WITHIN_S
        )

    def _is_hopeless(self, check: Check) -> bool:
        """Caps take time to fit. A stream that a new session never had is a fault of the rig."""
        found = any(name == (check.seat or "") for name, _ in list(self._feed.inlets))
        never_there = check.name.startswith(STREAM) and not found and not self._past
        return never_there or not self._front.attended


def worded(check: Check) -> str:
    return f"{check.seat}: " * bool(check.seat) + check.text
