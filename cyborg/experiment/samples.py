"""Screens that between them hold every text of a trial, so that all can be made beforehand."""

from collections.abc import Iterator
from dataclasses import replace

from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.advice import advice_screen
from cyborg.experiment.steps.answer import question_screen
from cyborg.experiment.steps.base import SeatTrial
from cyborg.experiment.steps.rating import rating_screen
from cyborg.experiment.wording import Wording
from cyborg.protocol.steps import AdviceStep
from cyborg.record.messages.bodies import Opinion, Page, Start


def samples(wording: Wording, seat: str, page: Page) -> Iterator[Screen]:
    """`page` opens the block."""
    protocol, any_picture = wording.protocol, page.scenes[0]
    line, scale = protocol.timeline(), protocol.rating
    start = Start(
        step=0,
        trial=0,
        block="",
        scene=any_picture,
        target=page.target or any_picture * (page.targets != "none"),
        images=dict.fromkeys(line.image_columns, any_picture),
        at=0,
    )
    trial = SeatTrial(wording, line, seat, start, 0, None, 0)
    yield from map(wording.page, ("waiting", "too_slow"))
    for origin in (0, scale.start_percent, 100) if line.places("rating") else ():
        reachable = range(origin % scale.step_percent, 101, scale.step_percent)
        yield from (replace(rating_screen(wording), percent=percent) for percent in reachable)
    for stage, place in enumerate(line.places("answer"), start=1):
        advice = line.advice(stage) or AdviceStep(sources=())
        for present in (True, False, None):
            opinions = _opinions(wording, seat, advice, present)
            trial.tiles[stage] = tiles = advice_screen(trial, stage, opinions).tiles
            yield (question := question_screen(trial, place))
        for percent in range(101) if advice.confidences and tiles else ():
            first = replace(tiles[0], present=True, confidence=percent)
            yield replace(question, tiles=(first, *tiles[1:]))


def _opinions(
    wording: Wording, seat: str, advice: AdviceStep, present: bool | None
) -> list[Opinion]:
    """All that this advice can hold."""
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
