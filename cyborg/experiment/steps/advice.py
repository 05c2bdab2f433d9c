"""Waiting for advice, and showing it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cyborg.experiment.screens import Screen, Source, Tile
from cyborg.experiment.steps.answer import question_screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.steps.timed import TimedTask
from cyborg.experiment.wording import Wording
from cyborg.protocol.steps.advice import AdviceStep
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Opinion
from cyborg.record.messages.seat import Advised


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
    """Shows the stage's opinions, and reports when they appeared."""

    name = "advice"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self.screen = advice_screen(trial, self.stage, trial.advice[self.stage].opinions)
        trial.tiles[self.stage] = self.screen.tiles

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        """The question joins the advice, and the two may have to shrink to fit."""
        stage, settings = trial.line.stage(place), trial.line.steps[place]
        assert isinstance(settings, AdviceStep)
        for present in (True, False, None):
            opinions = _all_opinions(trial.wording, trial.seat, settings, present)
            yield (advice := advice_screen(trial, stage, opinions))
            question = question_screen(trial, trial.line.places("answer")[:stage][-1])
            yield (screen := replace(question, tiles=advice.tiles))
        for percent in range(101) if settings.confidences and screen.tiles else ():
            first = replace(screen.tiles[0], present=True, confidence=percent)
            yield replace(screen, tiles=(first, *screen.tiles[1:]))

    def flipped(self, time: float) -> list[Body]:
        trial, is_first = self.trial, not self.exposure.flips
        advised = Advised(seat=trial.seat, trial=trial.start.trial, stage=self.stage, time=time)
        return super().flipped(time) + ([advised] if is_first else [])


def advice_screen(trial: SeatTrial, stage: int, opinions: Sequence[Opinion]) -> Screen:
    """Before a first answer it stands where the cross did. Before a second, it stands where it
    will stay once the question joins it."""
    question = question_screen(trial, trial.line.places("answer")[:stage][-1])
    settings = trial.line.advice(stage)
    shows = opinions or (settings and settings.ms)  # a control shows a person's own answer alone
    tiles = tuple(_tiles(trial, stage, opinions)) if shows else ()
    if stage == 1 or trial.line.rates_again:
        return Screen("advice", tiles=tiles, labels=question.labels)
    return replace(question, kind="advice", tiles=tiles, wants_click=False)


def _tiles(trial: SeatTrial, stage: int, opinions: Sequence[Opinion]) -> Iterator[Tile]:
    """The person's own first answer leads."""
    wording = trial.wording

    def tile(label: str, opinion: Opinion, source: Source = "person", own: bool = False) -> Tile:
        percent = None if opinion.confidence is None else round(100 * opinion.confidence)
        said, rated = opinion.present, wording.protocol.rating.label(opinion.rating)
        answer = wording.say("no_answer") if said is None else wording.answer(said)
        return Tile(label, answer, said, opinion.rating, percent, source, own, stage == 1, rated)

    people = {each.name: each for each in opinions if each.source == "person"}
    partners = {o.name: o for o in opinions if o.source == "machine" and o.name in wording.partners}
    if stage == 2:
        first = trial.answers.get(1)
        unlisted = Opinion(source="person", present=first.present if first else None)
        yield tile(wording.say("you"), people.pop(trial.seat, unlisted), own=True)
    for name in dict.fromkeys([*wording.teammates, *people]):
        if opinion := people.get(name) or partners.get(name):
            yield tile(wording.teammate(name), opinion)
    for other in opinions:
        if other.source != "person" and other not in partners.values():
            yield tile(wording.say(other.source, name=other.name), other, other.source)


def _all_opinions(
    wording: Wording, seat: str, advice: AdviceStep, present: bool | None
) -> list[Opinion]:
    """Return all that this advice can hold, each with the same answer."""
    own = Opinion(source="machine", present=present, confidence=1 if advice.confidences else None)
    person = Opinion(
        source="person",
        present=present,
        rating=100 if "rating" in advice.confidences else None,
        confidence=1 if "decoded" in advice.confidences else None,
    )
    by_source = {
        "teammates": [person.model_copy(update={"name": n}) for n in (seat, *wording.others)],
        "machine": [own.model_copy(update={"name": m.name}) for m in wording.protocol.machines],
        "group": [own.model_copy(update={"source": "group"})],
    }
    return [each for source in by_source if source in advice.sources for each in by_source[source]]
