"""Takes a live session from its checks to its end, and keeps every role alive on the way."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

from cyborg.record.messages import roles
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.mailbox import cursor_after
from cyborg.record.messages.room import Alarm
from cyborg.room.console.context import ConsoleContext
from cyborg.room.preflight.readiness import Readiness
from cyborg.room.preflight.start_gate import OperatorHooks, StartGate
from cyborg.room.remote.seat_server import SeatServer
from cyborg.room.supervisor.local_roles import LocalRoles
from cyborg.runtime.child_process import Ticket
from cyborg.runtime.live_shell import LiveShell
from cyborg.runtime.operator import Operator
from cyborg.runtime.operator_watch import OperatorWatch
from cyborg.runtime.roster import Roster
from cyborg.runtime.topology import roles_of
from cyborg.storage.folder import SessionFolder

_STALL_S = 0.5
_DEAF_S, _LONG_STALL_S = 2.0, 5.0
_END_WITHIN_S = 40.0  # for a recorder that dies just then to come back
_CATCH_UP_S = 3.0  # for what is recorded to reach the terminal and the console too
_POLL_EVERY_S, _REVIEW_EVERY_S = 0.1, 0.5


class Supervisor:
    """The operator's process during a live session."""

    def __init__(
        self,
        folder: SessionFolder,
        operator: Operator,
        source: SessionFolder | None,
        past: Sequence[Envelope],
        hooks: OperatorHooks,
    ) -> None:
        self._folder, self._operator, self._source = folder, operator, source
        self._past, self._hooks = past, hooks
        cursor = cursor_after(past)
        ticket = Ticket(start=cursor.get(roles.OPERATOR, (0, 0))[0] + 1, cursor=cursor)
        self._shell = shell = LiveShell(folder, roles.OPERATOR, ticket)
        remote = {roles.display(seat.name) for seat in folder.rig.seats if seat.host}
        local = [role for role in roles_of(folder) if role not in (*remote, roles.OPERATOR)]
        played = str(source.path.resolve()) if source else None
        roster = Roster(operator.say, lambda: shell.mailbox.cursor, local, played)
        self._children = LocalRoles(folder, operator, roster, shell.mailbox.heard_at, local)
        self._seat_server = SeatServer(folder, roster, shell.clock)
        self._feed = shell.take_eeg(further=True)
        self._room = OperatorWatch(folder, self._feed, operator.say)
        self._readiness = Readiness(
            folder, self._feed, self._room, roster, self._seat_server.findings, operator.state
        )
        operator.listeners += [roster.hear, self._readiness.hear]
        operator.on_samples = self._room.push
        self._poll_at = self._review_at = -math.inf
        self._give_up_at = math.inf
        self._looked_at = self._awake_since = shell.clock()
        self._gate = StartGate(folder, operator, hooks, self._looked_at)

    def run(self) -> None:
        """Return at the session's end; raise an InputError if it could not begin."""
        operator, room, readiness = self._operator, self._room, self._readiness
        with ExitStack() as stack:
            context = ConsoleContext(
                self._folder,
                operator.say,
                lambda: room.recent_eeg,
                lambda: readiness.checks,
                self._shell.clock,
            )
            self._hooks.opened(context)
            operator.recall(self._past)
            stack.callback(self._children.stop)
            self._seat_server.open()
            stack.callback(lambda: self._seat_server.close(operator.ending == "complete"))
            if self._source:
                operator.start()
            else:
                self._feed.in_preflight = True
                self._feed.start()
            self._shell.run(operator, self._finished)

    def _finished(self) -> bool:
        operator, now = self._operator, self._shell.clock()
        if now - self._looked_at > _STALL_S:
            self._after_stall(now - self._looked_at, now)
        self._looked_at = now
        # The roles must not begin before the word that opens the run.
        if now >= self._poll_at and operator.wake_at() > now:
            self._poll_at = now + _POLL_EVERY_S
            self._children.poll(now, self._awake_since)
            self._seat_server.poll(self._awake_since)
            if operator.started and not operator.ending and not self._source:
                self._room.poll()
        if not operator.started and now >= self._review_at:
            self._review_at = now + _REVIEW_EVERY_S
            if self._gate.review(self._readiness.review(now), now):
                return True
            if operator.started:
                self._feed.settle()
        if operator.ending or operator.aborting:
            self._give_up_at = min(self._give_up_at, now + _END_WITHIN_S)
        if operator.finished:
            self._give_up_at = min(self._give_up_at, now + _CATCH_UP_S)
        gave_up = now > self._give_up_at or (operator.aborting and not operator.started)
        unrecordable = operator.ending is not None and self._children.recorder_lacks_room
        return (operator.finished and not operator.speaking) or gave_up or unrecordable

    def _after_stall(self, stalled_s: float, now: float) -> None:
        """Our own stall is nobody's silence, and nobody's delay."""
        self._poll_at = self._review_at = now + _STALL_S
        self._give_up_at += stalled_s
        if stalled_s > _DEAF_S:
            self._awake_since = now
        if stalled_s > _LONG_STALL_S and self._operator.started:
            text = (
                f"This PC, or this command, stood still for {stalled_s:.0f} s. Keep the PC from "
                "sleeping, and pause from the console, not with Ctrl-Z."
            )
            self._operator.say(Alarm(text=text))
