"""The items of a questionnaire, and its score."""

from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Annotated, Self

from pydantic import Field, model_validator

from cyborg.protocol.section import CODE_PATTERN, SettingError, Settings

Label = Annotated[str, Field(min_length=1, max_length=200)]
_Bound = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


class Question(Settings):
    """One item of a form, with one of choice, scale and number. Any item may be skipped."""

    id: str = Field(pattern=CODE_PATTERN, description="What the tables call it.")
    text: str = Field(min_length=1, max_length=2000, description="The question.")
    choice: tuple[Label, ...] = Field(
        (), max_length=15, description="Answers, of which the chosen one's words are stored."
    )
    scale: tuple[Label, ...] = Field(
        (), max_length=15, description="Labels from low to high. Points count from 1, and score."
    )
    number: tuple[_Bound, _Bound] | None = Field(
        None, description="The lowest and the highest whole number, as [18, 99]."
    )
    reverse: bool = Field(False, description="In the form's score, this scale counts backwards.")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.choice or self.scale

    @property
    def values(self) -> range:
        """The numbers that can be answered, or those of the labels."""
        low, high = self.number or (1, len(self.labels))
        return range(low, high + 1)

    @model_validator(mode="after")
    def _has_answers(self) -> Self:
        if sum(map(bool, (self.choice, self.scale, self.number))) != 1:
            raise SettingError(
                f"{self.id} needs answers of one kind; give it `choice: [left, right]`, "
                "`scale: [Never, Often]` or `number: [18, 99]`"
            )
        kind = "choice" if self.choice else "scale" if self.scale else "number"
        if len(self.values) < 2 or len(set(self.choice)) < len(self.choice):
            raise SettingError("give at least two different answers, the lowest first", kind)
        if self.reverse and not self.scale:
            raise SettingError("only a scale can be reversed; remove this", "reverse")
        return self


Form = Annotated[tuple[Question, ...], Field(min_length=1, max_length=200)]


def score(form: Sequence[Question], values: Mapping[int, int | None]) -> float | None:
    """Return the mean of the scales that were answered. `values` are by the item's place."""
    points = [
        len(item.scale) + 1 - value if item.reverse else value
        for place, item in enumerate(form)
        if item.scale and (value := values.get(place)) is not None
    ]
    return float(mean(points)) if points else None
