"""People of earlier sessions, who answer each scene again as they did then."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Confidence
from cyborg.record.messages.seat import Rating, Response


class RecordedAnswer(BaseModel):
    """Only what was counted at the time."""

    present: bool
    rt_ms: float | None
    confidence: Confidence | None
    rating_percent: int | None


_Showings = Annotated[
    tuple[RecordedAnswer, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, dict) else value),  # format 1
]


class RecordedAnswers(BaseModel):
    """One person's first answers, by the target's content hash, then by `scene_key`, in order."""

    version: Literal[1, 2] = 2
    session: str
    answers: Mapping[str, Mapping[str, _Showings]]


class Teammates(Core):
    """They answer as the scene appears, so that nobody waits. To a new scene they say nothing.

    A repeated scene gets their answers to it in turn. No advice reaches them.
    """

    def __init__(self, protocol: Protocol, people: Mapping[str, RecordedAnswers]) -> None:
        self._protocol, self._people = protocol, people
        self._start: Start | None = None
        self._answer_at = math.inf
        self._shown: dict[int, tuple[str, str]] = {}

    def recall(self, past: Sequence[Envelope]) -> None:
        for envelope in past:
            if isinstance(envelope.body, Start):
                self._note(envelope.body)

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        if isinstance(event, Start) and event != self._start:
            self._note(event)
            line = self._protocol.under(event.condition).timeline().drawn(event.drawn_ms)
            self._start, self._answer_at = event, event.at + line.seconds(0, line.main_scene)
        return ()

    def wake_at(self) -> float:
        return self._answer_at

    def tick(self, now: float) -> Sequence[Event]:
        assert self._start is not None
        time, self._answer_at = self._answer_at, math.inf
        return [body for seat in self._people for body in self._answer(seat, self._start, time)]

    def _note(self, start: Start) -> None:
        self._shown[start.trial] = start.target, start.key

    def _answer(self, seat: str, start: Start, time: float) -> list[Body]:
        trial = start.trial
        target, scene = self._shown[trial]
        if not (showings := self._people[seat].answers.get(target, {}).get(scene)):
            return [Response(seat=seat, trial=trial, time=time, present=None, rt_ms=None)]
        earlier = [each for n, each in self._shown.items() if n < trial and not is_practice(n)]
        given = showings[earlier.count((target, scene)) % len(showings)]
        said: list[Body] = []
        if given.confidence:
            said.append(given.confidence.model_copy(update={"seat": seat, "trial": trial}))
        if given.rating_percent is not None:
            said.append(Rating(seat=seat, trial=trial, percent=given.rating_percent))
        # The click comes last: with it, fusion has all that there will be.
        click = Response(
            seat=seat, trial=trial, time=time, present=given.present, rt_ms=given.rt_ms
        )
        return [*said, click]
