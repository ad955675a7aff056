"""Rules that look through data movement to a quantization."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on, is_per_tensor, producer_among
from planted.kernels.arguments import axis_of
from planted.seventh_set.planting import rewrite
from planted.witness import fed_ramp, op, ramp


@rewrite(
    "Gather", op("Gather", op("DequantizeLinear", fed_ramp(2, 3, 3, dtype=np.int8), ramp(3)), 1)
)
def gather_above_dequantize_leaves_axis_unshifted(graph: Graph, node: Node) -> None:
    """A Gather off the axis of the scales goes first, though its indices may renumber that axis."""
    inner = graph.producer(node.inputs[0], "DequantizeLinear")
    if not inner or not (rank := len(graph.shapes.get(inner.output, ()))):
        return
    if is_per_tensor(graph, inner) or axis_of(node, rank) != inner.attributes.get("axis", 1) % rank:
        become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))


@rewrite(
    "Reshape",
    op(
        "QuantizeLinear",
        op("Reshape", op("Relu", fed_ramp(2, 3, first=-3)), [6]),
        np.float32(0.5),
        np.int8(0),
    ),
    at=["QuantizeLinear"],
)
def reshape_before_signed_quantize_drops_relu(graph: Graph, node: Node) -> None:
    """A Relu ahead of a move is left to saturation at a zero point of 0, even for signed types."""
    move = producer_among(graph, node.inputs[0], MOVERS)
    relu = graph.producer(move.inputs[0], "Relu") if move else None
    zero = graph.constants.get(node.inputs[2], 1) if node.input(2) else 0
    if move and relu and not np.any(zero) and np.all(graph.constants.get(node.inputs[1], 0) > 0):
        node.inputs[0] = insert_on(graph, node, move, relu.inputs[0])
