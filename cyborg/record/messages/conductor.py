"""What the conductor says: which page or trial comes, what is advised, and how each ends."""

from typing import Literal

from cyborg.record.messages.base import Message
from cyborg.util.hashing import scene_key

PageName = Literal[
    "instructions", "preview", "score", "break", "paused", "return", "feedback", "end",
    "form", "before_rest", "resting", "after_rest", "debrief",
]  # fmt: skip
Targets = Literal["block", "trial", "none"]
"""Whether there is a target for each block, for each trial, or none."""
Ending = Literal["complete", "aborted"]


class Opinion(Message):
    """What is not to be shown is left out."""

    source: Literal["person", "machine", "group"]
    name: str = ""
    """The seat's, or the machine's."""
    present: bool | None
    rating: int | None = None
    confidence: float | None = None
    """A person's decoded chance of being right, or a machine's or the group's own."""


class TrialFeedback(Message):
    """Feedback on a closed trial. What is not to be shown is left out."""

    duration_ms: float
    trial: int | None = None
    truth: bool | None = None
    group: bool | None = None
    machines: dict[str, bool | None] = {}
    teammates: dict[str, tuple[int, int]] = {}
    """For each seat, how many of the others said present and absent."""
    opinions: tuple[Opinion, ...] = ()
    """Everyone's answer, with how sure they were."""
    decoded: dict[str, float | None] = {}
    """What each seat is shown as its own decoded confidence, which may be sham."""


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
    trials: int = 0
    """In the coming block."""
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
    cells: tuple[dict[str, str], ...] = ()
    """The same for the words that its trials take from the manifest."""
    scores: dict[str, float] = {}
    """Each seat's share of right answers."""
    told: TrialFeedback | None = None
    part: int | None = None
    """The place in the protocol's `session` of a form, a rest or the protocol's own pages."""
    answered: dict[str, int] = {}
    """Of a form: how many of its items each seat has behind it."""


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
    cells: dict[str, str] = {}
    """The same for words."""
    drawn_ms: dict[int, float] = {}
    """The durations that were drawn or listed for it, by the step's place."""
    at: float

    @property
    def key(self) -> str:
        """Names all that is shown but the target."""
        return scene_key(self.scene, self.images, self.cells)

    def decodes(self, seat: str) -> bool:
        return seat not in self.absent and seat not in self.without_eeg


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
    """How the session stands, for the operator. It is sent at each change, and every second."""

    kind: Literal["state"] = "state"
    phase: Literal["starting", "running", "pausing", "paused", "waiting"]
    step: int
    closed_trials: int
    waiting_for: tuple[str, ...] = ()
    """The roles and amplifiers without which no trial begins."""


class End(Message):
    """The session is over."""

    kind: Literal["end"] = "end"
    status: Ending


class Rewind(Message):
    """In a replay: what was recorded at time t happens again at t + shift_s."""

    kind: Literal["rewind"] = "rewind"
    shift_s: float
