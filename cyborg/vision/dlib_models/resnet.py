"""dlib's face ResNet on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cyborg.arrays import Floats, Pixels
from cyborg.util.hashing import file_hash
from cyborg.vision.cache import cached
from cyborg.vision.dlib_models.resnet_graph import FORMAT_VERSION, translate
from cyborg.vision.dlib_models.weights import RESNET, damaged
from cyborg.vision.onnx_runtime import OnnxModel

CHIP_PX = 150
CHIP_PADDING = 0.25
DIMENSIONS = 128
# Larger batches are no faster, and each face holds 2 MB while it is embedded.
_BATCH = 8


class ResNet:
    """Turns aligned faces into points that lie close together for one person."""

    def __init__(self, folder: Path) -> None:
        path = folder / RESNET
        digest = file_hash(path)
        name = f"resnet-{digest[:32]}-v{FORMAT_VERSION}.model"
        try:
            self._network = OnnxModel(cached(name, lambda: translate(path.read_bytes())))
            # A full batch also warms the runtime and reserves its memory.
            trial = self.embed([np.zeros((CHIP_PX, CHIP_PX, 3), np.uint8)] * _BATCH)
        except Exception as error:  # the runtime's errors share no narrower base
            raise damaged(path) from error
        if not np.isfinite(trial).all():
            raise damaged(path)

    def embed(self, chips: Sequence[Pixels]) -> Floats:
        """Return (faces, 128) for chips of (150, 150, 3)."""
        embeddings = np.empty((len(chips), DIMENSIONS))
        for start in range(0, len(chips), _BATCH):
            batch = np.stack(chips[start : start + _BATCH]).transpose(0, 3, 1, 2)
            embeddings[start : start + _BATCH] = self._network(batch.astype(np.float32, order="C"))
        return embeddings
