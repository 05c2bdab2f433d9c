"""What a role's process is told as it starts, besides where the session's folder is."""

from pydantic import BaseModel

from cyborg.record.messages.mailbox import Cursor


class Ticket(BaseModel):
    start: int
    """How many times this role has been started in the session."""
    cursor: Cursor = {}
    """Where to begin listening, for a role that has no use for the past."""
    running: tuple[str, ...] = ()
    """The roles that it can expect to answer."""
    source: str | None = None
    """In a replay, the recorded session's folder."""
    remote: bool = False
    """Whether this is a seat's own PC."""
