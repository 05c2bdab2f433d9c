"""Steps that only pass time: the cross and the blank."""

from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from cyborg.protocol.section import (
    Duration,
    SettingError,
)
from cyborg.protocol.steps.base import TimedStep, Usual

Span = Annotated[
    tuple[Duration, ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=Duration | tuple[Duration, Duration],
    ),
]


class JitterableStep(TimedStep):
    """A step whose duration may be drawn anew for each trial."""

    short_name: ClassVar[str]
    full_name: ClassVar[str]
    ms: Span | None = None

    @property
    def planned_ms(self) -> float:
        return sum(self.ms) / len(self.ms) if self.ms else 0.0

    def lasting(self, ms: float) -> Self:
        return self.model_copy(update={"ms": (ms,)})

    def in_plan(self) -> str:
        if self.ms_column:
            return f"{self.short_name} {self.briefly_lasts}"
        return f"{self.short_name} {' to '.join(f'{ms:g}' for ms in self.ms or ())} ms"

    def in_methods(self) -> str:
        if self.ms and len(self.ms) == 2:
            return f"{self.full_name} for {self.ms[0]:,g} to {self.ms[1]:,g} ms (drawn uniformly)"
        return f"{self.full_name} {self.lasts}"

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.ms and self.ms[0] > self.ms[-1]:
            raise SettingError("give the shortest first, as [800, 1200]", "ms")
        return self


class FixationStep(JitterableStep):
    """A cross."""

    kind, short_name, full_name = "fixation", "cross", "a fixation cross"
    events = {"fixation": "The cross appeared."}
    ms: Span | None = Field(
        None,
        description="How long; or [shortest, longest], drawn for each trial from the seed. Empty: "
        "trial.fixation_ms.",
    )

    def as_run(self, usual: Usual) -> Self:
        return self.model_copy(update={"ms": self.ms or (usual.fixation_ms,)})


class BlankStep(JitterableStep):
    """An empty screen, such as a delay before the answer."""

    kind, short_name, full_name = "blank", "blank", "a blank screen"
    events = {"blank": "The screen went blank."}
    ms: Span | None = Field(
        None, description="How long; or [shortest, longest], drawn from the seed. It is required."
    )

    @model_validator(mode="after")
    def _has_a_duration(self) -> Self:
        if not (self.ms or self.ms_column):
            raise SettingError("it is missing; add it, as in `blank: {ms: 500}`", "ms")
        return self
