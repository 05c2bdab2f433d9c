"""Who is working in a session's folder. The system lets go of a lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from cyborg.record.messages.roles import OPERATOR
from cyborg.storage.folder import SessionFolder
from cyborg.util.errors import refusal

_LAST_BREATH_S = 20.0  # for the roles of a command that was killed to close their files


def role_lock(folder: SessionFolder, role: str) -> BaseFileLock:
    """Return the lock that a role holds for as long as its process lives."""
    folder.log(role).parent.mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder.log(role).with_suffix(".lock"), mode=0o600)


@contextmanager
def sole_use(folder: SessionFolder) -> Iterator[None]:
    """Refuse a session that is running, and keep others from running it meanwhile."""
    own = role_lock(folder, OPERATOR)
    try:
        own.acquire(blocking=False)
        for file in folder.log(OPERATOR).parent.glob("*.lock"):
            if file.stem != OPERATOR:
                with role_lock(folder, file.stem).acquire(_LAST_BREATH_S):
                    pass
    except Timeout:
        own.release()
        raise refusal("this session is still running; end it first", folder.path) from None
    try:
        yield
    finally:
        own.release()
