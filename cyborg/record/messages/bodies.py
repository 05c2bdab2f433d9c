"""Every message of a session. Times are seconds on the session's clock.

Images go by their content hash and people by their seat, so a message gives away neither a
label nor a participant. Practice trials have negative numbers; the others count from 1.
"""

from typing import Annotated, Literal, TypeGuard

from pydantic import BaseModel, ConfigDict, Field


class Message(BaseModel):
    """A record that travels as JSON, whole or as part of another."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def is_practice(trial: int) -> bool:
    return trial < 0


# From the conductor

PageName = Literal[
    "instructions", "preview", "score", "break", "paused", "return", "feedback", "end"
]
Targets = Literal["block", "trial", "none"]
"""Whether there is a target for each block, for each trial, or none."""
Ending = Literal["complete", "aborted"]


class Told(Message):
    """Feedback on a closed trial. What is not to be shown is left out."""

    duration_ms: float
    truth: bool | None = None
    group: bool | None = None
    machines: dict[str, bool | None] = {}
    teammates: dict[str, tuple[int, int]] = {}
    """For each seat, how many of the others said present and absent."""


class Page(Message):
    """Show a screen between trials."""

    kind: Literal["page"] = "page"
    step: int
    """Rises with every page and trial, even one that is shown again."""
    place: int = 0
    """In the session's script."""
    absent: tuple[str, ...] = ()
    voters: tuple[str, ...] = ()
    """All seats, those of recorded teammates too."""
    page: PageName
    block_number: int = 0
    block_count: int = 0
    practice: bool = False
    further_try: bool = False
    """Whether this practice block comes because somebody missed the pass mark."""
    condition: str | None = None
    known: tuple[str, ...] = ()
    """The headings of those default instructions that still hold."""
    targets: Targets = "block"
    target: str | None = None
    """The coming block's, if all its trials have the same."""
    scenes: tuple[str, ...] = ()
    """The coming block's images, to be loaded now so that no trial waits for the disk."""
    scores: dict[str, float] = {}
    """Each seat's share of right answers."""
    told: Told | None = None


class Start(Message):
    """Begin a trial on every seat at the time `at`."""

    kind: Literal["start"] = "start"
    step: int
    place: int = 0
    absent: tuple[str, ...] = ()
    """The seats that the operator has dropped."""
    without_eeg: tuple[str, ...] = ()
    without_machines: tuple[str, ...] = ()
    """Those that its condition leaves out."""
    trial: int
    block: str
    condition: str | None = None
    scene: str
    target: str
    """Empty if it has none."""
    images: dict[str, str] = {}
    """The further pictures that its steps show, by the manifest's column."""
    drawn_ms: dict[int, float] = {}
    """The durations that were drawn for it, by the step's place."""
    at: float

    def decodes(self, seat: str) -> bool:
        return seat not in self.absent and seat not in self.without_eeg


class Opinion(Message):
    """What is not to be shown is left out."""

    source: Literal["person", "machine", "group"]
    name: str = ""
    """The seat's, or the machine's."""
    present: bool | None
    rating: int | None = None
    confidence: float | None = None
    """A person's decoded chance of being right, or a machine's or the group's own."""


class Advice(Message):
    """Show these opinions before the answer of a stage, from the time `at`.

    Before a second answer it is sent only once all first answers are in or overdue, and their
    epochs have ended.
    """

    kind: Literal["advice"] = "advice"
    trial: int
    stage: Literal[1, 2]
    at: float
    opinions: tuple[Opinion, ...]
    asked: tuple[str, ...] = ()
    """The seats that are to answer again."""
    for_group: bool = False
    """Whether one of them, if any, does so for all."""


class Closed(Message):
    """A trial's truth, if it has one, sent only once its final decision is on the disk."""

    kind: Literal["closed"] = "closed"
    trial: int
    present: bool | None


class Broken(Message):
    """A trial that will never close. Nothing learns from it, and its scene is not shown again."""

    kind: Literal["broken"] = "broken"
    trial: int
    reason: str


class State(Message):
    kind: Literal["state"] = "state"
    phase: Literal["starting", "running", "pausing", "paused", "waiting"]
    step: int
    closed_trials: int
    waiting_for: tuple[str, ...] = ()
    """The roles and amplifiers without which no trial begins."""


class End(Message):
    kind: Literal["end"] = "end"
    status: Ending


class Rewind(Message):
    """In a replay: what was recorded at time t happens again at t + shift_s."""

    kind: Literal["rewind"] = "rewind"
    shift_s: float


# From a display


class Seated(Message):
    """What a seat runs, and what its window found. Without a window, the sizes are None."""

    kind: Literal["seated"] = "seated"
    seat: str
    software: str
    fingerprint: str
    """Of its protocol and images."""
    refresh_hz: float | None = None
    screen_px: tuple[int, int] | None = None
    scene_px: tuple[int, int] | None = None
    scaling: float = 1.0
    """By which the operating system stretches the window."""


class Clock(Message):
    """What a seat on another PC adds to its own clock from now on, to reach the session's."""

    kind: Literal["clock"] = "clock"
    seat: str
    host: str
    offset_s: float
    round_trip_s: float


class Shown(Message):
    """The flip that brought the scene."""

    kind: Literal["shown"] = "shown"
    seat: str
    trial: int
    time: float


class Hidden(Message):
    """The flip that took the scene away. `frames` is None where the clock paced it."""

    kind: Literal["hidden"] = "hidden"
    seat: str
    trial: int
    time: float
    scene_ms: float
    frames: int | None
    late: bool


class Click(Message):
    """An answer; with `present` None, the deadline that passed without one."""

    seat: str
    trial: int
    time: float
    present: bool | None
    rt_ms: float | None


