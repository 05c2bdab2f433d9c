"""The question, with the target or with a scene that stays, until a choice or the deadline."""

import math
from collections.abc import Iterator
from dataclasses import replace

from cyborg.experiment.bindings import Choose, Continue, Intent
from cyborg.experiment.pacing import Exposure
from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.steps.rating import Marker
from cyborg.experiment.steps.scene import report_onset
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.seat import RATINGS, RESPONSES, Hidden


def _scene_that_stays(trial: SeatTrial, place: int) -> int | None:
    before = trial.line.scenes.get(place - 1)
    return place - 1 if before and before.until else None


def question_screen(trial: SeatTrial, place: int, scene_gone: bool = False) -> Screen:
    """Return the screen of the answer at this place, with any advice that stays on it."""
    stage, wording = trial.line.stage(place), trial.wording
    scene = _scene_that_stays(trial, place)
    again = "joint_response" if trial.line.answer(stage).by == "one" else "second_response"
    # A self-paced scene stands alone, so a question about "this person" would point at nobody.
    target = trial.start.target if scene is None and trial.line.shows_target(stage) else ""
    lines = [wording.say("response" if stage == 1 else again, target=bool(target))]
    if stage in trial.early and (too_early := wording.say("too_early")):
        lines += ["", too_early]
    pictures = () if scene is None or scene_gone else trial.pictures(scene)
    scale = trial.protocol.rating.scale if trial.line.answer(stage).with_rating else ()
    return Screen(
        "scene" if pictures else "target",
        "\n".join(lines),
        image=target or None,
        images=pictures,
        tiles=trial.tiles.get(stage, ()),
        labels=(wording.say("legend_rating"), wording.say("legend_confidence")),
        options=(*reversed(scale), *scale),
        ways=tuple(map(wording.answer, (True, False))) if scale else (),
        hint=wording.say("scale_hint") if scale else "",
        wants_click=True,
    )


class AnswerTask(StepTask):
    """It does not flip while it waits, since a flip holds up the stamping of input.

    A scene that stays with the question, but only for a time, goes by one flip when that is up.
    """

    name = "answer"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        self._scene = _scene_that_stays(trial, place)
        self._flips: list[float] = []
        self._deadline = math.inf
        limit_ms = None if self._scene is None else trial.line.scenes[self._scene].ms
        self._exposure = Exposure(limit_ms, trial.refresh_hz) if limit_ms else None
        self.screen = question_screen(trial, place)
        self._marker = Marker(len(self.screen.options))

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        yield from map(trial.wording.page, ("waiting", "too_slow"))
        for state in (trial, replace(trial, early={1})):
            yield from (question_screen(state, place, gone) for gone in (False, True))

    def flipped(self, time: float) -> list[Body]:
        trial, scene, out = self.trial, self._scene, list[Body]()
        self._flips.append(time)
        if scene is not None and not self.screen.images:
            out += self._scene_ends(time, ran_out=True)
        elif scene is not None:
            out += report_onset(trial, scene, self._flips)
        self.flip_again = self._scene is not None and len(self._flips) <= trial.queued
        advice = trial.advice.get(self.stage)
        since = trial.line.deadline_from(self.stage, trial.onset, advice.at if advice else None)
        self.wake_at = self._deadline = since + trial.limit_s
        if self._scene is not None and self._exposure:
            goes_at = self._exposure.last_flip_at(self._flips[0], trial.queued)
            self.wake_at = min(self._deadline, goes_at)
        return out

    def tick(self, now: float) -> list[Body]:
        if now >= self._deadline:
            return self._answer(now, None)
        gone = question_screen(self.trial, self.place, scene_gone=True)
        self.screen = replace(gone, chosen=self._marker.place)
        self.wake_at = self._deadline
        return []

    def take(self, intent: Intent) -> list[Body]:
        asked_at = self._flips[0] if self._flips else math.inf
        if self.over or not asked_at <= intent.time <= self._deadline:
            return []
        if self.screen.options:
            return self._on_scale(intent)
        return self._answer(intent.time, intent.present) if isinstance(intent, Choose) else []

    def _on_scale(self, intent: Intent) -> list[Body]:
        """The first answer has the left half, and is surest at the far end."""
        picked, place = self._marker.take(intent), self._marker.place
        self.screen = replace(self.screen, chosen=place)
        if place is None or not (picked or isinstance(intent, Continue)):
            return []
        trial, points = self.trial, self.trial.protocol.rating.points
        rating = RATINGS[self.stage](
            seat=trial.seat,
            trial=trial.start.trial,
            percent=[*reversed(points), *points][place],
            moved=True,
            rt_ms=(intent.time - self._flips[0]) * 1e3,
        )
        return [*self._answer(intent.time, place < len(points)), rating]

    def _scene_ends(self, time: float, ran_out: bool = False) -> list[Body]:
        trial, scene, self._scene = self.trial, self._scene, None
        if scene != trial.line.main_scene:
            return []
        unlit = len(self._flips) - ran_out <= trial.queued
        out = report_onset(trial, scene, self._flips[:1], last=True) if unlit else []
        stood_ms, timed = (time - trial.onset) * 1e3, self._exposure if ran_out else None
        self.late = bool(timed and timed.is_off(stood_ms))
        hidden = Hidden(
            seat=trial.seat,
            trial=trial.start.trial,
            time=time,
            scene_ms=stood_ms,
            frames=timed.frames if timed else None,
            late=self.late,
        )
        return [*out, hidden]

    def _answer(self, time: float, present: bool | None) -> list[Body]:
        trial, self.over = self.trial, True
        out = self._scene_ends(time)
        since = trial.onset if self.stage == 1 else self._flips[0]
        trial.answers[self.stage] = click = RESPONSES[self.stage](
            seat=trial.seat,
            trial=trial.start.trial,
            time=time,
            present=present,
            rt_ms=None if present is None else (time - since) * 1e3,
            early=self.stage in trial.early,
        )
        return [*out, click]
