"""The steps that tell what others said, or what was right."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Literal

from pydantic import Field

from cyborg.protocol.section import (
    Duration,
    some_of,
)
from cyborg.protocol.steps.base import StepSettings, Usual
from cyborg.util.words import duration, listed

_Source = Literal["teammates", "machine", "group"]
_Confidence = Literal["rating", "decoded"]
_OPINIONS = {
    "teammates": "their teammates' answers",
    "machine": "the machine's answer",
    "group": "the group's decision",
}
_DETAILS = {"rating": "ratings", "decoded": "decoded confidences"}


class AdviceStep(StepSettings):
    """Others' opinions. They show once all are in, and stay while a second answer is awaited."""

    kind = "advice"
    events = {
        "waiting": "The participant began to wait for the others.",
        "advice": "Others' opinions appeared. They stay during the question that follows.",
        "no_advice": "A step of advice began that showed no opinion.",
    }
    sources: Annotated[tuple[_Source, ...], some_of(_Source)] = Field(
        ("teammates",),
        alias="from",
        description="Whose. Before the first answer only machine is possible; none is a control.",
    )
    confidences: Annotated[tuple[_Confidence, ...], some_of(_Confidence)] = Field(
        (),
        alias="with",
        description="Also each person's rating, or decoded confidence. With either, a machine and "
        "the group show their own.",
    )
    ms: Duration = Field(2000, description="How long it shows before the next step.")

    @classmethod
    def event(cls, stage: int, advised: bool) -> str:
        return "advice" if advised else "no_advice"

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        if "answer" not in after and not ("rating" in after[:1] and before.count("answer") == 1):
            return (
                "no answer follows this advice; add one or a rating, or show the opinions with "
                "feedback.show"
            )
        if "advice" in takewhile("answer".__ne__, after):
            return "an answer has one advice before it; list all sources in one, under from"
        if "answer" not in before:
            if set(self.sources) - {"machine"}:
                return "nobody has answered yet; write from: machine, or move it after an answer"
            return None
        if before[-1] not in ("answer", "rating"):
            return (
                "advice between two answers comes straight after the first, or its rating; move it"
            )
        if "rating" in self.confidences and "teammates" in self.sources and "rating" not in before:
            return (
                "there is no rating to show; put the step rating before it, or take that from with"
            )
        return None

    def in_plan(self) -> str:
        if not (self.sources or self.ms):
            return ""
        details = f" with {listed(self.confidences)}" if self.confidences else ""
        return f"advice from {' and '.join(self.sources) or 'nobody'}{details} {self.ms:g} ms"

    def in_methods(self) -> str:
        if not self.sources:
            return f"a screen with nobody else's answer for {duration(self.ms)}" if self.ms else ""
        shown = " and ".join(map(self._opinion, self.sources))
        return f"{shown} for {duration(self.ms)}"

    def _opinion(self, source: _Source) -> str:
        if not self.confidences:
            return _OPINIONS[source]
        if source != "teammates":
            return f"{_OPINIONS[source]} with its confidence"
        details = (words for name, words in _DETAILS.items() if name in self.confidences)
        return f"{_OPINIONS[source]} with their {listed(details)}"


class FeedbackStep(StepSettings):
    """What feedback.show names, once the trial has closed."""

    kind = "feedback"
    events = {"feedback": "Feedback on the trial appeared."}

    def as_run(self, usual: Usual) -> None:
        """The conductor shows it as a page."""

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        return "feedback needs a closed trial; make it the last step" if after else None
