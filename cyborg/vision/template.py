"""What a target looks like: its photos, and the nearest faces of earlier scenes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Floats

_REMEMBERED_SCENES = 200
_ROUNDS = 3
# Until the scenes have shown many faces, these imagined strangers steady the cohort.
_USUAL_STRANGER, _IMAGINED_STRANGERS = 0.6, 5
# Where most faces are the target's, the cohort's median is no stranger and must not be trusted.
_NEAREST_COHORT = 0.45


@dataclass(frozen=True)
class Growth:
    """How earlier scenes change a template."""

    share: float = 0.1
    """The share of earlier scenes that lend their nearest face. 0 keeps the photos alone."""
    photo_weight: float = 1.5
    """How many such faces a target photo counts for."""


class Template:
    """Faces are admitted by rank and chosen afresh after each scene. Embeddings are (faces, 128).

    A fixed distance would admit every stranger where faces are alike, as drawn ones are. By rank,
    a stranger who got in before the target first appeared is pushed out again.
    """

    def __init__(self, growth: Growth) -> None:
        self._growth = growth
        self._photos: list[Floats] = []
        self._nearest: deque[Floats] = deque(maxlen=_REMEMBERED_SCENES)
        self._cohort: deque[Floats] = deque(maxlen=_REMEMBERED_SCENES)
        self._centre: Floats = np.empty(0)

    def add_photo(self, embedding: Floats) -> None:
        self._photos.append(embedding)
        self._refit()

    def remember(self, nearest: Floats, everyone: Floats) -> None:
        """Keep a scene: the faces that were looked at closely, and a glance at all of them."""
        self._nearest.append(nearest)
        self._cohort.append(everyone)
        self._refit()

    def distances(self, embeddings: Floats) -> Floats:
        return np.asarray(np.linalg.norm(embeddings - self._centre, axis=1))

    def scale(self, everyone: Floats) -> float:
        """Return the factor that puts the median face, here and earlier, at the usual distance."""
        cohort = self.distances(np.concatenate([*self._cohort, everyone]))
        median = np.median(np.append(cohort, [_USUAL_STRANGER] * _IMAGINED_STRANGERS))
        return _USUAL_STRANGER / max(float(median), _NEAREST_COHORT)

    def _refit(self) -> None:
        self._centre = photos = np.mean(self._photos, axis=0)
        if not (count := len(self._nearest)):
            return
        anchor = self._growth.photo_weight * len(self._photos)
        weights = np.clip(self._growth.share * count - np.arange(count), 0, 1)
        faces = np.concatenate(self._nearest)
        scenes = np.repeat(np.arange(count), [len(each) for each in self._nearest])
        for _ in range(_ROUNDS):
            ranked = np.argsort(self.distances(faces), kind="stable")
            # The target is in a scene once at most.
            firsts = ranked[np.sort(np.unique(scenes[ranked], return_index=True)[1])]
            self._centre = (anchor * photos + weights @ faces[firsts]) / (anchor + weights.sum())
