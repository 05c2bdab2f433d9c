"""The roles on the operator's PC: starts them, and starts them again when they die or hang."""

import logging
import math
from collections import Counter
from collections.abc import Callable

from cyborg.record.messages import roles
from cyborg.record.messages.conductor import End
from cyborg.runtime.child_process import Child
from cyborg.runtime.operator import Operator
from cyborg.runtime.operator_watch import has_room
from cyborg.runtime.processes import stop
from cyborg.runtime.roster import Roster
from cyborg.storage.folder import SessionFolder
from cyborg.util.errors import Fault, InputError, refusal

_log = logging.getLogger(__name__)

_MOST_FAILURES = 4  # in a row, each before the role was ready or within moments of it
_STABLE_S = 2.0
_RETRY_S = 5.0
_HUNG_S = 20.0
# These never have long work in hand. A display or vision may be loading a block of large images.
_NEVER_BUSY = (roles.CONDUCTOR, roles.FUSION, roles.RECORDER, roles.DECODER)
_DISPENSABLE = {
    roles.DECODER: "EEG is still recorded, and votes get the neutral weight",
    roles.VISION: "the machine abstains",
}


class LocalRoles:
    """Starts the roles of this PC, and starts again any that dies or hangs."""

    def __init__(
        self,
        folder: SessionFolder,
        operator: Operator,
        roster: Roster,
        heard_at: Callable[[str], float],
        local: list[str],
    ) -> None:
        self._folder, self._operator, self._roster = folder, operator, roster
        self._heard_at = heard_at
        self._alive: dict[str, Child] = {}
        self._due_at = dict.fromkeys(local, -math.inf)
        self._ready_at: dict[str, float] = {}
        self._failures: Counter[str] = Counter()

    def poll(self, now: float, awake_since: float) -> None:
        """Raise an InputError if a role cannot start, unless the session has begun.

        A role's silence counts only from `awake_since`: before that, nobody was listening.
        """
        for role, child in list(self._alive.items()):
            if self._roster.is_ready(role, child.start):
                if now - self._ready_at.setdefault(role, now) > _STABLE_S:
                    self._failures[role] = 0
                if role in _NEVER_BUSY and now - max(self._heard_at(role), awake_since) > _HUNG_S:
                    _log.warning("The %s has been silent for %g s, and is ended.", role, _HUNG_S)
                    child.process.kill()
            if child.dead:
                self._ready_at.pop(role, None)
                self._on_exit(role, self._alive.pop(role), now)
        for role, due_at in list(self._due_at.items()):
            if now >= due_at and (role != roles.RECORDER or has_room(self._folder.path)):
                self._start(role, now)

    @property
    def recorder_lacks_room(self) -> bool:
        return roles.RECORDER in self._due_at and not has_room(self._folder.path)

    def stop(self) -> None:
        stop([child.process for child in self._alive.values()])

    def _start(self, role: str, now: float) -> None:
        try:
            self._alive[role] = Child(self._folder, role, self._roster.ticket(role))
            del self._due_at[role]
        except OSError as error:  # such as a full disk, or no memory
            _log.warning("The %s cannot be started: %s", role, error)
            if not self._operator.begun:
                raise
            self._due_at[role] = now + _RETRY_S

    def _on_exit(self, role: str, child: Child, now: float) -> None:
        operator = self._operator
        _log.info("Start %d of the %s has ended: %s", child.start, role, child.last_words)
        self._failures[role] += 1
        hopeless = self._failures[role] >= _MOST_FAILURES
        if not operator.begun and child.refusal:
            rig_file = None if role == roles.VISION else self._folder.rig_file
            raise InputError(*(Fault(line, rig_file) for line in child.refusal))
        if not operator.begun and hopeless:
            raise refusal(f"the {role} could not start: {child.last_words}")
        if operator.ending and role not in (roles.CONDUCTOR, roles.RECORDER):
            return
        if self._folder.info.replay_of:
            self._roster.down(role, f"The replay ends here ({child.last_words}).")
            operator.say(End(status="aborted"))
        elif hopeless and role in _DISPENSABLE:
            outlook = f"It cannot be restarted ({child.last_words}), so {_DISPENSABLE[role]}."
            self._roster.down(role, outlook, for_good=True)
        else:
            outlook = f"It fails again and again ({child.last_words}). Mend that, " + (
                "or go on without this seat." if roles.is_display(role) else "or abort and resume."
            )
            self._roster.down(role, outlook if hopeless else "It restarts, and the group waits.")
            self._due_at[role] = now + _RETRY_S * hopeless
