"""One trial at one seat: its steps, one after the other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cyborg.experiment.bindings import Choose, Intent
from cyborg.experiment.screens import Renderer, Screen
from cyborg.experiment.steps import advice, answer, rating, scene, text, timed
from cyborg.experiment.steps.base import SeatTrial, StepTask
from cyborg.experiment.wording import Wording
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Page, Start
from cyborg.record.messages.seat import Stepped, StepTiming

TASKS: dict[str, tuple[type[StepTask], ...]] = {
    "fixation": (timed.FixationTask,),
    "blank": (timed.BlankTask,),
    "scene": (scene.SceneTask,),
    "text": (text.TextTask,),
    "answer": (answer.AnswerTask,),
    "rating": (rating.RatingTask,),
    "advice": (advice.WaitingTask, advice.AdviceTask),
}
"""What runs each kind of step at a seat."""


class TrialTask:
    """Takes one seat through one trial. It is driven like any of its steps."""

    def __init__(self, wording: Wording, seat: str, start: Start, renderer: Renderer) -> None:
        line = wording.protocol.timeline().drawn(start.drawn_ms)
        limit_s = wording.protocol.fusion.response_limit_s(wording.people)
        self._trial = trial = SeatTrial(
            wording, line, seat, start, limit_s, renderer.refresh_hz, renderer.queued
        )
        self._coming = (step for step in self._steps() if not step.over)
        self._current: StepTask = timed.GapTask(trial)
        self._leaving: StepTask | None = None
        self._onsets: list[tuple[StepTask, float]] = []
        self._pictures = tuple(dict.fromkeys(p for n in line.scenes for p in trial.pictures(n)))
        self._is_new, self._last_screen = False, Screen()
        self.step, self.target, self.over = start.step, start.target, False

    @property
    def last_answer(self) -> bool | None:
        given = [each.present for each in self._trial.answers.values() if each.present is not None]
        return given[-1] if given else None

    @property
    def screen(self) -> Screen:
        if self.over:
            return self._last_screen
        step, trial = self._current, self._trial
        # The pictures are uploaded under the first screen of the trial, or else in the gap.
        uploads = step.place == 0 and isinstance(step, timed.GapTask) == (0 in trial.line.scenes)
        uploads &= not isinstance(step, advice.WaitingTask)
        screen = replace(step.screen, upcoming=self._pictures) if uploads else step.screen
        if isinstance(step, timed.GapTask):
            return screen
        return replace(screen, trial=trial.start.trial, stage=step.stage, place=step.place)

    @property
    def flip_again(self) -> bool:
        return self._is_new or self._current.flip_again

    @property
    def wake_at(self) -> float:
        return math.inf if self._is_new else self._current.wake_at

    def advise(self, given: Advice) -> None:
        if given.trial == self._trial.start.trial:
            self._trial.advice.setdefault(given.stage, given)

    def tick(self, now: float) -> list[Body]:
        if self.over or now < self.wake_at:
            return []
        return self._current.tick(now) + self._move_on(now)

    def take(self, intents: Sequence[Intent]) -> list[Body]:
        """They are the meanings of one press, which only one step may act on."""
        if self.over or not intents:
            return []
        if self._is_too_early(intents):
            self._trial.early.add(self._current.stage)
        out = [said for each in intents for said in self._current.take(each)]
        return out + self._move_on(intents[0].time)

    def flipped(self, time: float) -> list[Body]:
        out, step, trial = list[Body](), self._current, self._trial
        if self._is_new:
            out += self._leaving.ended(time) if self._leaving else []
            self._onsets.append((step, time))
            if self.screen.upcoming or not isinstance(
                self._leaving, timed.TimedTask | timed.GapTask
            ):
                trial.flips.clear()
            self._is_new, self._leaving = False, None
        trial.flips.append(time)
        return out + step.flipped(time)

    def _is_too_early(self, intents: Sequence[Intent]) -> bool:
        """Whether this is an answer to the scene, given while it or a later step still runs."""
        step, trial = self._current, self._trial
        before = step.place < trial.line.places("answer")[0]
        return before and any(isinstance(i, Choose) and i.time >= trial.onset for i in intents)

    def _steps(self) -> Iterator[StepTask]:
        """Each is made only once the one before it is over."""
        trial, line = self._trial, self._trial.line
        for place, settings in enumerate(line.steps):
            stage = line.stage(place)
            if settings.kind != "advice" and not trial.is_asked(stage):
                if (given := trial.advice[stage]).asked and given.for_group:
                    waiting = trial.wording.say("joint_waiting")
                    question = answer.question_screen(trial, trial.line.places("answer")[1])
                    self._last_screen = replace(question, text=waiting, wants_click=False)
                elif given.asked:
                    self._last_screen = trial.wording.page("waiting")
                return
            yield from (make(trial, place) for make in TASKS[settings.kind])
            missed = settings.kind == "answer" and trial.answers[stage].present is None
            if missed and stage == line.stages and not line.rates_again:
                yield timed.TooSlowTask(trial, place)

    def _move_on(self, now: float) -> list[Body]:
        if not self._current.over:
            return []
        if not self._is_new:  # or else nobody has seen it
            self._leaving = self._current
        if following := next(self._coming, None):
            self._current, self._is_new = following, True
            return []
        self.over = True
        return [self._stepped(now)]

    def _stepped(self, end: float) -> Stepped:
        began, ends = self._onsets[0][1], [*(time for _, time in self._onsets[1:]), end]
        steps = (
            StepTiming(
                name=step.name,
                place=step.place,
                after_s=round(onset - began, 6),
                ms=round((until - onset) * 1e3, 3),
                late=step.late,
            )
            for (step, onset), until in zip(self._onsets, ends, strict=True)
        )
        trial = self._trial
        return Stepped(seat=trial.seat, trial=trial.start.trial, time=began, steps=tuple(steps))


def samples(wording: Wording, seat: str, page: Page) -> Iterator[Screen]:
    """Yield screens that hold every text of the trials in the block that `page` opens."""
    line, any_picture = wording.protocol.timeline(), page.scenes[0]
    start = Start(
        step=0,
        trial=0,
        block="",
        scene=any_picture,
        target=page.target or ("" if page.targets == "none" else any_picture),
        images=dict.fromkeys(line.image_columns, any_picture),
        at=0,
    )
    for place, step in enumerate(line.steps):
        for cells in page.cells if step.text_columns else ({},):
            worded = start.model_copy(update={"cells": cells})
            trial = SeatTrial(wording, line, seat, worded, 0, None, 0)
            yield from (
                screen for task in TASKS[step.kind] for screen in task.samples(trial, place)
            )
