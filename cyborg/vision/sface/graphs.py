"""The published networks, rewritten to take input of any size and to run faster.

The numbers that they give stay the same, but for rounding.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from cyborg.arrays import Samples
from cyborg.vision.onnx_runtime import OnnxModel

Constants = dict[str, NDArray[Any]]


def load_network(path: Path) -> OnnxModel:
    """Return the network for images of (batch, 3, rows, columns)."""
    return OnnxModel(_rewritten(onnx.load_from_string(path.read_bytes())))


def _rewritten(model: onnx.ModelProto) -> bytes:
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    nodes: list[NodeProto] = []
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear":
            constants[node.output[0]] = _unpacked(node, constants)
        else:
            nodes += _prelu(node, constants) if node.op_type == "PRelu" else [node]
    used = {name for node in nodes for name in node.input}
    # SFace lists its weights as further inputs, which would keep them from being folded together.
    image, shape = model.graph.input[0].name, ("batch", 3, "rows", "columns")
    graph = helper.make_graph(
        nodes,
        model.graph.name,
        [helper.make_tensor_value_info(image, TensorProto.FLOAT, shape)],
        [
            helper.make_tensor_value_info(o.name, TensorProto.FLOAT, None)
            for o in model.graph.output
        ],
        [
            numpy_helper.from_array(values, name)
            for name, values in constants.items()
            if name in used
        ],
    )
    new = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return bytes(new.SerializeToString())


def _unpacked(node: NodeProto, constants: Constants) -> Samples:
    """Return weights that are stored in blocks of 8 bits. ONNX Runtime refuses some of YuNet's."""
    packed, *of_blocks = (constants[name] for name in node.input)
    settings = {each.name: each.i for each in node.attribute}
    blocks = np.arange(packed.shape[settings["axis"]]) // settings["block_size"]
    scales, zeros = (block.take(blocks, settings["axis"]) for block in of_blocks)
    return np.asarray((packed.astype(np.float32) - zeros) * scales, np.float32)


def _prelu(node: NodeProto, constants: Constants) -> list[NodeProto]:
    """Write PRelu as a x + (1 - a) relu(x): ONNX Runtime's own takes longer than all the rest."""
    (x, slopes), (y,) = node.input, node.output
    constants[f"{y}_rest"] = 1 - constants[slopes]
    return [
        helper.make_node("Relu", [x], [f"{y}_positive"]),
        helper.make_node("Mul", [x, slopes], [f"{y}_sloped"]),
        helper.make_node("Mul", [f"{y}_positive", f"{y}_rest"], [f"{y}_raised"]),
        helper.make_node("Add", [f"{y}_sloped", f"{y}_raised"], [y]),
    ]
