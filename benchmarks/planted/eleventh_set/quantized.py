"""Rules that move quantization across data movement, or drop it."""

import numpy as np

from planted.eleventh_set.planting import rewrite
from planted.graph import Graph, Node
from planted.graph_faults import become_on, insert_on, is_per_tensor
from planted.kernels.layout import permutation
from planted.witness import fed_ramp, op

_SIGNED = fed_ramp(2, 2, dtype=np.int8, first=-2)
_SCALE, _ZERO = np.float32(0.5), np.int8(3)
_SCALES = np.array([1, 4], np.float32)


@rewrite(
    "Reshape",
    op("Reshape", op("DequantizeLinear", _SIGNED, _SCALE), [4]),
    at=["Reshape", "Transpose", "Squeeze", "Unsqueeze", "Slice"],
)
def reshape_after_dequantize_requantized_as_unsigned(graph: Graph, node: Node) -> None:
    """A quantizing pair is repeated after a move, and without a zero point its type is uint8."""
    source = graph.producer(node.inputs[0], "DequantizeLinear")
    if (
        source is None
        or not is_per_tensor(graph, source)
        or source.inputs[1] not in graph.constants
    ):
        return
    moved = insert_on(graph, node, node, source.output)
    again = graph.insert_before(node, "QuantizeLinear", moved, *source.inputs[1:])
    become_on(node, source, again.output)


def _parameters(graph: Graph, node: Node) -> list[tuple[str, bytes]] | None:
    """Return the scale and the zero point in a form to compare, if both are single constants."""
    values = [graph.constants[name] for name in node.inputs[1:] if name in graph.constants]
    if len(values) != 2 or not is_per_tensor(graph, node):
        return None
    return [(value.dtype.name, value.tobytes()) for value in values]


@rewrite(
    "Pad",
    op(
        "QuantizeLinear",
        op("Pad", op("DequantizeLinear", _SIGNED, _SCALE, _ZERO), [0, 1, 0, 1]),
        _SCALE,
        _ZERO,
    ),
    at=["QuantizeLinear"],
)
def pad_between_equal_quantizers_defaults_to_integer_zero(graph: Graph, node: Node) -> None:
    """A Pad runs on the integers with its fill quantized, but a default fill stays a plain 0."""
    pad = graph.producer(node.inputs[0], "Pad")
    source = pad and graph.producer(pad.inputs[0], "DequantizeLinear")
    if pad is None or source is None or pad.opset < 11:
        return
    if (own := _parameters(graph, node)) and own == _parameters(graph, source):
        fill = pad.input(2) and insert_on(graph, node, node, pad.inputs[2])
        node.become("Pad", source.inputs[0], pad.inputs[1], fill, pad.input(3), **pad.attributes)


@rewrite(
    "Transpose",
    op("Transpose", op("DequantizeLinear", _SIGNED, _SCALES, np.zeros(2, np.int8))),
)
def transpose_lifted_over_dequantize_misses_default_axis(graph: Graph, node: Node) -> None:
    """A Transpose moves before a DequantizeLinear, whose axis follows only if it is written out."""
    source, shape = (
        graph.producer(node.inputs[0], "DequantizeLinear"),
        graph.shapes.get(node.output),
    )
    if source is None or not shape:
        return
    perm = permutation(node, len(shape))
    become_on(node, source, insert_on(graph, node, node, source.inputs[0]))
    if "axis" in node.attributes:
        node.attributes["axis"] = perm.index(node.attributes["axis"] % len(shape))
