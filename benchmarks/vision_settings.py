"""The live machine that the benchmarks stand in for, and the library that they compare it with."""

from dataclasses import dataclass

from cyborg.vision.calibration import Criterion

PEER = "face_recognition"


@dataclass(frozen=True)
class Settings:
    """A live machine whose protocol names only the engine."""

    engine: str
    first_threshold: float | None = None
    criterion: Criterion = "accuracy"
    fewest_of_each: int = 4
