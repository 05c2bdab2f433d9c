"""Makes a session that stopped ready to go on, from its folder alone."""

import time
from datetime import datetime
from pathlib import Path

from cyborg.runtime.desktop import has_screen
from cyborg.runtime.starting_models import require_models, require_plugins
from cyborg.storage.folder import FORMAT, SessionFolder
from cyborg.storage.locks import sole_use
from cyborg.storage.recorded import RecordedSession
from cyborg.study.conclude import close_recordings, conclude
from cyborg.study.create import desktop_faults
from cyborg.util.errors import InputError, refusal

_LEAST_PAUSE_S = 5.0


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
