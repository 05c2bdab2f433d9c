"""One role's process: python -m cyborg.session.role ROLE FOLDER PARENT_PID [SOURCE_FOLDER]."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path

from cyborg.errors import InputError
from cyborg.messages import roles
from cyborg.messages.core import Core
from cyborg.session.cores import Builder
from cyborg.session.processes import follow_parent, yield_the_processor
from cyborg.session.shell import Shell
from cyborg.session.supervisor import REFUSED, refusal_file
from cyborg.storage.folder import SessionFolder
from cyborg.streams.network import now


def _play(role: str, folder: SessionFolder, source: SessionFolder | None, parent: int) -> None:
    stopping = threading.Event()
    follow_parent(parent, stopping)
    shell, builder = Shell(folder, role), Builder(folder, source, now)
    core: Core
    if role == roles.AMPLIFIERS:
        core = builder.amplifiers()
        shell.offer_eeg(core.descriptions)
    else:
        needs_eeg = role in (roles.DECODER, roles.RECORDER)
        core = builder.core(role, shell.take_eeg() if needs_eeg else [])
    if role == roles.VISION:
        yield_the_processor(5)
    # A full collection walks every object of PsychoPy or SciPy, which takes several frames.
    gc.freeze()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    shell.run(core, stopping.is_set)


def main(role: str, path: str, parent: str, source: str | None = None) -> int:
    folder = SessionFolder.open(Path(path))
    try:
        _play(role, folder, SessionFolder.open(Path(source)) if source else None, int(parent))
    except InputError as error:
        refusal_file(folder, role).write_text(str(error), encoding="utf-8")
        return REFUSED
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # liblsl's own teardown can wait seconds for peers that have gone
