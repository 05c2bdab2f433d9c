"""One role's process: python -m cyborg.runtime.role_process ROLE FOLDER PARENT_PID TICKET."""

import faulthandler
import gc
import logging
import os
import queue
import signal
import sys
import threading
from pathlib import Path

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.core import Core
from cyborg.runtime.child_process import FAILED, REFUSED, Ticket, refusal_file
from cyborg.runtime.core_builder import CoreBuilder
from cyborg.runtime.fingerprint import seated
from cyborg.runtime.live_shell import LiveShell
from cyborg.runtime.processes import follow_parent, full_power, yield_the_processor
from cyborg.storage.folder import SessionFolder
from cyborg.storage.locks import role_lock
from cyborg.storage.logs import logged
from cyborg.util.errors import InputError


def _play(
    role: str, folder: SessionFolder, ticket: Ticket, shell: LiveShell, stopping: threading.Event
) -> None:
    source = SessionFolder.open(Path(ticket.source)) if ticket.source else None
    builder, first = CoreBuilder(folder, source, shell.clock, shell.stream_fault), list[Body]()
    core: Core
    if role == roles.VISION:
        yield_the_processor(5)
    if role == roles.AMPLIFIERS:
        core = builder.amplifiers()
        shell.offer_eeg(core.descriptions)
    elif (seat := roles.seat_of(role)) and not source:
        core, renderer = builder.display(seat)
        first = [seated(folder, seat, renderer)]
    else:
        core, past = builder.core(role)
        if role in (roles.DECODER, roles.RECORDER):
            shell.take_eeg(further=role == roles.RECORDER, at_once=source is not None)
        shell.recall(past)
    # A full collection walks every object of PsychoPy or SciPy, which takes several frames.
    gc.freeze()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    shell.run(core, stopping.is_set, first)


def main(role: str, path: str, parent: str, ticket_json: str) -> int:
    """Run one role until the session ends, and return the process's exit status."""
    stopping, ticket = threading.Event(), Ticket.model_validate_json(ticket_json)
    follow_parent(int(parent), stopping)
    folder, log = SessionFolder.open(Path(path)), logging.getLogger("cyborg")
    alarms: queue.SimpleQueue[Body] = queue.SimpleQueue()
    with logged(folder, role, alarms.put):
        try:
            with role_lock(folder, role):
                _play(role, folder, ticket, LiveShell(folder, role, ticket, alarms), stopping)
        except InputError as error:
            log.critical("This role cannot run: %s", error)
            refusal_file(folder, role).write_text(str(error), encoding="utf-8")
            return REFUSED
        except Exception:
            log.critical("This role has failed.", exc_info=True)
            return FAILED
    return 0


if __name__ == "__main__":
    os.umask(0o077)
    faulthandler.enable()  # a crash in a driver or in liblsl then leaves its place in the log
    with full_power():
        status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # liblsl's own teardown can wait seconds for peers that have gone
