"""A session's state as read back from its recordings, with whatever is wrong with them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from cyborg.record.messages.envelope import Envelope
from cyborg.record.state.session import SessionState
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.reader import check_integrity, read_texts
from cyborg.util.errors import Fault


class RecordedSession(SessionState):
    """Without `checked`, no checksum is computed and no EEG is read, which is far quicker.

    With `seats`, only their files are read; None among them stands for the group's.
    """

    def __init__(
        self, folder: SessionFolder, checked: bool = True, seats: Iterable[str | None] | None = None
    ) -> None:
        super().__init__()
        self.altered: list[Fault] = []
        self.unfinished: list[Fault] = []
        self.envelopes = history(folder, seats)
        for envelope in self.envelopes:
            self.hear(envelope.body, envelope.sent)
        with ThreadPoolExecutor(2) as pool:
            everyone = (None, *folder.voters) if checked else ()
            for altered, unfinished in pool.map(partial(damage, folder), everyone):
                self.altered += altered
                self.unfinished += unfinished

    @property
    def complete(self) -> bool:
        return self.ending == "complete" and not self.altered and not self.unfinished


def damage(folder: SessionFolder, seat: str | None) -> tuple[list[Fault], list[Fault]]:
    """Return what is altered or missing in a seat's recordings, or the group's, and what is cut
    short. A withdrawal gives a file new checksums, so what it found there is in session.json."""
    altered = [Fault("this recording is missing", path) for path in folder.missing(seat)]
    unfinished = []
    for path in folder.recordings(seat):
        for found in filter(None, (folder.info.damaged.get(path.name), check_integrity(path))):
            altered += [Fault(found.altered, path)] if found.altered else []
            unfinished += [Fault(found.unfinished, path)] if found.unfinished else []
    return altered, unfinished


def history(folder: SessionFolder, seats: Iterable[str | None] | None = None) -> list[Envelope]:
    """Return every recorded message once, in the order sent; with `seats`, from their files."""
    found = {
        (envelope.sender, envelope.start, envelope.sequence): envelope
        for seat in ((None, *folder.voters) if seats is None else seats)
        for path in folder.recordings(seat)
        for envelope in read_envelopes(path)
    }
    return sorted(found.values(), key=lambda each: (each.sent, each.sequence))


def read_envelopes(path: Path) -> list[Envelope]:
    """A message can only be unreadable in a damaged file, and the checksums report that."""
    envelopes = []
    for text in read_texts(path):
        with suppress(ValidationError):
            envelopes.append(Envelope.model_validate_json(text))
    return envelopes
