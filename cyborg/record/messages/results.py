"""What the decoder, the machines and fusion work out: confidences, votes and decisions."""

from typing import ClassVar, Literal, TypeGuard

from cyborg.record.messages.base import Message

ConfidenceStatus = Literal[
    "decoded", "untrained", "no_eeg", "dead_eeg", "eeg_dropped", "no_response", "failed"
]


class Confidence(Message):
    """The probability that a response was right, or the neutral weight unless `decoded`."""

    kind: Literal["confidence"] = "confidence"
    seat: str
    trial: int
    status: ConfidenceStatus
    weight: float
    eeg_evidence: float | None = None
    """The EEG's own share of that, in log-odds."""
    rt_evidence: float | None = None
    rating_evidence: float | None = None
    """Of a decoder that learns ratings: the EEG's log-odds of a high one."""
    model: int | None = None
    """Version 0 is the model that the session started from."""
    clock_offset_s: float | None = None
    """What had to be added to the amplifier's stamps to reach the markers' clock."""
    filter_start: float | None = None
    """The raw stamp of the first sample that went through the filter. None without an epoch."""
    last_stamp: float | None = None
    """That of the newest sample that the decoder had. The trial closes once that is on the disk."""
    bad: tuple[str, ...] = ()
    """The channels that were marked bad."""
    dead: tuple[str, ...] = ()
    """Those that were left out besides: dead in this epoch, or in most that the model has seen."""


class Model(Message):
    """A seat's decoder from now on."""

    kind: Literal["model"] = "model"
    seat: str
    version: int
    trials: tuple[int, ...]
    bad: tuple[str, ...] = ()
    """The channels that it has not seen, since they were marked bad or mostly dead."""


class Filtering(Message):
    """The seat's EEG is going through the filter: trials can begin."""

    kind: Literal["filtering"] = "filtering"
    seat: str
    recorded_from: float
    """The `first_stamp` of the recorder's latest `Flowing`. The conductor waits until the two
    agree, so that every epoch is cut from samples that are on the disk too."""


class MachineVote(Message):
    """A machine's answer on one scene."""

    kind: Literal["machine_vote"] = "machine_vote"
    machine: str = "machine"
    trial: int
    present: bool
    weight: float
    p_present: float
    distance: float | None
    faces: int | None
    threshold: float | None
    learnt_from: int
    """The threshold comes from this many closed trials: the earliest that the machine saw."""
    box_px: tuple[float, float, float, float] | None = None
    """The nearest face's left, top, right and bottom."""


class Inputs(Message):
    """What came in time to be counted: the names of seats, and of machines."""

    votes: tuple[str, ...]
    confidences: tuple[str, ...]
    ratings: tuple[str, ...]
    machines: tuple[str, ...]


class Outcome(Message):
    """`margin` is the weight for present less that for absent. At zero, a coin decided.

    It is None once a member has withdrawn, since it would give their vote away.
    """

    present: bool
    margin: float | None
    p_present: float | None = None
    weights: dict[str, float] = {}
    """Of the announced rule: by how much each seat's or machine's vote has moved the margin."""


class Provisional(Message):
    """What the announced rule makes of the inputs so far."""

    kind: Literal["provisional"] = "provisional"
    trial: int
    rule: str
    outcome: Outcome


class Decided(Message):
    """Every available rule's word on the answers of a stage. `rule` is the one announced."""

    stage: ClassVar[int] = 1
    trial: int
    rule: str
    outcomes: dict[str, Outcome]
    inputs: Inputs
    learnt_from: int = 0
    """The bayes rule knew the truth of this many trials: the earliest."""

    @property
    def announced(self) -> Outcome:
        return self.outcomes[self.rule]


class Decision(Decided):
    """The decision on the first answers."""

    kind: Literal["decision"] = "decision"
    after_advice: bool = False
    last: bool = True
    """If not, a second follows."""


class SecondDecision(Decided):
    """Its inputs are the second answers and ratings. Where there is none, the first stands."""

    stage = 2
    kind: Literal["second_decision"] = "second_decision"


def is_final(body: object) -> TypeGuard[Decision | SecondDecision]:
    """Return whether it is the decision after which a trial closes."""
    return isinstance(body, SecondDecision) or (isinstance(body, Decision) and body.last)
