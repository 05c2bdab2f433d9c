"""The steps in which a person answers, and rates that answer."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field

from cyborg.protocol.section import (
    AnyCase,
    Duration,
)
from cyborg.protocol.steps.base import StepSettings, Usual


class AnswerStep(StepSettings):
    """The question, until it is answered. A trial has one or two."""

    kind = "answer"
    events = {
        "question": "The question appeared. A self-paced scene holds its own.",
        "question_2": "The second question appeared.",
        "response_2": "The participant answered again.",
        "too_slow": "The participant was told that they had missed the deadline.",
    }
    only_if: Annotated[Literal["disagree"], AnyCase] | None = Field(
        None,
        description="disagree asks for a second answer only where the advice differs from the "
        "first.",
    )
    by: Annotated[Literal["everyone", "one"], AnyCase] = Field(
        "everyone", description="one has one member, in turn, give the second answer for the group."
    )
    show_target: bool | None = Field(
        None,
        description="Whether the target's picture stands above the question. Empty: yes, unless a "
        "scene step shows it.",
    )

    with_rating: bool = Field(
        False,
        description="One click gives the answer and its rating, on rating.scale to either side.",
    )

    @property
    def does(self) -> tuple[str, ...]:
        return ("answer", "rating") if self.with_rating else ("answer",)

    def as_run(self, usual: Usual) -> Self:
        returns = usual.target_returns and self.show_target is None
        return self.model_copy(update={"show_target": True}) if returns else self

    @classmethod
    def event(cls, stage: int, advised: bool) -> str:
        return "question" if stage == 1 else "question_2"

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        if before.count("answer") > 1:
            return "a trial has at most two answers; remove this one"
        if "scene" not in before:
            return "nothing has been shown yet; put a scene before this answer"
        if "answer" not in before and (self.only_if or self.by == "one"):
            return "everyone gives the first answer; move only_if and by to a second"
        return None

    def in_plan(self) -> str:
        words = "response by one for all" if self.by == "one" else "response"
        words += " with its rating" if self.with_rating else ""
        return f"{words} on disagreement" if self.only_if else words


class RatingStep(StepSettings):
    """The scale on which people say how sure they are of the answer before it."""

    kind = "rating"
    events = {
        "rating": "The rating scale appeared.",
        "rating_2": "The rating scale appeared again, after advice or a second answer.",
    }
    ms: Duration | None = Field(None, description="How long at most. Empty: rating.window_ms.")

    @classmethod
    def event(cls, stage: int, advised: bool) -> str:
        return "rating" if stage == 1 else "rating_2"

    def as_run(self, usual: Usual) -> Self | None:
        ms = usual.rating_ms if self.ms is None else self.ms
        return self.model_copy(update={"ms": ms}) if ms else None

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        again = "advice" in before[-1:] and before.count("answer") == 1 and "answer" not in after
        if "answer" not in before[-1:] and not again:
            return "a rating is of an answer; put it straight after one, or last after advice"
        return None
