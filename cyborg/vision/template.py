"""What a target looks like: its photos, and the nearest faces of earlier scenes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats

_REMEMBERED_SCENES = 200
_ROUNDS = 3
# Until the scenes have shown many faces, these imagined strangers steady the cohort.
_USUAL_STRANGER, _IMAGINED_STRANGERS = 0.6, 5


@dataclass(frozen=True)
class Tuning:
    """The constants of the score."""

    growth: float = 0.1
    """The share of earlier scenes that lend their nearest face to the template."""
    photo_weight: float = 1.5
    """How many such faces a target photo counts for."""
    doubt_penalty: float = 0.05
    """The distance added for each unit by which a face's detector score falls short."""


@dataclass(frozen=True)
class Faces:
    """A scene's faces: `embeddings` is (faces, 128), and `penalties` is (faces,)."""

    embeddings: Floats
    penalties: Floats

    def distances(self, centre: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self.embeddings - centre, axis=1) + self.penalties)


class Template:
    """Faces are admitted by rank and chosen afresh after each scene.

    A fixed distance would admit every stranger where faces are alike, as drawn ones are. By rank,
    a stranger who got in before the target first appeared is pushed out again.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._photos: list[Floats] = []
        self._nearest: deque[Faces] = deque(maxlen=_REMEMBERED_SCENES)
        self._cohort: deque[Faces] = deque(maxlen=_REMEMBERED_SCENES)
        self._strangers = np.empty(0)
        self.centre: Floats = np.empty(0)

    def add_photo(self, embedding: Floats) -> None:
        self._photos.append(embedding)
        self._refit()

    def remember(self, nearest: Faces, everyone: Faces) -> None:
        """Keep a scene: the faces that were looked at closely, and a glance at all of them."""
        self._nearest.append(nearest)
        self._cohort.append(everyone)
        self._refit()

    def scale(self, everyone: Faces) -> float:
        """Return the factor that puts the median face, here and earlier, at the usual distance."""
        imagined = np.full(_IMAGINED_STRANGERS, _USUAL_STRANGER)
        cohort = np.concatenate([imagined, self._strangers, everyone.distances(self.centre)])
        return _USUAL_STRANGER / max(float(np.median(cohort)), _USUAL_STRANGER / 2)

    def _refit(self) -> None:
        self.centre = photos = np.mean(self._photos, axis=0)
        if not self._cohort:
            return
        anchor = self._tuning.photo_weight * len(self._photos)
        count = len(self._nearest)
        weights = np.clip(self._tuning.growth * count - np.arange(count), 0, 1)
        faces = _joined(self._nearest)
        scenes = np.repeat(np.arange(count), [len(each.penalties) for each in self._nearest])
        for _ in range(_ROUNDS):
            ranked = np.argsort(faces.distances(self.centre), kind="stable")
            # The target is in a scene once at most.
            firsts = ranked[np.sort(np.unique(scenes[ranked], return_index=True)[1])]
            lent = weights @ faces.embeddings[firsts]
            self.centre = (anchor * photos + lent) / (anchor + weights.sum())
        self._strangers = _joined(self._cohort).distances(self.centre)


def _joined(scenes: deque[Faces]) -> Faces:
    return Faces(
        np.concatenate([each.embeddings for each in scenes]),
        np.concatenate([each.penalties for each in scenes]),
    )
