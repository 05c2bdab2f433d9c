"""The question, with the target or with a scene that stays, until a choice or the deadline."""

import math
from collections.abc import Iterator

from cyborg.experiment.bindings import Choose, Intent
from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.steps.scene import report_onset
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.seat import RESPONSES, Hidden


def _scene_that_stays(trial: SeatTrial, place: int) -> int | None:
    before = trial.line.scenes.get(place - 1)
    return place - 1 if before and before.until else None


def question_screen(trial: SeatTrial, place: int) -> Screen:
    """Return the screen of the answer at this place, with any advice that stays on it."""
    stage, scene, wording = trial.line.stage(place), _scene_that_stays(trial, place), trial.wording
    again = "joint_response" if trial.line.answer(stage).by == "one" else "second_response"
    # A self-paced scene stands alone, so a question about "this person" would point at nobody.
    target = trial.start.target if scene is None else ""
    return Screen(
        "target" if scene is None else "scene",
        wording.say("response" if stage == 1 else again, target=bool(target)),
        image=target or None,
        images=() if scene is None else trial.pictures(scene),
        tiles=trial.tiles.get(stage, ()),
        labels=(wording.say("legend_rating"), wording.say("legend_confidence")),
        wants_click=True,
    )


class AnswerTask(StepTask):
    """It does not flip while it waits, since a flip holds up the stamping of input."""

    name = "answer"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self._scene = _scene_that_stays(trial, place)
        self._flips: list[float] = []
        self.screen = question_screen(trial, place)

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        yield from map(trial.wording.page, ("waiting", "too_slow"))
        yield question_screen(trial, place)

    def flipped(self, time: float) -> list[Body]:
        trial, scene = self.trial, self._scene
        self._flips.append(time)
        out = [] if scene is None else report_onset(trial, scene, self._flips)
        self.flip_again = scene is not None and len(self._flips) <= trial.queued
        advice = trial.advice.get(self.stage)
        since = trial.line.deadline_from(self.stage, trial.onset, advice.at if advice else None)
        self.wake_at = since + trial.limit_s
        return out

    def tick(self, now: float) -> list[Body]:
        return self._answer(now, None)

    def take(self, intent: Intent) -> list[Body]:
        asked_at = self._flips[0] if self._flips else math.inf
        if isinstance(intent, Choose) and asked_at <= intent.time <= self.wake_at:
            return self._answer(intent.time, intent.present)
        return []

    def _answer(self, time: float, present: bool | None) -> list[Body]:
        trial, self.over = self.trial, True
        seat, number, out = trial.seat, trial.start.trial, list[Body]()
        if self._scene == trial.line.main_scene:
            if len(self._flips) <= trial.queued:
                out += report_onset(trial, self._scene, self._flips, last=True)
            stood_ms = (time - trial.onset) * 1e3
            out.append(
                Hidden(
                    seat=seat, trial=number, time=time, scene_ms=stood_ms, frames=None, late=False
                )
            )
        kind = RESPONSES[self.stage]
        since = trial.onset if self.stage == 1 else self._flips[0]
        rt_ms = None if present is None else (time - since) * 1e3
        trial.answers[self.stage] = click = kind(
            seat=seat, trial=number, time=time, present=present, rt_ms=rt_ms
        )
        return [*out, click]
