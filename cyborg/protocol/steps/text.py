"""The step that shows words."""

from typing import Self

from pydantic import Field, model_validator

from cyborg.protocol.section import Duration, SettingError
from cyborg.protocol.steps.base import TimedStep
from cyborg.util.words import quoted


class TextStep(TimedStep):
    """Words, such as a cue: the same in every trial, or from the manifest."""

    kind = "text"
    events = {"text": "Words appeared, such as a cue."}
    say: str | None = Field(None, min_length=1, max_length=2000, description="The words.")
    column: str | None = Field(
        None,
        min_length=1,
        description="Or the manifest's column that holds them. An empty cell shows nothing.",
    )
    ms: Duration = Field(1000, gt=0, description="How long.")

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.column,) if self.column else ()

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.say,) if self.say else ()

    def in_methods(self) -> str:
        if self.column:
            return f"the trial's text {quoted(self.column)} {self.lasts}"
        return f"the words {quoted(self.say or '')} {self.lasts}"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.say is None) == (self.column is None):
            raise SettingError("give either say or column, as in `text: {say: Get ready}`")
        return self
