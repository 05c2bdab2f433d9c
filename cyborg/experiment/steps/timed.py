"""Screens that stand for a set time: the cross, a blank, and the word that one was too slow."""

import math

from cyborg.experiment.pacing import Exposure
from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.record.messages.bodies import Body

# A scene's flip must follow one that waited for a refresh. The first may be followed by an upload,
# and the second may find the driver's queue empty.
_LEAD_IN_FLIPS = 3


class TimedTask(StepTask):
    """Where frames are counted, it flips at every refresh. That keeps the driver in one state, and
    the refresh's phase known."""

    def __init__(self, trial: SeatTrial, place: int, duration_ms: float | None = None) -> None:
        super().__init__(trial, place)
        duration_ms = self.settings.planned_ms if duration_ms is None else duration_ms
        self.exposure = Exposure(duration_ms, trial.refresh_hz)

    def flipped(self, time: float) -> list[Body]:
        self.exposure.flips.append(time)
        self.flip_again, self.wake_at = False, self.exposure.next_flip_at()
        return []

    def tick(self, now: float) -> list[Body]:
        trial, self.wake_at = self.trial, math.inf
        leads_in = self.exposure.frames and self.place + 1 in trial.line.scenes
        steady = not leads_in or len(trial.flips) >= _LEAD_IN_FLIPS + trial.queued
        self.over = self.exposure.over and steady
        self.flip_again = not self.over
        return []


class FixationTask(TimedTask):
    """Shows the cross."""

    name, screen = "fixation", Screen("cross")


class BlankTask(TimedTask):
    """Shows nothing."""

    name = "blank"


class TooSlowTask(TimedTask):
    """Tells a person that they have missed the deadline."""

    name = "too_slow"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        protocol = trial.protocol
        super().__init__(trial, place, protocol.trial.too_slow_ms)
        self.screen = trial.wording.page("too_slow")
        self.over = not protocol.trial.too_slow_ms


class GapTask(StepTask):
    """The blank in which a trial's start reaches every seat."""

    def __init__(self, trial: SeatTrial) -> None:
        super().__init__(trial, 0)
        hertz = trial.refresh_hz
        self.flip_again = bool(hertz)
        # It ends just after a refresh, and the first step comes at the one nearest to its time.
        self.wake_at = trial.start.at - ((1.5 + trial.queued) / hertz if hertz else 0.0)

    def flipped(self, time: float) -> list[Body]:
        self.flip_again = bool(self.trial.refresh_hz)
        return []

    def tick(self, now: float) -> list[Body]:
        trial = self.trial
        leads_in = trial.refresh_hz and 0 in trial.line.scenes
        self.over = not leads_in or len(trial.flips) >= _LEAD_IN_FLIPS + trial.queued
        return []
