"""The step that shows a trial's pictures."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field

from cyborg.protocol.section import (
    AnyCase,
    Duration,
    Names,
)
from cyborg.protocol.steps.base import SCENE_COLUMN, TimedStep, Usual
from cyborg.util.words import duration, quoted

_PICTURES = {"image": "the scene", "target": "the target's picture", "mask": "a mask"}


class SceneStep(TimedStep):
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
        None,
        description="answer shows it with the question until the answer that follows. With ms, it "
        "goes after that long, and the question stays.",
    )

    level: Annotated[Literal["staircase"], AnyCase] | None = Field(
        None,
        description="staircase lets the answers choose each trial's level, for a person alone.",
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

    @property
    def planned_ms(self) -> float:
        """A scene that stays is part of the answer's time."""
        return 0.0 if self.until else self.ms or 0.0

    def in_plan(self) -> str:
        name = (
            "scene" if self.image == (SCENE_COLUMN,) else f"scene ({' beside '.join(self.image)})"
        )
        name += " at the staircase's level" if self.level else ""
        if not self.until:
            return f"{name} {self.briefly_lasts}"
        limit = f"ms from {self.ms_column}" if self.ms_column else self.ms and f"{self.ms:g} ms"
        return f"{name} until the response" + (f" or {limit}" if limit else "")

    def in_methods(self) -> str:
        names = (_PICTURES.get(name, f"the trial's picture {quoted(name)}") for name in self.image)
        if not self.until:
            return f"{' beside '.join(names)} {self.lasts}"
        limit = self.lasts if self.ms_column else self.ms and f"for {duration(self.ms)}"
        at_most = f" but at most {limit}" if limit else ""
        return f"{' beside '.join(names)} with the question, until the answer{at_most}"
