"""Finishes a session's folder: closes its recordings, and writes its tables and its report."""

from pathlib import Path

from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession, history
from cyborg.storage.tables import rebuild
from cyborg.storage.xdf.repair import mend
from cyborg.util.errors import refusal


def close_recordings(folder: SessionFolder) -> float:
    """Mend what a recorder that died has left open, and return when it last heard anything."""
    last = max((envelope.sent for envelope in history(folder)), default=0.0)
    for seat in (None, *folder.voters):
        mend(folder.recordings(seat), seat in folder.eeg_seats, last)
    return last


def conclude(folder: SessionFolder, cut: bool = False) -> RecordedSession:
    """Write a finished session's tables and report. If it was `cut`, close its files first."""
    try:
        if cut:
            close_recordings(folder)
        record = RecordedSession(folder)
        rebuild(folder, record, replace=True)
        write_report(folder.amend(status="complete" if record.complete else "aborted"), record)
    except OSError as error:
        message = (
            f"the session's files could not be finished ({error.strerror}), but every closed trial "
            f'is recorded. Free some space or mend the disk, then: cyborg resume "{folder.path}"'
        )
        raise refusal(message) from error
    return record


def write_report(folder: SessionFolder, record: RecordedSession) -> Path:
    """Write a session's own report, and return its path."""
    from cyborg.analysis.session_report import write_session_report

    return write_session_report(folder, record)
