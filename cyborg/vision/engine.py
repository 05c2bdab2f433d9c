"""What a face-recognition engine does, and the engines by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cyborg.arrays import Pixels
from cyborg.errors import Fault, InputError, refusal
from cyborg.stimuli.images import read_rgb

ENGINES = ("paper",)


@dataclass(frozen=True)
class Match:
    """The faces found in a scene, and the target's distance to the nearest (None without one)."""

    distance: float | None
    faces: int


class TargetFaceError(ValueError):
    """A target photo shows no face, or several."""

    def __init__(self, faces: int) -> None:
        super().__init__(faces)
        self.faces = faces

    def __str__(self) -> str:
        if self.faces:
            return f"the target photo shows {self.faces} faces; crop it to the target alone"
        return "no face was found in the target photo; use a frontal one, 80 pixels wide or more"


class Engine(Protocol):
    def learn_target(self, key: str, pixels: Pixels) -> None:
        """Remember the one face in `pixels` (rows, columns, 3), or raise TargetFaceError."""

    def match(self, pixels: Pixels, target: str) -> Match:
        """Compare each face in `pixels` (rows, columns, 3) with the target of that key."""


def create_engine(name: str) -> Engine:
    if name not in ENGINES:
        raise refusal(f"there is no engine named {name!r}; choose {' or '.join(ENGINES)}")
    from cyborg.vision.paper import PaperEngine

    return PaperEngine()


def learn_targets(engine: Engine, targets: Mapping[str, Path]) -> None:
    """Teach the engine each photo under its key, or name every photo that will not do."""
    faults: list[Fault] = []
    for key, path in targets.items():
        try:
            engine.learn_target(key, read_rgb(path))
        except TargetFaceError as error:
            faults.append(Fault(str(error), path))
        except InputError as error:
            faults += error.faults
    if faults:
        raise InputError(*faults)
