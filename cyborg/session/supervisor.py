"""Starts every role of a live session as a process, watches them, and stops them all."""

import math
import os
import subprocess
from pathlib import Path

from cyborg.errors import Fault, InputError, refusal
from cyborg.messages import roles
from cyborg.messages.bodies import Alarm, End
from cyborg.session.cast import cast
from cyborg.session.operator import Operator
from cyborg.session.processes import spawn, stop
from cyborg.session.shell import Shell
from cyborg.storage.folder import SessionFolder
from cyborg.streams.network import now

REFUSED = 2
_ROLE = "cyborg.session.role"
_START_WITHIN_S = 180.0
_END_WITHIN_S = 10.0
_CHECK_EVERY_S = 0.1
# Without one of these the deadlines keep the session going.
_DISPENSABLE = {
    roles.DECODER: "EEG is still recorded, and votes get the neutral weight",
    roles.VISION: "the machine abstains",
    roles.AMPLIFIERS: "votes get the neutral weight",
}


def refusal_file(folder: SessionFolder, role: str) -> Path:
    return folder.log(role).with_suffix(".refusal")


class Supervisor:
    def __init__(
        self, folder: SessionFolder, operator: Operator, source: SessionFolder | None = None
    ) -> None:
        self._folder, self._operator, self._source = folder, operator, source
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._dead: set[str] = set()
        self._check_at, self._give_up_at = 0.0, math.inf

    def run(self) -> None:
        """Return at the session's end; raise an InputError if it could not begin."""
        folder = self._folder
        folder.log(roles.OPERATOR).parent.mkdir()
        arguments = [str(folder.path.resolve()), str(os.getpid())]
        arguments += [str(self._source.path.resolve())] if self._source else []
        self._begin_by = now() + _START_WITHIN_S
        try:
            for role in cast(folder):
                if role != roles.OPERATOR:
                    with folder.log(role).open("ab") as log:
                        pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                        self._children[role] = spawn(_ROLE, role, *arguments, **pipes)
            Shell(folder, roles.OPERATOR).run(self._operator, self._finished)
        finally:
            stop(list(self._children.values()))

    def _finished(self) -> bool:
        operator, moment = self._operator, now()
        if operator.ending or operator.aborting:
            self._give_up_at = min(self._give_up_at, moment + _END_WITHIN_S)
        if moment >= self._check_at:
            self._check_at = moment + _CHECK_EVERY_S
            for role, child in self._children.items():
                if role not in self._dead and child.poll() is not None:
                    self._mourn(role, child.returncode)
        if not operator.begun and moment > self._begin_by:
            raise refusal(
                f"the session has not begun after {_START_WITHIN_S:.0f} s; check that every "
                "amplifier sends samples and that the firewall lets Python talk to this PC itself"
            )
        gave_up = moment > self._give_up_at or (operator.aborting and not operator.begun)
        return operator.finished or gave_up or (operator.ending and roles.RECORDER in self._dead)

    def _mourn(self, role: str, status: int) -> None:
        self._dead.add(role)
        log = self._folder.log(role)
        if not self._operator.begun:
            if status == REFUSED and refusal_file(self._folder, role).exists():
                lines = refusal_file(self._folder, role).read_text(encoding="utf-8").splitlines()
                rig_file = None if role == roles.VISION else self._folder.rig_file
                raise InputError(*(Fault(line, rig_file) for line in lines))
            last = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1:]
            raise refusal(f"the {role} could not start: {last[0] if last else f'status {status}'}")
        outlook = _DISPENSABLE.get(role, "the session ends here, and keeps its data")
        self._operator.say(Alarm(text=f"The {role} has stopped (see {log.name}): {outlook}."))
        if role not in _DISPENSABLE and not self._operator.ending:
            self._operator.say(End(status="aborted"))
