"""Which roles a session has, who hears whom, and what every role does besides its own work."""

from collections.abc import Callable, Sequence

from cyborg.record.messages import roles
from cyborg.record.messages.conductor import End
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.mailbox import Mailbox
from cyborg.record.messages.room import Finished, Ready
from cyborg.storage.folder import SessionFolder


def roles_of(folder: SessionFolder) -> list[str]:
    """Return the roles that a session needs."""
    has_eeg = bool(folder.eeg_seats)
    present = {
        roles.AMPLIFIERS: has_eeg and folder.info.apart,
        roles.RECORDER: True,
        roles.DECODER: has_eeg,
        roles.VISION: bool(folder.protocol.machines),
        roles.TEAMMATES: bool(folder.info.teammates),
        roles.FUSION: True,
        roles.CONDUCTOR: True,
        roles.OPERATOR: True,
    }
    return [role for role, plays in present.items() if plays] + [
        roles.display(seat) for seat in folder.members
    ]


def peers(folder: SessionFolder, role: str) -> list[str]:
    """Everyone is linked to everyone, except that the seats know nothing of each other."""
    others = [other for other in roles_of(folder) if other != role]
    return [each for each in others if not (roles.is_display(role) and roles.is_display(each))]


def hears(listener: str, sender: str) -> bool:
    """A seat gets no opinion but what the conductor gives it to show. Of its other peers it gets
    only receipts."""
    return not roles.is_display(listener) or sender in (roles.CONDUCTOR, roles.OPERATOR)


class Actor:
    """A core in its role: says when it is ready and when it has finished, and numbers its words."""

    def __init__(self, role: str, core: Core, mailbox: Mailbox, clock: Callable[[], float]):
        self.role, self.core, self._mailbox, self._clock = role, core, mailbox, clock
        self._finished = role == roles.RECORDER  # it says so itself, once its files are closed

    def begin(self) -> list[Envelope | Chunk]:
        return self.say([Ready(role=self.role)])

    def receive(self, item: Envelope | Chunk, arrived: float) -> list[Envelope | Chunk]:
        ending = isinstance(item, Envelope) and isinstance(item.body, End)
        return self.say(self.core.receive(item, arrived), ending)

    def tick(self, now: float) -> list[Envelope | Chunk]:
        return self.say(self.core.tick(now))

    def say(self, events: Sequence[Event], ending: bool = False) -> list[Envelope | Chunk]:
        if not self._finished and (ending or any(isinstance(event, End) for event in events)):
            self._finished = True
            events = [*events, Finished(role=self.role)]
        said = [
            event if isinstance(event, Chunk) else self._mailbox.post(event, self._clock())
            for event in events
        ]
        echoes = said.copy() if self.core.hears_itself else []
        for item in echoes:
            said += self.receive(item, self._clock())
        return said


def remembers(role: str) -> bool:
    """Whether it reads the session's record when it starts. The others need only what is new."""
    return role in (roles.CONDUCTOR, roles.DECODER, roles.VISION, roles.FUSION, roles.RECORDER)
