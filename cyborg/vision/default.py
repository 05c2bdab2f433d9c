"""Our engine: a lenient search, a second look at the best faces, and a template that grows."""

from pathlib import Path

import cv2
import dlib
import numpy as np

from cyborg.arrays import Floats, Pixels
from cyborg.vision.closeup import CloseUp
from cyborg.vision.detector import Candidate, Detector
from cyborg.vision.engine import Face, Match, TargetFaceError
from cyborg.vision.resnet import ResNet
from cyborg.vision.template import Faces, Template, Tuning
from cyborg.vision.weights import load_landmarks

# Below the first score a candidate pays a penalty; below the second its landmarks must agree.
_CLEAR_SCORE, _DOUBTFUL_SCORE = -0.3, -0.8
_MOST_DOUBTFUL = 8
_MOST_DISAGREEMENT = 0.08
_SECOND_LOOKS = 2
_LONGEST_PHOTO_PX = 800
_WARM_UP_SHAPE = (600, 800, 3)


class DefaultEngine:
    """Scores a scene by its nearest face's distance to the template, relative to the cohort's."""

    def __init__(self, weights: Path, tuning: Tuning | None = None) -> None:
        cv2.setNumThreads(0)
        self._tuning = tuning or Tuning()
        self._landmarks, self._resnet = load_landmarks(weights), ResNet(weights)
        self._detector = Detector()
        self._strict_detector = dlib.get_frontal_face_detector()
        self._templates: dict[str, Template] = {}
        self._detector.find(np.zeros(_WARM_UP_SHAPE, np.uint8))

    def learn_target(self, key: str, pixels: Pixels) -> None:
        pixels = np.ascontiguousarray(pixels)
        if (zoom := _LONGEST_PHOTO_PX / max(pixels.shape)) < 1:
            size = [max(1, round(side * zoom)) for side in pixels.shape[1::-1]]
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        # The lenient search would see a second face in many a good photo.
        boxes = self._strict_detector(pixels, 1)
        if len(boxes) != 1:
            raise TargetFaceError(len(boxes))
        centre = boxes[0].dcenter()
        face = CloseUp(pixels, Candidate(centre.x, centre.y, boxes[0].width(), 0), self._landmarks)
        embedding = self._look_again([face], self._resnet.embed([face.glance()]))[0]
        self._templates.setdefault(key, Template(self._tuning)).add_photo(embedding)

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        template = self._templates[target]
        faces = self._faces(np.ascontiguousarray(pixels))
        if not faces:
            return Match(None, 0)
        doubts = np.maximum(0, [_CLEAR_SCORE - face.candidate.score for face in faces])
        glances = self._resnet.embed([face.glance() for face in faces])
        everyone = Faces(glances, self._tuning.doubt_penalty * doubts)
        distances = everyone.distances(template.centre)
        best = np.argsort(distances, kind="stable")[:_SECOND_LOOKS]
        looks = self._look_again([faces[index] for index in best], glances[best])
        nearest = Faces(looks, everyone.penalties[best])
        distances[best] = nearest.distances(template.centre)
        distances *= template.scale(everyone)
        if remember:
            template.remember(nearest, everyone)
        return Match.of(map(_report, faces, distances.tolist()))

    def _faces(self, pixels: Pixels) -> list[CloseUp]:
        candidates = self._detector.find(pixels)
        likely = sum(candidate.score > _DOUBTFUL_SCORE for candidate in candidates)
        faces = [
            CloseUp(pixels, candidate, self._landmarks)
            for candidate in candidates[: likely + _MOST_DOUBTFUL]
        ]
        return faces[:likely] + [f for f in faces[likely:] if f.disagreement < _MOST_DISAGREEMENT]

    def _look_again(self, faces: list[CloseUp], glances: Floats) -> Floats:
        """Return each face's mean over its glance and its second looks; both are (faces, 128)."""
        looks = self._resnet.embed([chip for face in faces for chip in face.second_looks()])
        looks = looks.reshape(len(faces), -1, looks.shape[1])
        return np.asarray(np.concatenate([glances[:, None], looks], axis=1).mean(axis=1))


def _report(face: CloseUp, distance: float) -> Face:
    x_px, y_px, half_px = face.candidate.x_px, face.candidate.y_px, face.candidate.side_px / 2
    return Face((x_px - half_px, y_px - half_px, x_px + half_px, y_px + half_px), distance)
