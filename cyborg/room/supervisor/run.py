"""Takes a session from its start, or from where it stopped, to its tables."""

import logging
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from cyborg.record.messages.roles import OPERATOR
from cyborg.runtime.desktop import has_screen
from cyborg.runtime.operator import Operator
from cyborg.runtime.starting_models import require_models, require_plugins
from cyborg.storage.folder import FORMAT, SessionFolder
from cyborg.storage.locks import sole_use
from cyborg.storage.logs import logged
from cyborg.storage.recorded import RecordedSession, history
from cyborg.study.conclude import close_recordings, conclude
from cyborg.study.create import desktop_faults
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:
    from cyborg.room.preflight.start_gate import OperatorHooks

_LEAST_PAUSE_S = 5.0


def run_session(
    folder: SessionFolder,
    operator: Operator,
    source: SessionFolder | None = None,
    hooks: "OperatorHooks | None" = None,
) -> RecordedSession | None:
    """Return what was recorded; None for a new session that never began, and leaves no folder."""
    record = None
    try:
        with sole_use(folder), logged(folder, OPERATOR, operator.say):
            try:
                _run(folder, operator, source, hooks)
            except Exception as error:
                cause = None if isinstance(error, InputError) else error
                logging.getLogger(__name__).critical("The run ends: %s", error, exc_info=cause)
                raise
            finally:
                if operator.begun or folder.info.resumed:
                    record = conclude(folder, cut=not operator.finished)
    finally:
        if not operator.begun and not folder.info.resumed:
            folder.discard()
    return record


def _run(
    folder: SessionFolder,
    operator: Operator,
    source: SessionFolder | None,
    hooks: "OperatorHooks | None",
) -> None:
    past = history(folder)
    if folder.info.clock == "live":
        from cyborg.room.preflight.start_gate import OperatorHooks
        from cyborg.room.supervisor.live_session import Supervisor

        Supervisor(folder, operator, source, past, hooks or OperatorHooks()).run()
    else:
        from cyborg.runtime.virtual_shell import VirtualSession

        VirtualSession(folder, operator, source, past).run()


def reopen(path: Path, headless: bool) -> SessionFolder | None:
    """Return the folder for another run, or None if the session is complete."""
    folder = SessionFolder.open(path)
    if folder.info.status == "complete":
        return None
    if folder.info.prior_erased:
        raise refusal("its prior has been erased on a withdrawal, so it cannot go on", path)
    if folder.info.replay_of:
        raise refusal("this is a replay, which cannot be continued; replay its source again", path)
    if not folder.members:
        raise refusal("everyone has withdrawn from this session", path)
    require_plugins(folder.protocol, path)
    require_models(folder.protocol)
    with sole_use(folder):
        written = (file for seat in (None, *folder.voters) for file in folder.recordings(seat))
        stopped = max((file.stat().st_mtime for file in written), default=time.time())
        last = close_recordings(folder)
        record = RecordedSession(folder, checked=False)
        if record.ending == "complete":
            record = conclude(folder)
            if faults := [*record.altered, *record.unfinished]:
                raise InputError(*faults)
            return None
        return folder.amend(
            version=FORMAT,
            engines=folder.engines.continued(max(record.trials, default=None)),
            status="running",
            members=_seated(folder, headless),
            resumed=(*folder.info.resumed, datetime.now().astimezone().isoformat("T", "seconds")),
            clock_shift_s=_shift_s(folder, last + max(time.time() - stopped, _LEAST_PAUSE_S)),
        )


def _seated(folder: SessionFolder, headless: bool) -> tuple[object, ...]:
    """Without a screen, simulated people take the seats of a simulation."""
    members = folder.info.members
    if folder.info.data != "simulated":
        if faults := list(desktop_faults(folder.rig, None, headless)):
            raise InputError(*faults)
    elif headless or not has_screen():
        return tuple(m.model_copy(update={"simulated": True, "window": False}) for m in members)
    return members


def _shift_s(folder: SessionFolder, session_time: float) -> float:
    """LSL's clock begins anew at a reboot; the session's must go on."""
    if folder.info.clock == "virtual":
        return 0.0
    from cyborg.runtime.live_shell import network_of
    from cyborg.runtime.streams.network import now

    network_of(folder)  # liblsl is configured before any call
    return session_time - now()
