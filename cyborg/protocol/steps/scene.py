"""The step that shows a trial's pictures."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cyborg.protocol.section import (
    AnyCase,
    Duration,
    Names,
    SettingError,
)
from cyborg.protocol.steps.base import SCENE_COLUMN, StepSettings, Usual
from cyborg.util.words import duration, quoted

_PICTURES = {"image": "the scene", "target": "the target's picture", "mask": "a mask"}


class SceneStep(StepSettings):
    """A picture, or two side by side."""

    kind = "scene"
    events = {"further_scene": "Another picture than the main scene lit up, such as a mask."}
    image: Names = Field(
        (SCENE_COLUMN,),
        min_length=1,
        max_length=2,
        description="The manifest's column that names it, such as target or mask; or two columns.",
    )
    ms: Duration | None = Field(None, gt=0, description="How long. Empty: trial.scene_ms.")
    until: Annotated[Literal["answer"], AnyCase] | None = Field(
        None, description="answer leaves it on, with the question, until the answer that follows."
    )

    @classmethod
    def event(cls, stage: int, advised: bool) -> str:
        return "further_scene"

    @property
    def picture_columns(self) -> tuple[str, ...]:
        return self.image

    def as_run(self, usual: Usual) -> Self:
        return self if self.ms or self.until else self.model_copy(update={"ms": usual.scene_ms})

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        if self.until and "answer" not in after[:1]:
            return "this scene stays until an answer; put answer straight after it"
        return None

    def in_plan(self) -> str:
        name = (
            "scene" if self.image == (SCENE_COLUMN,) else f"scene ({' beside '.join(self.image)})"
        )
        return f"{name} until the response" if self.until else f"{name} {self.planned_ms:g} ms"

    def in_methods(self) -> str:
        names = (_PICTURES.get(name, f"the trial's picture {quoted(name)}") for name in self.image)
        lasts = f"for {duration(self.ms)}" if self.ms else "with the question, until the answer"
        return f"{' beside '.join(names)} {lasts}"

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        if self.until and self.ms:
            raise SettingError("ms and until exclude each other; remove one", "ms")
        return self
