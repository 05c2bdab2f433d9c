"""The scale on which a person says how sure they are."""

import math
from collections.abc import Iterator
from dataclasses import replace

from cyborg.experiment.bindings import Adjust, Continue, Intent
from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.wording import Wording
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.seat import RATINGS


def rating_screen(wording: Wording) -> Screen:
    """Return the scale as it first appears."""
    scale = wording.protocol.rating
    names = () if scale.as_published else ("rating_low", "rating_high", "rating_hint")
    labels = tuple(map(wording.say, names))
    return Screen("rating", wording.say("rating"), labels=labels, percent=scale.start_percent)


class RatingTask(StepTask):
    """Its window counts from the answer. Without one it is passed by."""

    name = "rating"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        protocol, click = trial.protocol, trial.answers[self.stage]
        self._scale, self.over = protocol.rating, click.present is None
        self.screen = rating_screen(trial.wording)
        self.wake_at = click.time + self.settings.planned_ms / 1e3
        self._confirms_after = click.time + protocol.blocks.shortest_page_ms / 1e3
        self._notches, self._moved = 0.0, False

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        screen = rating_screen(trial.wording)
        return (replace(screen, percent=percent) for percent in trial.protocol.rating.points)

    def tick(self, now: float) -> list[Body]:
        return self._rate(self._moved or self._scale.as_published)

    def take(self, intent: Intent) -> list[Body]:
        if intent.time > self.wake_at:
            return []
        if isinstance(intent, Adjust):
            self._turn(intent.notches)
        elif isinstance(intent, Continue) and intent.time > self._confirms_after:
            return [] if self._scale.as_published else self._rate(chosen=True)
        return []

    def _turn(self, notches: float) -> None:
        """Some wheels report fractions of a notch, which have to add up."""
        self._notches += notches
        whole = math.trunc(round(self._notches, 6))
        self._notches -= whole
        self._moved |= bool(whole)
        points = self._scale.points
        index = points.index(self.screen.percent) + whole
        self.screen = replace(self.screen, percent=points[min(max(index, 0), len(points) - 1)])

    def _rate(self, chosen: bool) -> list[Body]:
        trial, self.over = self.trial, True
        kind = RATINGS[self.stage]
        percent = self.screen.percent if chosen else None
        return [kind(seat=trial.seat, trial=trial.start.trial, percent=percent, moved=self._moved)]
