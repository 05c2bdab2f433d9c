"""What a face-recognition engine does."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from cyborg.arrays import Pixels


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
    """Learns targets' faces, and finds the nearest face in a scene."""

    def learn_target(self, key: str, pixels: Pixels) -> None:
        """Add the one face in `pixels` (rows, columns, 3) to a target, or raise TargetFaceError."""

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        """Compare each face in `pixels` (rows, columns, 3) with the target of that key.

        The result depends on the scenes remembered before. Without `remember`, nothing changes.
        """
