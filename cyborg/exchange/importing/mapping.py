"""The map: what a recording's markers mean, and whose EEG is where."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cyborg.exchange.patterns import CAPTURE
from cyborg.protocol.loading import validate
from cyborg.protocol.rig import MOST_SEATS, Unit
from cyborg.protocol.section import AnyCase, Names, OneOrMore, SettingError, Settings, none_in_words
from cyborg.protocol.yaml_tree import Tree, read_tree
from cyborg.storage.folder import DataKind

MOST_PATTERNS, LONGEST_PATTERN = 100, 300


def _readable(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in patterns:
        if len(pattern) > LONGEST_PATTERN:
            raise ValueError(f"a pattern has over {LONGEST_PATTERN} characters; shorten it with *")
        if pattern.count(CAPTURE) > 1:
            raise ValueError(f"{pattern!r} has {{}} twice; write * for the part that is not wanted")
        if any(pair in pattern for pair in ("{}*", "*{}")):
            raise ValueError(f"in {pattern!r}, put the text that parts {{}} from * between them")
    return patterns


def _filled_in(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if not patterns:
        raise ValueError("fill in at least one marker, such as [11, 12]")
    return patterns


Markers = Annotated[
    tuple[str, ...], Field(max_length=MOST_PATTERNS), OneOrMore, AfterValidator(_readable)
]
Needed = Annotated[Markers, AfterValidator(_filled_in)]
Bits = Annotated[int, Field(ge=1, le=0xFFFF)]
LagMs = Annotated[float, Field(ge=-100, le=500)]


class TrialMarkers(Settings):
    """Which of a recording's markers tell of the trials."""

    markers: str | None = None
    trigger_bits: Bits = 0xFFFF
    scene: Needed
    start: Markers = ()
    target_present: Markers = ()
    target_absent: Markers = ()
    scene_name: Markers = ()
    target_name: Markers = ()
    block: Markers = ()
    skip_first: int = Field(0, ge=0)
    skip_from: Markers = ()
    skip_until: Markers = ()
    table: str | None = None
    stimuli: str | None = None
    longest_response_ms: float = Field(10_000, ge=500, le=600_000)
    monitor_lag_ms: LagMs = 0

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.stimuli and not (self.scene_name or self.table):
            raise SettingError("say which scene is which, by scene_name or a table", "stimuli")
        if self.skip_from and not (self.skip_until or self.block):
            raise SettingError("say where that ends, by skip_until or block", "skip_from")
        return self


class EegSource(Settings):
    """What is left empty is found in the recording."""

    stream: str | None = None
    box: int | None = Field(None, ge=1, le=4)
    channels: dict[str, str] = Field({}, max_length=512)
    earlobes: Names | None = None
    eyes: Names | None = None
    reference: str | None = None
    unit: Annotated[Unit, AnyCase] | None = None
    lag_ms: LagMs = 0


def _none_or_found(value: object) -> object:
    return {} if value is None else none_in_words(value)


class MappedPerson(Settings):
    """Where one person's EEG and answers are in a recording."""

    eeg: Annotated[EegSource | None, BeforeValidator(_none_or_found)] = EegSource()
    markers: str | None = None
    trigger_bits: Bits | None = None
    response: Needed
    said_present: Markers = ()
    said_absent: Markers = ()
    right: Markers = ()
    wrong: Markers = ()
    rating: Markers = ()
    rating_lowest: float | None = None
    rating_highest: float | None = None

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.rating_lowest is not None and self.rating_lowest == self.rating_highest:
            raise SettingError("the scale's two ends must differ", "rating_highest")
        return self


class Map(Settings):
    """The user's file that says what a recording's streams and markers mean."""

    version: int = Field(1, ge=1, le=1)
    data: Annotated[DataKind, AnyCase] = "real"
    trials: TrialMarkers
    people: tuple[MappedPerson, ...] = Field(min_length=1, max_length=MOST_SEATS)


def load_map(file: Path) -> tuple[Map, Tree]:
    """One person may stand without the dash of a list."""
    tree = read_tree(file)
    if isinstance(tree.data, dict) and isinstance(tree.data.get("people"), dict):
        tree.data["people"] = [tree.data["people"]]
        own = [(place, line) for place, line in tree.lines.items() if place[0] == "people"]
        tree.lines.update({("people", 0, *place[1:]): line for place, line in own})
    return validate(Map, tree), tree
