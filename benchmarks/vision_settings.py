"""The live machine that the benchmarks stand in for."""

from dataclasses import dataclass

from cyborg.vision.threshold import Criterion


@dataclass(frozen=True)
class Settings:
    """A live machine whose protocol names only the engine."""

    engine: str
    first_threshold: float | None = None
    criterion: Criterion = "accuracy"
    fewest_of_each: int = 4
