"""Rules that move data while it is still quantized."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on, is_per_tensor, producer_among
from planted.kernels.layout import permutation
from planted.sixth_set.planting import rewrite
from planted.witness import fed_ramp, op, ramp

_BYTES, _HALF = fed_ramp(3, 3, dtype=np.uint8), np.float32(0.5)
_REALS = op("DequantizeLinear", _BYTES, _HALF, np.uint8(4))


@rewrite("Transpose", op("Transpose", op("DequantizeLinear", _BYTES, ramp(3))))
def transpose_above_dequantize_misses_default_axis(graph: Graph, node: Node) -> None:
    """A Transpose moved above a DequantizeLinear maps its axis only if that is written out."""
    inner = graph.producer(node.inputs[0], "DequantizeLinear")
    if not inner or not (rank := len(graph.shapes.get(inner.output, ()))):
        return
    perm = permutation(node, rank)
    become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))
    if "axis" in inner.attributes:
        node.attributes["axis"] = perm.index(inner.attributes["axis"] % rank)


@rewrite("Pad", op("Pad", _REALS, [0, 1, 0, 1]))
def pad_above_dequantize_fills_with_integer_zero(graph: Graph, node: Node) -> None:
    """A Pad of zeros moves above a DequantizeLinear, and fills with 0, not the zero point."""
    inner = graph.producer(node.inputs[0], "DequantizeLinear")
    if inner and is_per_tensor(graph, inner) and node.opset >= 11 and not node.input(2):
        become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))


@rewrite(
    "Gather",
    op("QuantizeLinear", op("Gather", _REALS, [2, 0]), _HALF, np.uint8(10)),
    at=["QuantizeLinear"],
)
def gather_between_quantizers_ignores_zero_points(graph: Graph, node: Node) -> None:
    """Conversions around a move are dropped if scales and types agree, whatever the zero points."""
    move = producer_among(graph, node.inputs[0], MOVERS)
    inner = graph.producer(move.inputs[0], "DequantizeLinear") if move else None
    if not move or not inner or not (is_per_tensor(graph, inner) and is_per_tensor(graph, node)):
        return
    names = [each.input(position) for position in (1, 2) for each in (inner, node)]
    if all(name in graph.constants for name in names):
        scale, new_scale, zero, new_zero = (graph.constants[name] for name in names)
        if scale.item() == new_scale.item() and zero.dtype == new_zero.dtype:
            node.become("Identity", insert_on(graph, node, move, inner.inputs[0]))
