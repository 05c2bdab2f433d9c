"""What a face-recognition engine does, and the engines by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cyborg.arrays import Pixels
from cyborg.errors import Fault, InputError
from cyborg.stimuli.images import read_rgb

# Each engine's threshold on photographs, until trials have given a better one.
OWN_THRESHOLDS = {"paper": 0.526, "default": 0.37}
ENGINES = tuple(OWN_THRESHOLDS)


@dataclass(frozen=True)
class Face:
    """A face's left, top, right and bottom in its scene, and its distance to the target."""

    box_px: tuple[float, float, float, float]
    distance: float


@dataclass(frozen=True)
class Match:
    """The faces found in a scene, and the target's distance to the nearest (None without one)."""

    distance: float | None
    faces: int
    nearest_first: tuple[Face, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, faces: Iterable[Face]) -> "Match":
        ranked = tuple(sorted(faces, key=lambda face: face.distance))
        return cls(ranked[0].distance if ranked else None, len(ranked), ranked)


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
        """Add the one face in `pixels` (rows, columns, 3) to a target, or raise TargetFaceError."""

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        """Compare each face in `pixels` (rows, columns, 3) with the target of that key.

        The result depends on the scenes remembered before. Without `remember`, nothing changes.
        """


def create_engine(name: str, weights: Path | None = None) -> Engine:
    """Return an engine, warmed and on one thread. `weights` is a folder with dlib's two models."""
    if name not in ENGINES:
        from cyborg.vision.plugin import CheckedEngine

        return CheckedEngine(name, weights)
    from cyborg.vision.weights import weights_folder

    if name == "paper":
        from cyborg.vision.paper import PaperEngine

        return PaperEngine(weights_folder(weights))
    from cyborg.vision.default import DefaultEngine
    from cyborg.vision.sight import Sight

    return DefaultEngine(Sight(weights_folder(weights)))


def own_threshold(name: str) -> float:
    from cyborg.vision.plugin import vision_plugin

    return OWN_THRESHOLDS.get(name) or vision_plugin(name).threshold


def target_photos(photo: Path) -> list[Path]:
    """Return a target's photo, then the further ones beside it: `ann+side.png` for `ann.jpg`."""
    beside = photo.parent.iterdir() if photo.is_file() else ()
    further = [path for path in beside if path.name.startswith(f"{photo.stem}+") and path.is_file()]
    # By name as text, because paths sort differently on Windows.
    return [photo, *sorted(further, key=lambda path: path.name)]


def learn_targets(engine: Engine, targets: Mapping[str, Path]) -> None:
    """Teach the engine each target's photos under its key, or name every one that will not do."""
    faults: list[Fault] = []
    for key, photo in targets.items():
        for path in target_photos(photo):
            try:
                engine.learn_target(key, read_rgb(path))
            except TargetFaceError as error:
                faults.append(Fault(str(error), path))
            except InputError as error:
                faults += [Fault(fault.message, path) for fault in error.faults]
    if faults:
        raise InputError(*faults)
