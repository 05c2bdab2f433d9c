"""Takes a new session from its start to its tables, on whichever clock it has."""

from cyborg.session.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import Record
from cyborg.storage.tables import rebuild


def conduct(
    folder: SessionFolder, operator: Operator, source: SessionFolder | None = None
) -> Record | None:
    """Return what was recorded. A session that never begins leaves no folder, and gives None."""
    try:
        if folder.info.clock == "live":
            from cyborg.session.supervisor import Supervisor

            Supervisor(folder, operator, source).run()
        else:
            from cyborg.session.virtual import VirtualSession

            VirtualSession(folder, operator, source).run()
    finally:
        record = conclude(folder) if operator.begun else None
        if record is None:
            folder.discard()
    return record


def conclude(folder: SessionFolder) -> Record:
    record = Record(folder)
    folder.amend(status="complete" if record.complete else "aborted")
    rebuild(folder, record)
    return record
