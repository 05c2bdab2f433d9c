"""All that the console is given of a session."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cyborg.decoding.health.recent_eeg import RecentEeg
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.room import Check
from cyborg.storage.folder import SessionFolder


@dataclass(frozen=True)
class ConsoleContext:
    """Each of these may be called from any thread."""

    folder: SessionFolder
    say: Callable[[Body], None]
    """Speaks as the operator. What was said comes back as a message like any other."""
    recent_eeg: Callable[[], Mapping[str, RecentEeg]]
    """Of the seats whose streams have been found."""
    checks: Callable[[], Sequence[Check]]
    """The latest findings before the start, and from then on those with which it started."""
    now: Callable[[], float]
    """The clock of the messages' times."""
