"""A simulated person at the mouse."""

import math
from collections.abc import Sequence

from cyborg.experiment.screens import Input, InputDevice, Press, Screen, Scroll
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item, Schedule
from cyborg.simulation.behaviour import nearest_point, viewing_ms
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
        trials = schedule.trials() if schedule else ()
        self._trials = {number: (item, block.condition) for number, block, item in trials}
        names = (None, *(condition.name for condition in protocol.conditions))
        self._lines = lines = {name: protocol.under(name).timeline() for name in names}
        windows_ms = (line.rating_ms(stage) for line in lines.values() for stage in (1, 2))
        self._rating_s = min(filter(None, windows_ms), default=0) / 4e3
        self._planned: list[Press | Scroll] = []
        self._previous, self._previous_at = Screen(), 0.0
        self._said = SimulatedAnswer(False, 0, 0)

    def see(self, screen: Screen, time: float) -> None:
        protocol, previous = self._protocol, self._previous
        if screen.trial is None:
            reading_s = protocol.simulation.reading_ms / 1e3
            self._planned = [Press("left", time + reading_s)] if screen.wants_click else []
        elif screen.wants_click:
            self._said = self._answer(screen.trial, screen)
            glimpsed = previous.kind == "scene" and not (previous.wants_click or screen.images)
            due = (self._previous_at if glimpsed else time) + self._said.rt_ms / 1e3
            trial = protocol.trial
            button = trial.present_button if self._said.present else trial.absent_button
            self._planned = [Press(button, max(due, time + 0.01))]
        elif screen.kind == "rating" and previous.kind != "rating":
            self._planned = [Scroll(n, time + self._rating_s) for n in self._turns(screen.percent)]
        self._previous, self._previous_at = screen, time

    def poll(self, now: float) -> Sequence[Input]:
        if self.wake_at() > now:
            return ()
        actions, self._planned = self._planned, []
        return actions

    def wake_at(self) -> float:
        return self._planned[0].time if self._planned else math.inf

    def _answer(self, trial: int, screen: Screen) -> SimulatedAnswer:
        own = self._said
        if screen.stage == 1:
            item, condition = self._trials.get(trial, (_UNKNOWN, None))
            own = self._person.answer(
                trial, item, condition, viewing_ms(self._lines[condition], item)
            )
        others = [tile.present for tile in screen.tiles if not tile.own]
        lean = others.count(True) - others.count(False)
        return self._person.advised(trial, screen.stage, own, lean)

    def _turns(self, start_percent: int) -> list[int]:
        """An untouched scale gives no rating, so whoever is content with it goes there and back."""
        scale = self._protocol.rating
        wanted = int(nearest_point(scale, self._said.rating_percent))
        if notches := scale.points.index(wanted) - scale.points.index(start_percent):
            return [notches]
        return [1, -1] if start_percent < 50 else [-1, 1]
