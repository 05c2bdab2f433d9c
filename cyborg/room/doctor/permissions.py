"""Whether a session's folder can be made here, kept from other users, and locked."""

import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from cyborg.room.doctor.disk import file_system
from cyborg.room.doctor.findings import DoctorRun, Finding, Result
from cyborg.util.files.drafts import write_whole
from cyborg.util.files.private import secure

_OWNERLESS = ("fat", "fat32", "exfat", "vfat", "msdos")
_ELSEWHERE = "keep sessions in a folder of your own, on this PC's own disk"


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Make a folder as a session would, keep it from other users, and lock it."""
    if doctor_run.scratch is None:
        text = f"Nothing can be written in this folder; {_ELSEWHERE}."
        yield Finding(name="permissions", level="failed", text=text)
        return
    folder = doctor_run.scratch / "session"
    file = folder / "session.json"
    try:
        folder.mkdir()
        write_whole(file, b"first")
        secure(folder)
        write_whole(file, file.read_bytes())
        locks = _locks_exclude(folder / "session.lock")
    except OSError as error:
        text = f"A session's files cannot be written, protected and replaced here; {_ELSEWHERE}."
        yield Finding(name="permissions", level="failed", text=text, error=str(error))
        return
    open_to_others = sys.platform != "win32" and folder.stat().st_mode & 0o077
    if not locks:
        text = f"Files cannot be locked here, so two commands could share a session; {_ELSEWHERE}."
        yield Finding(name="permissions", level="failed", text=text)
    elif open_to_others or file_system(folder).lower() in _OWNERLESS:
        text = f"This disk cannot keep recordings from the PC's other users; {_ELSEWHERE}."
        yield Finding(name="permissions", level="warning", text=text)
    else:
        text = "A session's files can be written, protected, replaced and locked here."
        yield Finding(name="permissions", level="ok", text=text)


def _locks_exclude(path: Path) -> bool:
    with FileLock(path):
        try:
            with FileLock(path).acquire(blocking=False):
                return False
        except Timeout:
            return True
