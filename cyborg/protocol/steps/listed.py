"""A trial's list of steps: which kinds there are, and in which orders they can be run."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from cyborg.protocol.section import NamedEntry
from cyborg.protocol.steps.advice import AdviceStep, FeedbackStep
from cyborg.protocol.steps.answer import AnswerStep, RatingStep
from cyborg.protocol.steps.base import StepSettings
from cyborg.protocol.steps.scene import SceneStep
from cyborg.protocol.steps.text import TextStep
from cyborg.protocol.steps.timed import BlankStep, FixationStep


class ListedStep(NamedEntry):
    """One step: its name alone, or its name with settings, as in `scene: {ms: 85}`."""

    fixation: FixationStep | None = None
    scene: SceneStep | None = None
    blank: BlankStep | None = None
    answer: AnswerStep | None = None
    rating: RatingStep | None = None
    advice: AdviceStep | None = None
    feedback: FeedbackStep | None = None
    text: TextStep | None = None

    @property
    def settings(self) -> StepSettings:
        own: StepSettings = next(each for _, each in self if each is not None)
        return own

    @classmethod
    def of_one_kind(cls, entry: dict[str, Any]) -> dict[str, Any]:
        if len(entry) != 1 or not entry.keys() <= cls.model_fields.keys():
            found = " with ".join(entry) or "an empty entry"
            raise ValueError(
                f"{found} is no step; give each its own dash, with its settings in braces, as in "
                f"`- scene: {{ms: 85}}`. The steps are {', '.join(cls.model_fields)}"
            )
        return {name: {} if own is None else own for name, own in entry.items()}


KINDS: dict[str, type[StepSettings]] = {
    name: get_args(field.annotation)[0] for name, field in ListedStep.model_fields.items()
}
PUBLISHED_STEPS = tuple(
    map(ListedStep.model_validate, ("fixation", "scene", "answer", "rating", "feedback"))
)


def order_faults(steps: Sequence[StepSettings]) -> Iterator[tuple[int | None, str]]:
    """Yield the place of each step that cannot stand where it does, with the remedy."""
    kinds = [step.kind for step in steps]
    if "answer" not in kinds:
        yield None, "a trial needs an answer; add the step answer after its scene"
    for place, step in enumerate(steps):
        before = [kind for earlier in steps[:place] for kind in earlier.does]
        if fault := step.misplaced(before, kinds[place + 1 :]):
            yield place, fault
