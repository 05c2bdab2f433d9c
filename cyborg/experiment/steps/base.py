"""What the steps of one trial share at a seat, and the shape that each of them has."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from cyborg.experiment.bindings import Intent
from cyborg.experiment.screens import Screen, Tile
from cyborg.experiment.wording import Wording
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.timeline import Timeline
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Start
from cyborg.record.messages.seat import Click


@dataclass
class SeatTrial:
    """One trial as it stands at one seat."""

    wording: Wording
    line: Timeline
    seat: str
    start: Start
    limit_s: float
    refresh_hz: float | None
    queued: int
    onset: float = math.inf
    advice: dict[int, Advice] = field(default_factory=dict)
    answers: dict[int, Click] = field(default_factory=dict)
    tiles: dict[int, tuple[Tile, ...]] = field(default_factory=dict)
    """These three by stage."""
    early: set[int] = field(default_factory=set)
    """The stages in which the person tried to answer between the scene and its question."""
    flips: list[float] = field(default_factory=list)
    """Those since the seat last stood idle, or uploaded pictures."""

    @property
    def protocol(self) -> Protocol:
        return self.wording.protocol

    def pictures(self, place: int) -> tuple[str, ...]:
        start = self.start
        by_column = {"image": start.scene, "target": start.target} | start.images
        return tuple(by_column[column] for column in self.line.scenes[place].image)

    def is_asked(self, stage: int) -> bool:
        return stage == 1 or self.line.rates_again or self.seat in self.advice[2].asked


class StepTask:
    """Says what to show and when it next acts; is told of flips, input and the time.

    One that is `over` as it is made is passed by. `name` is what the record calls it, if anything.
    """

    name = ""
    screen = Screen()
    wake_at = math.inf
    flip_again = over = late = False

    def __init__(self, trial: SeatTrial, place: int) -> None:
        self.trial, self.place, self.stage = trial, place, trial.line.stage(place)
        self.settings = trial.line.steps[place]

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        """Yield screens that hold every text it can show, so that all can be made beforehand."""
        return iter(())

    def flipped(self, time: float) -> list[Body]:
        self.flip_again = False
        return []

    def tick(self, now: float) -> list[Body]:
        """Called once `wake_at` has come."""
        return []

    def take(self, intent: Intent) -> list[Body]:
        return []

    def ended(self, time: float) -> list[Body]:
        """The flip that has taken its screen away."""
        return []
