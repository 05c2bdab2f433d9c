"""A session's messages, sorted by trial: gathered live, or read back from its recordings."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from cyborg.errors import Fault
from cyborg.messages.bodies import (
    Alarm,
    BadChannels,
    Broken,
    Check,
    Closed,
    Command,
    Confidence,
    Decision,
    Drop,
    End,
    Ending,
    Gap,
    Hidden,
    MachineVote,
    Model,
    Note,
    Page,
    Presence,
    Rating,
    Response,
    Seated,
    Shown,
    Start,
    Unplug,
    is_practice,
    member_of,
)
from cyborg.messages.envelope import Envelope
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf_reader import check_integrity, read_texts

_Noteworthy = (
    Note | Alarm | Check | Command | Drop | BadChannels | Presence | Broken | Seated | Unplug
)


@dataclass
class TrialRecord:
    start: Start | None = None
    shown: dict[str, Shown] = field(default_factory=dict)
    hidden: dict[str, Hidden] = field(default_factory=dict)
    responses: dict[str, Response] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    ratings: dict[str, Rating] = field(default_factory=dict)
    machines: dict[str, MachineVote] = field(default_factory=dict)
    decision: Decision | None = None
    closed: bool = False
    truth: bool | None = None
    broken: str | None = None
    """Why it never closed."""
    sent: dict[tuple[type, str | None], float] = field(default_factory=dict)
    """When each kind of message was sent, by seat or machine."""


@dataclass(frozen=True)
class ClosedTrial:
    number: int
    record: TrialRecord
    decision: Decision
    truth: bool | None

    def right(self, vote: object) -> bool | None:
        return None if vote is None or self.truth is None else vote == self.truth

    def vote(self, seat: str) -> bool | None:
        """Return the seat's vote, if it was counted."""
        return self.record.responses[seat].present if self._counted(seat) else None

    def machine_vote(self, name: str) -> bool | None:
        vote = self.record.machines.get(name)
        return vote.present if vote and name in self.decision.inputs.machines else None

    def _counted(self, seat: str) -> bool:
        return seat in self.decision.inputs.votes and seat in self.record.responses


class Ledger:
    def __init__(self) -> None:
        self.trials: dict[int, TrialRecord] = defaultdict(TrialRecord)
        self.gaps: list[Gap] = []
        self.ending: Ending | None = None
        self.bad: dict[str, tuple[str, ...]] = {}
        """Each seat's bad channels, as last marked."""
        self.diary: list[Envelope] = []
        """Notes, alarms, checks, commands and the like, in order."""

    def add(self, envelope: Envelope) -> None:
        """Of two messages that say the same thing, the first stands, as it does in fusion."""
        body = envelope.body
        if isinstance(body, End):
            self.ending = body.status
        elif isinstance(body, Page | Start):
            self.ending = None
        elif isinstance(body, Gap):
            self.gaps.append(body)
        elif isinstance(body, BadChannels):
            self.bad[body.seat] = body.channels
        if isinstance(body, _Noteworthy):
            self.diary.append(envelope)
        number, key = getattr(body, "trial", None), (type(body), member_of(body))
        if number is None or key in self.trials[number].sent:
            return
        trial = self.trials[number]
        trial.sent[key] = envelope.sent
        match body:
            case Start():
                trial.start = body
            case Shown():
                trial.shown[body.seat] = body
            case Hidden():
                trial.hidden[body.seat] = body
            case Response():
                trial.responses[body.seat] = body
            case Confidence():
                trial.confidences[body.seat] = body
            case Rating():
                trial.ratings[body.seat] = body
            case MachineVote():
                trial.machines[body.machine] = body
            case Decision():
                trial.decision = body
            case Closed():
                trial.closed, trial.truth = True, body.present
            case Broken():
                trial.broken = body.reason

    def closed_trial(self, number: int) -> ClosedTrial | None:
        record = self.trials.get(number)
        if record is None or record.decision is None or not record.closed:
            return None
        return ClosedTrial(number, record, record.decision, record.truth)

    def closed(self, practice: bool | None = None) -> list[ClosedTrial]:
        """Return the closed trials in order: all, or only the practice ones or the others."""
        wanted = (n for n in sorted(self.trials) if practice in (None, is_practice(n)))
        return [trial for number in wanted if (trial := self.closed_trial(number))]


class Record(Ledger):
    """All that a session's recordings say, and what is wrong with them.

    Without `checked`, no checksum is computed and no EEG is read, which is far quicker.
    """

    def __init__(self, folder: SessionFolder, checked: bool = True) -> None:
        super().__init__()
        self.models: dict[tuple[str, int], Model] = {}
        self.altered: list[Fault] = []
        self.unfinished: list[Fault] = []
        self.envelopes = history(folder)
        for envelope in self.envelopes:
            self.add(envelope)
            if isinstance(envelope.body, Model):
                self.models[envelope.body.seat, envelope.body.version] = envelope.body
        if checked:
            self._check(folder)

    def _check(self, folder: SessionFolder) -> None:
        paths = []
        for seat in (None, *folder.voters):
            paths += folder.recordings(seat)
            self.altered += [Fault("this recording is missing", p) for p in folder.missing(seat)]
        with ThreadPoolExecutor(2) as pool:
            for path, found in zip(paths, pool.map(check_integrity, paths), strict=True):
                self.altered += [Fault(found.altered, path)] if found.altered else []
                self.unfinished += [Fault(found.unfinished, path)] if found.unfinished else []

    @property
    def complete(self) -> bool:
        return self.ending == "complete" and not self.altered and not self.unfinished


def history(folder: SessionFolder, seats: Iterable[str | None] | None = None) -> list[Envelope]:
    """Return every recorded message once, in the order sent; with `seats`, from their files."""
    found = {
        (each.sender, each.start, each.sequence): each
        for seat in ((None, *folder.voters) if seats is None else seats)
        for path in folder.recordings(seat)
        for each in read_envelopes(path)
    }
    return sorted(found.values(), key=lambda each: (each.sent, each.sequence))


def read_envelopes(path: Path) -> list[Envelope]:
    """A message can only be unreadable in a damaged file, and the checksums report that."""
    envelopes = []
    for text in read_texts(path):
        with suppress(ValidationError):
            envelopes.append(Envelope.model_validate_json(text))
    return envelopes
