"""Takes a session from its start, or from where it stopped, to its tables."""

import logging
from typing import TYPE_CHECKING

from cyborg.record.messages.roles import OPERATOR
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.locks import sole_use
from cyborg.storage.logs import logged
from cyborg.storage.recorded import RecordedSession, history
from cyborg.study.conclude import conclude
from cyborg.util.errors import InputError

if TYPE_CHECKING:
    from cyborg.room.preflight.start_gate import OperatorHooks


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
