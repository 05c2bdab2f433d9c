"""The engine for photographs: it compares faces by their SFace embeddings (Zhong et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cyborg.arrays import Floats, Pixels, Samples
from cyborg.vision.engine import Face, Match, TargetFaceError
from cyborg.vision.sface import alignment
from cyborg.vision.sface.files import SFACE, YUNET, checked_folder
from cyborg.vision.sface.graphs import load_network
from cyborg.vision.sface.yunet import YuNet
from cyborg.vision.template import CosineTemplate, Growth, unit

CONTRAST = 45
_LOWEST_SCORE = 0.5
# A narrower face is nobody that SFace could recognise, so it is not worth embedding.
_NARROWEST_PX = 12
# A lenient search would see a second face in many a good photo.
_PHOTO_SCORE = 0.7
_DIMENSIONS = 128
# Larger batches are no faster, and each face holds 10 MB while it is embedded.
_BATCH = 4
_WARM_UP_SHAPE = (600, 800)

GROWTH = Growth()


@dataclass(frozen=True)
class SeenFaces:
    """The faces that were found in one picture."""

    boxes_px: Floats
    """(faces, [left, top, right, bottom])"""
    embeddings: Floats
    """(faces, 128), each of length 1."""


class SFacePipeline:
    """Keeps nothing of what it sees. Images are (rows, columns, 3), and are made grey."""

    def __init__(self, weights: Path | None = None, contrast: float = CONTRAST) -> None:
        cv2.setNumThreads(0)
        folder, self._contrast = checked_folder(weights), contrast
        self._yunet, self._sface = YuNet(folder / YUNET.name), load_network(folder / SFACE.name)
        self._yunet.find(np.zeros(_WARM_UP_SHAPE, np.uint8), _LOWEST_SCORE)
        self._embed([np.zeros((alignment.CHIP_PX,) * 2, np.float32)] * _BATCH)

    def faces(self, pixels: Pixels) -> SeenFaces:
        grey = _grey(pixels)
        found = self._yunet.find(grey, _LOWEST_SCORE)
        found = found[found.boxes_px[:, 2] - found.boxes_px[:, 0] >= _NARROWEST_PX]
        chips = [self._chip(grey, landmarks_px) for landmarks_px in found.landmarks_px]
        return SeenFaces(found.boxes_px, self._embed(chips))

    def portrait(self, pixels: Pixels) -> Floats:
        """Return the one face of a target photo, (128,), or raise TargetFaceError."""
        grey = _grey(pixels)
        found = self._yunet.find(grey, _PHOTO_SCORE)
        if len(found.scores) != 1:
            raise TargetFaceError(len(found.scores))
        chip = self._chip(grey, found.landmarks_px[0])
        return unit(self._embed([chip, chip[:, ::-1]]).sum(axis=0))

    def _chip(self, grey: Pixels, landmarks_px: Floats) -> Samples:
        landmarks_px = alignment.refined(grey, landmarks_px, self._yunet)
        return alignment.chip(grey, landmarks_px, self._contrast)

    def _embed(self, chips: Sequence[Samples]) -> Floats:
        embeddings = np.empty((len(chips), _DIMENSIONS))
        for start in range(0, len(chips), _BATCH):
            batch = np.stack(chips[start : start + _BATCH])[:, None].repeat(3, axis=1)
            embeddings[start : start + _BATCH] = self._sface(batch)
        return unit(embeddings)


def _grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY))


class SFaceEngine:
    """Scores a scene by its nearest face's cosine distance to the template."""

    def __init__(self, pipeline: SFacePipeline, growth: Growth = GROWTH) -> None:
        self._pipeline, self._growth = pipeline, growth
        self.templates: dict[str, CosineTemplate] = {}

    def learn_target(self, key: str, pixels: Pixels) -> None:
        embedding = self._pipeline.portrait(pixels)
        self.templates.setdefault(key, CosineTemplate(self._growth)).add_photo(embedding)

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        template, seen = self.templates[target], self._pipeline.faces(pixels)
        distances = template.distances(seen.embeddings)
        if remember and distances.size:
            template.remember(seen.embeddings[[np.argmin(distances)]], seen.embeddings)
        return Match.of(map(Face, map(tuple, seen.boxes_px.tolist()), distances.tolist()))
