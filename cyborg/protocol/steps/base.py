"""What every kind of step says of itself."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import ConfigDict, Field, model_validator

from cyborg.protocol.section import (
    Settings,
)
from cyborg.util.words import duration, quoted

SCENE_COLUMN, TARGET_COLUMN = "image", "target"


class Usual(NamedTuple):
    """The protocol's durations, for steps that state none."""

    fixation_ms: float
    scene_ms: float
    rating_ms: float
    target_returns: bool = False
    """Whether a question shows the target even after a scene has, as up to format 2."""


class StepSettings(Settings):
    """One step as a protocol lists it. Its task in `experiment/steps/` runs it at a seat."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: ClassVar[str]
    """Its name in a protocol and in the record."""
    events: ClassVar[Mapping[str, str]] = {}
    """What it can be in the API's annotations and in BIDS, each with its description."""

    @classmethod
    def event(cls, stage: int, advised: bool) -> str:
        """Return which event it is in this stage. `advised` says whether that had any opinion."""
        return cls.kind

    @property
    def does(self) -> tuple[str, ...]:
        """The kinds of step whose work it does."""
        return (self.kind,)

    @property
    def planned_ms(self) -> float:
        """How long it takes, as far as that is known beforehand."""
        return getattr(self, "ms", None) or 0.0

    @property
    def picture_columns(self) -> tuple[str, ...]:
        """The manifest's columns whose pictures it shows."""
        return ()

    @property
    def text_columns(self) -> tuple[str, ...]:
        """The manifest's columns whose cells it shows."""
        return ()

    @property
    def texts(self) -> tuple[str, ...]:
        """The fixed words that it shows, for which the seat needs a font."""
        return ()

    @property
    def duration_column(self) -> str | None:
        """The manifest's column that says how long it lasts."""
        return None

    def lasting(self, ms: float) -> Self:
        """Return it with the duration that one trial has."""
        return self.model_copy(update={"ms": ms})

    def as_run(self, usual: Usual) -> Self | None:
        """Return it with its defaults filled in, or None if a seat's trial goes without it."""
        return self

    def misplaced(self, before: Sequence[str], after: Sequence[str]) -> str | None:
        """Return why it cannot stand between steps of these kinds, with the remedy."""
        return None

    def in_plan(self) -> str:
        """Return the few words by which `check` lists it; none if nobody would notice it."""
        return f"{self.kind} {self.planned_ms:g} ms"

    def in_methods(self) -> str:
        """Return the words that follow "A trial showed" in the methods; none if they leave it out.

        An answer and its rating have sentences of their own there.
        """
        return ""


class TimedStep(StepSettings):
    """A step that lasts a set time, which may differ from scene to scene."""

    ms_column: str | None = Field(
        None,
        min_length=1,
        description="The manifest's column with each trial's duration. `ms: NAME` says the same.",
    )

    @property
    def duration_column(self) -> str | None:
        return self.ms_column

    @property
    def briefly_lasts(self) -> str:
        return f"ms from {self.ms_column}" if self.ms_column else f"{self.planned_ms:g} ms"

    @property
    def lasts(self) -> str:
        """As the methods word it."""
        if self.ms_column:
            return f"for the trial's own time ({quoted(self.ms_column)})"
        return f"for {duration(self.planned_ms)}"

    def in_plan(self) -> str:
        return f"{self.kind} {self.briefly_lasts}"

    @model_validator(mode="before")
    @classmethod
    def _a_word_names_a_column(cls, value: Any) -> Any:
        ms = value.get("ms") if isinstance(value, dict) else None
        if isinstance(ms, str) and ms[:1].isalpha():
            return {name: given for name, given in value.items() if name != "ms"} | {
                "ms_column": ms
            }
        return value

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler(core_schema)
        ms = handler.resolve_ref_schema(schema)["properties"]["ms"]
        bounds = {key: ms.pop(key) for key in list(ms) if key not in ("default", "description")}
        ms["anyOf"] = [*bounds.get("anyOf", [bounds]), {"type": "string", "pattern": r"^\D"}]
        return schema
