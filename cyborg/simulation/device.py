"""A simulated person at the mouse."""

import math
from collections.abc import Sequence
from statistics import mean

import numpy as np
from numpy.typing import ArrayLike

from cyborg.experiment.screens import Input, InputDevice, Press, Screen, Scroll
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item, Schedule
from cyborg.record.messages.conductor import Page, Start
from cyborg.simulation.behaviour import nearest_point, rating_again, rating_shift, viewing_ms
from cyborg.simulation.people import SimulatedAnswer, SimulatedPerson

_UNKNOWN = Item(image="", scene="", target="", present=False)


class SimulatedDevice(InputDevice):
    """Reads the screens, clicks, and turns the wheel. Advice it knows from its screen alone.

    A seat's own PC is given no schedule, so a stand-in there takes every target to be absent.
    """

    def __init__(
        self, person: SimulatedPerson, protocol: Protocol, schedule: Schedule | None
    ) -> None:
        self._person, self._protocol = person, protocol
        self._items = schedule.items if schedule else {}
        self._coming: Page | Start | None = None
        self._others_sure: list[int] = []
        """How sure the others have shown themselves in this block."""
        names = (None, *(condition.name for condition in protocol.conditions))
        self._lines = lines = {name: protocol.under(name).timeline() for name in names}
        windows_ms = (line.rating_ms(stage) for line in lines.values() for stage in (1, 2))
        self._rating_s = min(filter(None, windows_ms), default=0) / 4e3
        self._planned: list[Press | Scroll] = []
        self._previous, self._previous_at = Screen(), 0.0
        self._said = SimulatedAnswer(False, 0, 0)

    def hear(self, coming: Page | Start) -> None:
        self._coming = coming
        if isinstance(coming, Page) and coming.page == "preview":
            self._others_sure = []

    def see(self, screen: Screen, time: float) -> None:
        protocol, previous = self._protocol, self._previous
        if screen.tiles != previous.tiles:
            bars = (
                t.confidence if t.rating is None else t.rating for t in screen.tiles if not t.own
            )
            self._others_sure += (percent for percent in bars if percent is not None)
        if screen.kind == "form":
            if screen.chosen is None:
                self._planned = self._fill_in(screen, time + protocol.simulation.reading_ms / 1e3)
        elif screen.trial is None:
            reading_s = protocol.simulation.reading_ms / 1e3
            self._planned = [Press("left", time + reading_s)] if screen.wants_click else []
        elif screen.wants_click:
            self._said = self._answer(screen.trial, screen)
            glimpsed = previous.kind == "scene" and not (previous.wants_click or screen.images)
            due = (self._previous_at if glimpsed else time) + self._said.rt_ms / 1e3
            self._planned = self._press(screen, max(due, time + 0.01))
        elif screen.kind == "rating" and previous.kind != "rating":
            support = _lean(previous) * (1 if self._said.present else -1)
            support = support if previous.kind == "advice" else 0
            percent = rating_again(protocol.simulation, self._said.rating_percent, support)
            self._planned = [Scroll(n, time + self._rating_s) for n in self._turns(screen, percent)]
        self._previous, self._previous_at = screen, time

    def poll(self, now: float) -> Sequence[Input]:
        if self.wake_at() > now:
            return ()
        actions, self._planned = self._planned, []
        return actions

    def wake_at(self) -> float:
        return self._planned[0].time if self._planned else math.inf

    def _answer(self, trial: int, screen: Screen) -> SimulatedAnswer:
        own, start = self._said, self._coming
        if screen.stage == 1 and isinstance(start, Start):
            item = self._items.get(trial, _UNKNOWN).as_shown(start.key)
            seen_ms = viewing_ms(self._lines[start.condition], item)
            own = self._person.answer(trial, item, start.condition, seen_ms)
        return self._person.advised(trial, screen.stage, own, _lean(screen))

    def _press(self, screen: Screen, time: float) -> list[Press | Scroll]:
        trial, present = self._protocol.trial, self._said.present
        if not screen.options:
            return [Press(trial.present_button if present else trial.absent_button, time)]
        outwards = 1 + self._point(self._said.rating_percent)
        return [Scroll(-outwards if present else outwards, time), Press("left", time)]

    def _point(self, percent: ArrayLike) -> int:
        """Return the place on the scale for a feeling, in the light of how sure the others are."""
        scale, others = self._protocol.rating, mean(self._others_sure or [math.nan])
        shifted = np.asarray(percent) + rating_shift(self._protocol.simulation, others)
        return scale.points.index(int(nearest_point(scale, shifted)))

    def _turns(self, screen: Screen, percent: ArrayLike) -> list[int]:
        """An untouched scale gives no rating, so whoever is content with it goes there and back."""
        if screen.options:
            return [-len(screen.options), self._point(percent)]
        if notches := self._point(percent) - self._protocol.rating.points.index(screen.percent):
            return [notches]
        return [1, -1] if screen.percent < 50 else [-1, 1]

    def _fill_in(self, screen: Screen, time: float) -> list[Press | Scroll]:
        page = self._coming
        assert isinstance(page, Page) and page.part is not None
        name = self._protocol.session[page.part].form or ""
        item = self._protocol.forms[name][screen.place]
        value = self._person.fill_in(page.part, name, screen.place, item, page.condition)
        notches = 1 + item.values.index(value)
        return [Scroll(notches if item.number else -notches, time), Press("left", time)]


def _lean(screen: Screen) -> int:
    """Return how many more of the others' opinions on a screen say present than absent."""
    others = [tile.present for tile in screen.tiles if not tile.own]
    return others.count(True) - others.count(False)
