"""Waiting for advice, and showing it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cyborg.experiment.screens import Screen, Tile
from cyborg.experiment.steps.answer import question_screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.steps.timed import TimedTask
from cyborg.record.messages.bodies import Advised, Body, Opinion


class WaitingTask(StepTask):
    """Until the stage's advice has come. Whoever missed the deadline reads that here."""

    name = "waiting"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        if first := trial.answers.get(1):
            self.screen = trial.wording.page("too_slow" if first.present is None else "waiting")
        self.over = self.stage in trial.advice

    @property
    def wake_at(self) -> float:  # type: ignore[override]
        return -math.inf if self.stage in self.trial.advice else math.inf

    def tick(self, now: float) -> list[Body]:
        self.over = True
        return []


class AdviceTask(TimedTask):
    name = "advice"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self.screen = advice_screen(trial, self.stage, trial.advice[self.stage].opinions)
        trial.tiles[self.stage] = self.screen.tiles

    def flipped(self, time: float) -> list[Body]:
        trial, is_first = self.trial, not self.exposure.flips
        advised = Advised(seat=trial.seat, trial=trial.start.trial, stage=self.stage, time=time)
        return super().flipped(time) + [advised] * is_first


def advice_screen(trial: SeatTrial, stage: int, opinions: Sequence[Opinion]) -> Screen:
    """It stands where it will stay once the question joins it."""
    question = question_screen(trial, trial.line.places("answer")[stage - 1])
    settings = trial.line.advice(stage)
    shows = opinions or (settings and settings.ms)  # a control shows a person's own answer alone
    tiles = tuple(_tiles(trial, stage, opinions)) if shows else ()
    return replace(question, kind="advice", tiles=tiles, wants_click=False)


def _tiles(trial: SeatTrial, stage: int, opinions: Sequence[Opinion]) -> Iterator[Tile]:
    """The person's own first answer leads. Teammates keep their numbers if one drops out."""
    wording = trial.wording

    def tile(label: str, opinion: Opinion, number: int = 0) -> Tile:
        percent = None if opinion.confidence is None else round(100 * opinion.confidence)
        name, said = wording.say(label, name=opinion.name, number=number), opinion.present
        answer = wording.say("no_answer") if said is None else wording.answer(said)
        return Tile(name, answer, said, opinion.rating, percent, opinion.source, label == "you")

    people = {each.name: each for each in opinions if each.source == "person"}
    if stage == 2:
        first = trial.answers.get(1)
        unlisted = Opinion(source="person", present=first.present if first else None)
        yield tile("you", people.pop(trial.seat, unlisted))
    for number, name in enumerate(dict.fromkeys([*wording.others, *people]), start=1):
        if name in people:
            yield tile("teammate", people[name], number)
    yield from (tile(each.source, each) for each in opinions if each.source != "person")
