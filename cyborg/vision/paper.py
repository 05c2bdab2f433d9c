"""The published method (Valeriani and Poli 2019) on dlib: HOG detector, alignment, ResNet."""

from importlib.metadata import distribution

import dlib
import numpy as np

from cyborg.arrays import Floats, Pixels
from cyborg.vision.engine import Match, TargetFaceError

_UPSAMPLINGS = 1
_CHIP_PX = 150
_CHIP_PADDING = 0.25


class PaperEngine:
    """Scores a scene by the Euclidean distance of its nearest face to the target."""

    def __init__(self) -> None:
        self._detect = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(_weights("shape_predictor_5_face_landmarks.dat"))
        self._resnet = dlib.face_recognition_model_v1(
            _weights("dlib_face_recognition_resnet_model_v1.dat")
        )
        self._targets: dict[str, Floats] = {}

    def learn_target(self, key: str, pixels: Pixels) -> None:
        chips = self._chips(pixels)
        if len(chips) != 1:
            raise TargetFaceError(len(chips))
        self._targets[key] = self._embed(chips[0])

    def match(self, pixels: Pixels, target: str) -> Match:
        wanted = self._targets[target]
        distances = [float(np.linalg.norm(self._embed(c) - wanted)) for c in self._chips(pixels)]
        return Match(min(distances, default=None), len(distances))

    def _chips(self, pixels: Pixels) -> list[Pixels]:
        """Return each face, aligned, as (150, 150, 3)."""
        pixels = np.ascontiguousarray(pixels)
        # face_recognition cuts each box to the image, and that changes a face at the edge.
        frame = dlib.rectangle(0, 0, pixels.shape[1], pixels.shape[0])
        boxes = [box.intersect(frame) for box in self._detect(pixels, _UPSAMPLINGS)]
        return [
            dlib.get_face_chip(pixels, self._landmarks(pixels, box), _CHIP_PX, _CHIP_PADDING)
            for box in boxes
        ]

    def _embed(self, chip: Pixels) -> Floats:
        """Return the face's embedding, (128,)."""
        return np.array(self._resnet.compute_face_descriptor(chip), dtype=np.float64)


def _weights(name: str) -> str:
    """Find a model without importing its package, which needs the removed `pkg_resources`."""
    package = distribution("face_recognition_models")
    return str(package.locate_file(f"face_recognition_models/models/{name}"))
