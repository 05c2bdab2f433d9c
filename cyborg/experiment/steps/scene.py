"""A picture that stands for a set time."""

import logging

from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial
from cyborg.experiment.steps.timed import TimedTask
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.seat import Hidden, Shown

_log = logging.getLogger(__name__)


def report_onset(
    trial: SeatTrial, place: int, flips: list[float], last: bool = False
) -> list[Body]:
    """A trigger code goes out with `Shown`, so it waits for the main scene to have lit up."""
    if place != trial.line.main_scene:
        return []
    trial.onset, lit_after = flips[0], 1 + trial.queued
    due = len(flips) == lit_after or (last and len(flips) < lit_after)
    return [Shown(seat=trial.seat, trial=trial.start.trial, time=flips[0])] if due else []


class SceneTask(TimedTask):
    """Shows a step's pictures, and reports how long the main scene really stood."""

    name = "scene"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self.screen = Screen("scene", images=trial.pictures(place))
        self.over = trial.line.scenes[place].until is not None  # the answer then shows it
        self._before = trial.flips.copy()

    def flipped(self, time: float) -> list[Body]:
        return super().flipped(time) + report_onset(self.trial, self.place, self.exposure.flips)

    def ended(self, time: float) -> list[Body]:
        trial, exposure = self.trial, self.exposure
        exposure.flips.append(time)
        if fault := exposure.fault(self._before, trial.queued):
            self.late = True
            _log.warning("The scene of trial %d is flagged: %s", trial.start.trial, fault)
        if self.place != trial.line.main_scene:
            return []
        hidden = Hidden(
            seat=trial.seat,
            trial=trial.start.trial,
            time=time,
            scene_ms=exposure.stood_ms,
            frames=exposure.frames,
            late=self.late,
        )
        return [*report_onset(trial, self.place, exposure.flips, last=True), hidden]
