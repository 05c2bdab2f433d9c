"""Every message of a session. Times are seconds on the operator's LSL clock.

Images go by their content hash and people by their seat, so a message gives away neither a
label nor a participant. Practice trials have negative numbers; the others count from 1.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def is_practice(trial: int) -> bool:
    return trial < 0


# From the conductor

PageName = Literal["instructions", "preview", "score", "break", "paused", "feedback", "end"]
Ending = Literal["complete", "aborted"]


class Told(Record):
    """Feedback on a closed trial. What is not to be shown is left out."""

    duration_ms: float
    truth: bool | None = None
    group: bool | None = None
    machines: dict[str, bool | None] = {}
    teammates: dict[str, tuple[int, int]] = {}
    """For each seat, how many of the others said present and absent."""


class Page(Record):
    """Show a screen between trials."""

    kind: Literal["page"] = "page"
    step: int
    page: PageName
    block_number: int = 0
    block_count: int = 0
    practice: bool = False
    target: str | None = None
    scenes: tuple[str, ...] = ()
    """The coming block's images, to be loaded now so that no trial waits for the disk."""
    scores: dict[str, float] = {}
    """Each seat's share of right answers."""
    told: Told | None = None


class Start(Record):
    """Begin a trial on every seat at the time `at`."""

    kind: Literal["start"] = "start"
    step: int
    trial: int
    block: str
    condition: str | None = None
    scene: str
    target: str
    at: float


class Closed(Record):
    """A trial's truth, if it has one, sent only after its final decision."""

    kind: Literal["closed"] = "closed"
    trial: int
    present: bool | None


class State(Record):
    kind: Literal["state"] = "state"
    phase: Literal["starting", "running", "pausing", "paused"]
    step: int
    closed_trials: int


class End(Record):
    kind: Literal["end"] = "end"
    status: Ending


class Rewind(Record):
    """In a replay: what was recorded at time t happens again at t + shift_s."""

    kind: Literal["rewind"] = "rewind"
    shift_s: float


# From a display


class Shown(Record):
    """The flip that brought the scene."""

    kind: Literal["shown"] = "shown"
    seat: str
    trial: int
    time: float


class Hidden(Record):
    """The flip that took the scene away. `frames` is None where the clock paced it."""

    kind: Literal["hidden"] = "hidden"
    seat: str
    trial: int
    time: float
    scene_ms: float
    frames: int | None
    late: bool


class Response(Record):
    """The click; with `present` None, the deadline that passed without one."""

    kind: Literal["response"] = "response"
    seat: str
    trial: int
    time: float
    present: bool | None
    rt_ms: float | None


class Rating(Record):
    kind: Literal["rating"] = "rating"
    seat: str
    trial: int
    percent: int


class Done(Record):
    """The seat is through with a page or a trial."""

    kind: Literal["done"] = "done"
    seat: str
    step: int


# From the decoder

ConfidenceStatus = Literal["decoded", "untrained", "no_eeg", "no_response"]


class Confidence(Record):
    """The probability that a response was right, or the neutral weight unless `decoded`."""

    kind: Literal["confidence"] = "confidence"
    seat: str
    trial: int
    status: ConfidenceStatus
    weight: float
    eeg_evidence: float | None = None
    """The EEG's own share of that, in log-odds."""
    rt_evidence: float | None = None
    model: int | None = None
    """Version 0 is the model that the session started from."""
    clock_offset_s: float | None = None
    """What had to be added to the amplifier's stamps to reach the markers' clock."""
    filter_start: float | None = None
    """The raw stamp of the first sample that went through the filter. None without an epoch."""


class Model(Record):
    """A seat's decoder from now on."""

    kind: Literal["model"] = "model"
    seat: str
    version: int
    trials: tuple[int, ...]


class Gap(Record):
    """The raw stamps on either side of lost samples or of a jump of the amplifier's clock."""

    kind: Literal["gap"] = "gap"
    seat: str
    last_stamp: float
    next_stamp: float


class Filtering(Record):
    """The seat's EEG is going through the filter: trials can begin."""

    kind: Literal["filtering"] = "filtering"
    seat: str


# From vision


class MachineVote(Record):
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


# From fusion


class Inputs(Record):
    """What came in time to be counted: the names of seats, and of machines."""

    votes: tuple[str, ...]
    confidences: tuple[str, ...]
    ratings: tuple[str, ...]
    machines: tuple[str, ...]


class Outcome(Record):
    """`margin` is the weight for present less that for absent. At zero, a coin decided."""

    present: bool
    margin: float
    p_present: float | None = None


class Provisional(Record):
    kind: Literal["provisional"] = "provisional"
    trial: int
    rule: str
    outcome: Outcome


class Decision(Record):
    """Every available rule's final word on a trial. `rule` is the one that is announced."""

    kind: Literal["decision"] = "decision"
    trial: int
    rule: str
    outcomes: dict[str, Outcome]
    inputs: Inputs
    learnt_from: int = 0
    """The bayes rule knew the truth of this many trials: the earliest."""


# From the recorder


class Flowing(Record):
    """A seat's EEG is on record from this raw stamp on."""

    kind: Literal["flowing"] = "flowing"
    seat: str
    first_stamp: float


class Synced(Record):
    kind: Literal["synced"] = "synced"
    trial: int


# From anyone

Action = Literal["pause", "resume", "abort"]


class Ready(Record):
    kind: Literal["ready"] = "ready"
    role: str


class Finished(Record):
    """A role's last message."""

    kind: Literal["finished"] = "finished"
    role: str


class Command(Record):
    kind: Literal["command"] = "command"
    action: Action


class Alarm(Record):
    kind: Literal["alarm"] = "alarm"
    text: str
    seat: str | None = None


Body = Annotated[
    Page | Start | Closed | State | End | Rewind
    | Shown | Hidden | Response | Rating | Done
    | Confidence | Model | Gap | Filtering
    | MachineVote | Provisional | Decision | Flowing | Synced
    | Ready | Finished | Command | Alarm,
    Field(discriminator="kind"),
]  # fmt: skip


def member_of(body: Body) -> str | None:
    """Return the seat or the machine that a message is about."""
    return body.machine if isinstance(body, MachineVote) else getattr(body, "seat", None)
