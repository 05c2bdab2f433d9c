"""The published models' files: face_recognition's own, or those in a folder that the lab names."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from cyborg.util.errors import Fault, InputError, refusal

RESNET = "dlib_face_recognition_resnet_model_v1.dat"
LANDMARKS = "shape_predictor_5_face_landmarks.dat"
MOST_MB = 100
_POINTS = 5
_REMEDY = "copy it, unpacked, from face_recognition_models or dlib-models"


def weights_folder(folder: Path | None = None) -> Path:
    """Return the folder that holds both models, or name the files that it lacks."""
    if folder is None:
        # The package cannot be imported: it needs `pkg_resources`, which setuptools removed.
        package = distribution("face_recognition_models")
        folder = Path(str(package.locate_file("face_recognition_models/models")))
    missing = [folder / name for name in (RESNET, LANDMARKS) if not (folder / name).is_file()]
    if missing:
        raise InputError(*(Fault(f"this model is missing; {_REMEDY}", path) for path in missing))
    for path in folder / RESNET, folder / LANDMARKS:
        if path.stat().st_size > MOST_MB * 1e6:
            raise damaged(path)
    return folder


def damaged(path: Path) -> InputError:
    """Return the error for a model's file that cannot be read."""
    return refusal(f"this is not the model of that name, or it is damaged; {_REMEDY}", path)


def load_landmarks(folder: Path) -> Any:
    """Return dlib's predictor of the eyes' four corners and the base of the nose."""
    path = folder / LANDMARKS
    # Given bytes, not a path: on Windows dlib opens no path with letters outside the code page.
    predictor = dlib.shape_predictor.__new__(dlib.shape_predictor)
    try:
        predictor.__setstate__((path.read_bytes(),))
    except (RuntimeError, MemoryError, ValueError):
        raise damaged(path) from None
    if predictor(np.zeros((9, 9), np.uint8), dlib.rectangle(0, 0, 8, 8)).num_parts != _POINTS:
        raise damaged(path)
    return predictor
