"""dlib's face ResNet, translated from its weights file to ONNX and run on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cyborg.arrays import Floats, Pixels
from cyborg.util.hashing import file_hash
from cyborg.vision.cache import cached
from cyborg.vision.dlib_models.dlib_format import Reader
from cyborg.vision.dlib_models.weights import RESNET, damaged
from cyborg.vision.onnx_graph import Graph
from cyborg.vision.onnx_runtime import OnnxModel

CHIP_PX = 150
CHIP_PADDING = 0.25
DIMENSIONS = 128
# Larger batches are no faster, and each face holds 2 MB while it is embedded.
_BATCH = 8

# Raise this when the translation changes, so that cached models are built again.
FORMAT_VERSION = 1
# Each residual block's filters, and whether it halves the image.
_BLOCKS = (
    *[(32, False)] * 3,
    *[(64, True), (64, False), (64, False), (64, False)],
    *[(128, True), (128, False), (128, False)],
    *[(256, True), (256, False), (256, False)],
    (256, True),
)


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


def translate(weights: bytes) -> bytes:
    """Return a model from chips (faces, 3, 150, 150), levels 0 to 255, to (faces, 128)."""
    reader = Reader(weights)
    reader.skip_past("input_rgb_image_sized")
    mean = np.array([reader.real() for _ in range(3)]).reshape(1, 3, 1, 1)
    side = reader.integer()
    graph = Graph("faces", 3, side, side)
    flow = graph.add("Mul", graph.add("Sub", graph.INPUT, mean), np.array(1 / 256))
    flow, side = _convolve(graph, reader, flow, side)
    flow = graph.add("MaxPool", graph.add("Relu", flow), kernel_shape=[3, 3], strides=[2, 2])
    side, channels = (side - 3) // 2 + 1, 32
    for filters, halves in _BLOCKS:
        branch, branch_side = _convolve(graph, reader, flow, side)
        branch, branch_side = _convolve(graph, reader, graph.add("Relu", branch), branch_side)
        if halves:
            flow = graph.add("AveragePool", flow, kernel_shape=[2, 2], strides=[2, 2])
            side //= 2
        flow = _pad(graph, flow, filters - channels, 0)
        branch = _pad(graph, branch, 0, side - branch_side)
        flow, channels = graph.add("Relu", graph.add("Add", branch, flow)), filters
    reader.skip_past("fc_2")
    outputs, inputs = reader.integers(2)
    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", flow))
    return graph.serialise(graph.add("MatMul", pooled, reader.tensor().reshape(inputs, outputs)))


def _convolve(graph: Graph, reader: Reader, flow: str, side: int) -> tuple[str, int]:
    """Add the next convolution with its affine layer folded in; return it and its side."""
    reader.skip_past("con_4")
    values = reader.tensor().astype(np.float64)
    count, size, _, stride, _, padding, _ = reader.integers(7)
    reader.skip_past("affine_")
    gain, offset = reader.tensor().reshape(2, count)
    filters = values[:-count].reshape(count, -1, size, size) * gain[:, None, None, None]
    biases = values[-count:] * gain + offset
    flow = graph.add("Conv", flow, filters, biases, strides=[stride] * 2, pads=[padding] * 4)
    return flow, (side + 2 * padding - size) // stride + 1


def _pad(graph: Graph, flow: str, channels: int, side: int) -> str:
    """dlib sums unequal tensors as if the smaller ended in zeros."""
    if not channels and not side:
        return flow
    return graph.add("Pad", flow, np.array([0, 0, 0, 0, 0, channels, side, side]))
