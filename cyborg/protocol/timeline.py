"""A trial's steps with every default filled in, and when each is due."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from cyborg.protocol.steps.advice import AdviceStep
from cyborg.protocol.steps.answer import AnswerStep
from cyborg.protocol.steps.base import SCENE_COLUMN, TARGET_COLUMN, StepSettings, Usual
from cyborg.protocol.steps.scene import SceneStep
from cyborg.protocol.steps.timed import JitterableStep

Stage = Literal[1, 2]
"""Up to the first answer and its rating; and from there to the second's."""


@dataclass(frozen=True)
class Timeline:
    """The steps that a display runs, which feedback is not. A step goes by its place among them.

    Stage 2 always begins with advice, if need be of nothing and for no time: it is where the seats
    wait for each other and learn who is asked again.
    """

    steps: tuple[StepSettings, ...]

    @classmethod
    def of(cls, listed: Sequence[StepSettings], usual: Usual) -> Self:
        steps = [step for written in listed if (step := written.as_run(usual))]
        line = cls(tuple(steps))
        if line.stages == 2 and not isinstance(steps[line.second_begins], AdviceStep):
            steps.insert(line.second_begins, AdviceStep(sources=(), ms=0))
        return cls(tuple(steps))

    def draw(self, seed: str) -> dict[int, float]:
        """Return a duration for each step that has a range of them."""
        rng = random.Random(seed)
        spans = {
            place: s.ms
            for place, s in enumerate(self.steps)
            if isinstance(s, JitterableStep) and s.ms
        }
        return {place: round(rng.uniform(*ms)) for place, ms in spans.items() if len(ms) == 2}

    def listed(self, number_in: Callable[[str], float]) -> dict[int, float]:
        """Return the durations that one row of the manifest gives, from its number in a column."""
        columns = {place: step.duration_column for place, step in enumerate(self.steps)}
        return {place: number_in(column) for place, column in columns.items() if column}

    def drawn(self, durations_ms: Mapping[int, float]) -> Self:
        """Return it with one trial's durations."""
        steps = list(self.steps)
        for place, ms in durations_ms.items():
            steps[place] = steps[place].lasting(ms).model_copy(update={"ms_column": None})
        return type(self)(tuple(steps))

    def shows_target(self, stage: int) -> bool:
        """Whether the target stands above this stage's question, where no scene does."""
        wanted = self.answer(stage).show_target
        return TARGET_COLUMN not in self.image_columns if wanted is None else wanted

    def places(self, kind: str) -> list[int]:
        return [place for place, step in enumerate(self.steps) if step.kind == kind]

    @property
    def stages(self) -> int:
        return len(self.places("answer"))

    @property
    def second_begins(self) -> int:
        """The place after the first answer and its rating."""
        answer = self.places("answer")[0]
        return answer + 1 + (answer + 1 in self.places("rating"))

    def stage(self, place: int) -> Stage:
        return 2 if (self.stages == 2 or self.rates_again) and place >= self.second_begins else 1

    @property
    def rates_again(self) -> bool:
        """Whether advice follows the only answer. The rating after it changes no decision."""
        return any(place > self.places("answer")[-1] for place in self.places("advice"))

    @property
    def moves_staircase(self) -> bool:
        return any(scene.level for scene in self.scenes.values())

    def rates(self, stage: int = 1) -> bool:
        """Whether a rating is asked for, by a step of its own or with the answer."""
        with_answer = stage <= self.stages and self.answer(stage).with_rating
        return with_answer or self.rating_ms(stage) > 0

    def shortest(self) -> Self:
        """Return it with each range of durations at its lower end."""
        steps = enumerate(self.steps)
        return self.drawn({n: s.ms[0] for n, s in steps if isinstance(s, JitterableStep) and s.ms})

    @property
    def scenes(self) -> dict[int, SceneStep]:
        return {place: step for place, step in enumerate(self.steps) if isinstance(step, SceneStep)}

    @property
    def main_scene(self) -> int:
        """Its onset is the trial's: response times, epochs and trigger codes go by it."""
        early = [place for place in self.scenes if place < self.places("answer")[0]]
        return next((n for n in early if SCENE_COLUMN in self.scenes[n].image), early[0])

    @property
    def image_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for step in self.steps for name in step.picture_columns))

    @property
    def text_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for step in self.steps for name in step.text_columns))

    def place_of(self, kind: str, stage: int) -> int | None:
        return next((place for place in self.places(kind) if self.stage(place) == stage), None)

    def advice(self, stage: int) -> AdviceStep | None:
        return next(
            (
                s
                for n, s in enumerate(self.steps)
                if isinstance(s, AdviceStep) and self.stage(n) == stage
            ),
            None,
        )

    def answer(self, stage: int) -> AnswerStep:
        return [step for step in self.steps if isinstance(step, AnswerStep)][stage - 1]

    def rating_ms(self, stage: int = 1) -> float:
        """0 where no step of its own asks for one."""
        place = self.place_of("rating", stage)
        return 0.0 if place is None else self.steps[place].planned_ms

    def seconds(self, begin: int, end: int | None = None) -> float:
        """Return the planned time from one step's onset to another's, without any waiting."""
        return sum(step.planned_ms for step in self.steps[begin:end]) / 1e3

    def onset(self, start_at: float, advice_at: float | None) -> float:
        """Return when the main scene is due: inf as long as advice that precedes it is awaited."""
        advice = self.place_of("advice", 1)
        if advice is None or advice > self.main_scene:
            return start_at + self.seconds(0, self.main_scene)
        return self._after(advice, advice_at, self.main_scene)

    def deadline_from(self, stage: int, onset: float, advice_at: float | None) -> float:
        """Return the moment from which an answer's deadline counts.

        That is the main scene's onset. With advice in between it is when the question is due, since
        nobody knows beforehand how long advice is waited for.
        """
        advice = self.place_of("advice", stage)
        if advice is None or advice < self.main_scene:
            return onset
        return self._after(advice, advice_at, self.places("answer")[stage - 1])

    def _after(self, advice: int, advice_at: float | None, place: int) -> float:
        return float("inf") if advice_at is None else advice_at + self.seconds(advice, place)
