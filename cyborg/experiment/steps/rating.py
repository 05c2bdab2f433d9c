"""The scale on which a person says how sure they are."""

import math
from collections.abc import Iterator
from dataclasses import replace

from cyborg.experiment.bindings import Adjust, Continue, Intent, Type, Wheel
from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.wording import Wording
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.seat import RATINGS

_DIGITS = 10


class Marker:
    """The marker on a labelled scale. It has no place at first, and sets out from the middle."""

    def __init__(self, points: int) -> None:
        self._points, self._wheel = points, Wheel()
        self.place: int | None = None

    def take(self, intent: Intent) -> bool:
        """Return whether a digit has picked a point, which also confirms it. 0 is the tenth."""
        if isinstance(intent, Adjust) and (notches := self._wheel.turned(intent.notches)):
            middle = (self._points - (notches > 0)) // 2
            place = (middle if self.place is None else self.place) + notches
            self.place = min(max(place, 0), self._points - 1)
        if not isinstance(intent, Type) or intent.digit is None:
            return False
        if picked := (intent.digit - 1) % _DIGITS < self._points <= _DIGITS:
            self.place = (intent.digit - 1) % _DIGITS
        return picked


def rating_screen(wording: Wording) -> Screen:
    """Return the scale as it first appears."""
    scale, question = wording.protocol.rating, wording.say("rating")
    if scale.scale:
        return Screen("rating", question, options=scale.scale, hint=wording.say("rating_hint"))
    names = () if scale.as_published else ("rating_low", "rating_high", "rating_hint")
    return Screen(
        "rating", question, labels=tuple(map(wording.say, names)), percent=scale.start_percent
    )


class RatingTask(StepTask):
    """Its window counts from the answer, or after advice from its own onset. Without an answer it
    is passed by."""

    name = "rating"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self._again = self.stage not in trial.answers
        click = trial.answers[1 if self._again else self.stage]
        self._scale, self.over = trial.protocol.rating, click.present is None
        self.screen = rating_screen(trial.wording)
        self._begins = math.inf if self._again else click.time
        self._wheel, self._marker = Wheel(), Marker(len(self._scale.scale))
        self._onset: float | None = None
        self._moved_at: float | None = None

    @property
    def wake_at(self) -> float:  # type: ignore[override]
        return self._begins + self.settings.planned_ms / 1e3

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        screen = rating_screen(trial.wording)
        return (replace(screen, percent=percent) for percent in trial.protocol.rating.points)

    def flipped(self, time: float) -> list[Body]:
        if self._onset is None:
            self._onset, self._begins = time, min(time, self._begins)
        return []

    def tick(self, now: float) -> list[Body]:
        return self._rate(self._moved_at is not None or self._scale.as_published, self._moved_at)

    def take(self, intent: Intent) -> list[Body]:
        if self.over or intent.time > self.wake_at:
            return []
        if self._move(intent):
            return self._rate(True, intent.time)
        settled = intent.time > self._begins + self.trial.protocol.blocks.shortest_page_ms / 1e3
        marked = self.screen.chosen is not None or not self._scale.scale
        confirms = isinstance(intent, Continue) and settled and marked
        return self._rate(True, intent.time) if confirms and not self._scale.as_published else []

    def _move(self, intent: Intent) -> bool:
        """Return whether a point was picked by its own key."""
        points, picked = self._scale.points, False
        if self._scale.scale:
            picked, place = self._marker.take(intent), self._marker.place
            if place is not None and place != self.screen.chosen:
                self.screen = replace(self.screen, chosen=place, percent=points[place])
                self._moved_at = intent.time
        elif isinstance(intent, Adjust) and (notches := self._wheel.turned(intent.notches)):
            place = min(max(points.index(self.screen.percent) + notches, 0), len(points) - 1)
            self.screen, self._moved_at = replace(self.screen, percent=points[place]), intent.time
        return picked

    def _rate(self, chosen: bool, time: float | None) -> list[Body]:
        trial, self.over = self.trial, True
        rating = RATINGS[self.stage](
            seat=trial.seat,
            trial=trial.start.trial,
            percent=self.screen.percent if chosen else None,
            moved=self._moved_at is not None,
            rt_ms=None if time is None else max(0, time - (self._onset or time)) * 1e3,
        )
        return [rating]
