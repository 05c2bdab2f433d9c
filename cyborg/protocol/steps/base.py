"""What every kind of step says of itself."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from pydantic import ConfigDict

from cyborg.protocol.section import (
    Settings,
)

SCENE_COLUMN, TARGET_COLUMN = "image", "target"


class Usual(NamedTuple):
    """The protocol's durations, for steps that state none."""

    fixation_ms: float
    scene_ms: float
    rating_ms: float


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
