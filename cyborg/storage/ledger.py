"""A session's messages, sorted by trial: gathered live, or read back from its recordings."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from cyborg.errors import Fault
from cyborg.messages.bodies import (
    Closed,
    Confidence,
    Decision,
    End,
    Ending,
    Gap,
    Hidden,
    MachineVote,
    Model,
    Rating,
    Response,
    Shown,
    is_practice,
    member_of,
)
from cyborg.messages.envelope import Envelope
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf_reader import check_integrity, read_texts


@dataclass
class TrialRecord:
    shown: dict[str, Shown] = field(default_factory=dict)
    hidden: dict[str, Hidden] = field(default_factory=dict)
    responses: dict[str, Response] = field(default_factory=dict)
    confidences: dict[str, Confidence] = field(default_factory=dict)
    ratings: dict[str, Rating] = field(default_factory=dict)
    machines: dict[str, MachineVote] = field(default_factory=dict)
    decision: Decision | None = None
    closed: bool = False
    truth: bool | None = None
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

    def add(self, envelope: Envelope) -> None:
        """Of two messages that say the same thing, the first stands, as it does in fusion."""
        body = envelope.body
        if isinstance(body, End):
            self.ending = body.status
        elif isinstance(body, Gap):
            self.gaps.append(body)
        number, key = getattr(body, "trial", None), (type(body), member_of(body))
        if number is None or key in self.trials[number].sent:
            return
        trial = self.trials[number]
        trial.sent[key] = envelope.sent
        match body:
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
    """All that a session's recordings say, and what is wrong with them."""

    def __init__(self, folder: SessionFolder) -> None:
        super().__init__()
        envelopes: list[Envelope] = []
        self.models: dict[tuple[str, int], Model] = {}
        self.altered: list[Fault] = []
        self.unfinished: list[Fault] = []
        for seat in (None, *folder.members):
            path = folder.recording(seat)
            if not path.is_file():
                self.altered.append(Fault("this recording is missing", path))
                continue
            found = check_integrity(path)
            self.altered += [Fault(found.altered, path)] if found.altered else []
            self.unfinished += [Fault(found.unfinished, path)] if found.unfinished else []
            envelopes += read_envelopes(path)
        envelopes.sort(key=lambda envelope: (envelope.sent, envelope.sequence))
        for envelope in envelopes:
            self.add(envelope)
            if isinstance(envelope.body, Model):
                self.models[envelope.body.seat, envelope.body.version] = envelope.body

    @property
    def complete(self) -> bool:
        return self.ending == "complete" and not self.altered and not self.unfinished


def read_envelopes(path: Path) -> list[Envelope]:
    """A message can only be unreadable in a damaged file, and the checksums report that."""
    envelopes = []
    for text in read_texts(path):
        with suppress(ValidationError):
            envelopes.append(Envelope.model_validate_json(text))
    return envelopes
