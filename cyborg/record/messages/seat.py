"""What a seat's display says: what it showed and when, and what the person answered."""

from typing import ClassVar, Literal

from pydantic import Field

from cyborg.record.messages.base import Message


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

    stage: ClassVar[int] = 1
    seat: str
    trial: int
    time: float
    present: bool | None
    rt_ms: float | None
    early: bool = False
    """Whether the person had already tried to answer, before the question came."""


class Response(Click):
    """The first answer. Its response time counts from the scene's onset."""

    kind: Literal["response"] = "response"


class SecondResponse(Click):
    """Its response time counts from the question's onset."""

    stage = 2
    kind: Literal["second_response"] = "second_response"


class RatingBase(Message):
    """How sure a person says they are of an answer."""

    stage: ClassVar[int] = 1
    seat: str
    trial: int
    percent: int | None
    """None if the scale was left alone, unless it is the published one."""
    moved: bool | None = None
    """Whether it was touched. Unknown in format 1, and for answers given elsewhere."""
    rt_ms: float | None = None
    """From the scale's onset until it was confirmed, or else last moved."""


class Rating(RatingBase):
    """The rating of the first answer."""

    kind: Literal["rating"] = "rating"


class SecondRating(RatingBase):
    """The rating of the second answer."""

    stage = 2
    kind: Literal["second_rating"] = "second_rating"


RESPONSES: dict[int, type[Response | SecondResponse]] = {1: Response, 2: SecondResponse}
RATINGS: dict[int, type[Rating | SecondRating]] = {1: Rating, 2: SecondRating}
"""Each stage's kind of message."""


class Advised(Message):
    """The flip that brought a stage's advice."""

    kind: Literal["advised"] = "advised"
    seat: str
    trial: int
    stage: Literal[1, 2]
    time: float


class StepTiming(Message):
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
    steps: tuple[StepTiming, ...]


class Viewed(Message):
    """A page of feedback or of rest has stood on a seat's screen, from `time` on."""

    kind: Literal["viewed"] = "viewed"
    seat: str
    event: str
    """What annotations and markers call it."""
    trial: int | None = None
    time: float
    ms: float


class FormAnswer(Message):
    """An answer to one item of a form. A later one to the same item replaces it."""

    kind: Literal["form_answer"] = "form_answer"
    seat: str
    part: int
    item: int
    value: int | None = Field(repr=False)
    """The number, or that of the label; None if the item was skipped."""
    time: float


class Stored(Message):
    """The seat's answer of this time is on the disk. The conductor passes that on to the seat."""

    kind: Literal["stored"] = "stored"
    seat: str
    answered_at: float


class Done(Message):
    """The seat is through with a page or a trial."""

    kind: Literal["done"] = "done"
    seat: str
    step: int