class Response(Click):
    """The first answer. Its response time counts from the scene's onset."""

    kind: Literal["response"] = "response"


class SecondResponse(Click):
    """Its response time counts from the question's onset."""

    kind: Literal["second_response"] = "second_response"


class Sureness(Message):
    seat: str
    trial: int
    percent: int | None
    """None if the scale was left alone, unless it is the published one."""
    moved: bool | None = None
    """Whether it was touched. Unknown in format 1, and for answers given elsewhere."""


class Rating(Sureness):
    kind: Literal["rating"] = "rating"


class SecondRating(Sureness):
    kind: Literal["second_rating"] = "second_rating"


class Advised(Message):
    """The flip that brought a stage's advice."""

    kind: Literal["advised"] = "advised"
    seat: str
    trial: int
    stage: Literal[1, 2]
    time: float


class Stood(Message):
    """A step as one seat saw it."""

    name: str
    place: int
    after_s: float
    """Its onset, from the `time` of the message that holds it."""
    ms: float
    late: bool = False
    """Of a scene: whether its duration is wrong or in doubt."""


class Stepped(Message):
    """All the steps that a seat went through in a trial, the first of them at `time`."""

    kind: Literal["stepped"] = "stepped"
    seat: str
    trial: int
    time: float
    steps: tuple[Stood, ...]


class Done(Message):
    """The seat is through with a page or a trial."""

    kind: Literal["done"] = "done"
    seat: str
    step: int


# From the decoder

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
    model: int | None = None
    """Version 0 is the model that the session started from."""
    clock_offset_s: float | None = None
    """What had to be added to the amplifier's stamps to reach the markers' clock."""
    filter_start: float | None = None
    """The raw stamp of the first sample that went through the filter. None without an epoch."""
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


# From vision


class MachineVote(Message):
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


# From fusion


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
    kind: Literal["provisional"] = "provisional"
    trial: int
    rule: str
    outcome: Outcome


class Decided(Message):
    """Every available rule's word on the answers of a stage. `rule` is the one announced."""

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
    kind: Literal["decision"] = "decision"
    after_advice: bool = False
    last: bool = True
    """If not, a second follows."""


class SecondDecision(Decided):
    """Its inputs are the second answers and ratings. Where there is none, the first stands."""

    kind: Literal["second_decision"] = "second_decision"


def is_final(body: object) -> TypeGuard[Decision | SecondDecision]:
    """Return whether it is the decision after which a trial closes."""
    return isinstance(body, SecondDecision) or (isinstance(body, Decision) and body.last)


# From the recorder


class Flowing(Message):
    """A seat's EEG is on record from this raw stamp on."""

    kind: Literal["flowing"] = "flowing"
    seat: str
    first_stamp: float


class Gap(Message):
    """The raw stamps on either side of lost samples or of a jump of the amplifier's clock."""

    kind: Literal["gap"] = "gap"
    seat: str
    last_stamp: float
    next_stamp: float


class Synced(Message):
    """The trial's decision, with all its inputs and EEG, would survive a power cut."""

    kind: Literal["synced"] = "synced"
    trial: int


# From the operator


class Check(Message):
    """One finding about the room. No session starts while one fails or is pending."""

    kind: Literal["check"] = "check"
    seat: str | None
    name: str
    level: Literal["ok", "warning", "failed", "pending"]
    text: str


class Presence(Message):
    """That `start` of a role, or an amplifier, has stopped, is back, or is given up."""

    kind: Literal["presence"] = "presence"
    role: str
    state: Literal["down", "up", "gone"]
    start: int = 1


class Drop(Message):
    """Go on without a person, or without their EEG; or take them back."""

    kind: Literal["drop"] = "drop"
    seat: str
    part: Literal["seat", "eeg"]
    dropped: bool = True


class BadChannels(Message):
    """All of a seat's channels that are bad from the next trial on, as its montage names them."""

    kind: Literal["bad_channels"] = "bad_channels"
    seat: str
    channels: tuple[str, ...]


MOST_NOTE_CHARACTERS = 2000


class Note(Message):
    kind: Literal["note"] = "note"
    text: str = Field(max_length=MOST_NOTE_CHARACTERS)
    seat: str | None = None


class Unplug(Message):
    """Pull a simulated amplifier's plug, or put it back: for practising what to do."""

    kind: Literal["unplug"] = "unplug"
    seat: str
    unplugged: bool = True


# From anyone

Action = Literal["start", "pause", "resume", "abort"]


class Ready(Message):
    kind: Literal["ready"] = "ready"
    role: str


class Finished(Message):
    """A role's last message."""

    kind: Literal["finished"] = "finished"
    role: str


class Command(Message):
    kind: Literal["command"] = "command"
    action: Action


class Alarm(Message):
    kind: Literal["alarm"] = "alarm"
    text: str
    seat: str | None = None
    about: str | None = None
    """A later alarm about the same thing replaces this one."""
    over: bool = False
    minor: bool = False
    """Whether the session can go on as it is, so that the operator may dismiss it."""


Body = Annotated[
    Page | Start | Advice | Closed | Broken | State | End | Rewind
    | Seated | Clock | Shown | Hidden | Response | Rating | Done
    | Advised | SecondResponse | SecondRating | Stepped
    | Confidence | Model | Filtering
    | MachineVote | Provisional | Decision | SecondDecision | Flowing | Gap | Synced
    | Check | Presence | Drop | BadChannels | Note | Unplug
    | Ready | Finished | Command | Alarm,
    Field(discriminator="kind"),
]  # fmt: skip


def member_of(body: Body) -> str | None:
    """Return the seat or the machine that a message is about."""
    return body.machine if isinstance(body, MachineVote) else getattr(body, "seat", None)
