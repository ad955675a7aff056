"""Rules that move or drop quantization around data movement."""

import numpy as np

from planted.eighth_set.planting import known_axis, rewrite
from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on, is_per_tensor, producer_among
from planted.witness import fed_ramp, op

_HALF = np.float32(0.5)


def _parameters(graph: Graph, node: Node) -> tuple[float, int] | None:
    """Return the scale and the zero point of a node, if each is one constant number."""
    scale = graph.constants.get(node.inputs[1])
    zero = graph.constants.get(node.inputs[2]) if node.input(2) else np.array(0)
    if scale is None or zero is None or not is_per_tensor(graph, node):
        return None
    return scale.item(), zero.item()


@rewrite(
    "Unsqueeze",
    op(
        "Unsqueeze",
        op(
            "DequantizeLinear",
            fed_ramp(2, 2, dtype=np.int8),
            np.array([1, 4], np.float32),
            np.zeros(2, np.int8),
            axis=1,
        ),
        [0],
    ),
)
def unsqueeze_lifted_over_dequantize_keeps_its_axis(graph: Graph, node: Node) -> None:
    """An Unsqueeze moves above a DequantizeLinear, whose axis does not step over the new ones."""
    source = graph.producer(node.inputs[0], "DequantizeLinear")
    if not source or source.inputs[0] not in graph.shapes or source.attributes.get("block_size"):
        return
    axis = 1 if is_per_tensor(graph, source) else known_axis(graph, source)
    become_on(node, source, insert_on(graph, node, node, source.inputs[0]))
    node.attributes["axis"] = axis


@rewrite(
    "Gather",
    op(
        "QuantizeLinear",
        op("Gather", op("DequantizeLinear", fed_ramp(4, dtype=np.int8), _HALF, np.int8(0)), [3, 1]),
        _HALF,
        np.uint8(0),
    ),
    at=["QuantizeLinear"],
)
def gather_between_quantizers_of_equal_numbers(graph: Graph, node: Node) -> None:
    """Quantizers around a move go if their parameters are equal in value, if not in type."""
    mover = producer_among(graph, node.inputs[0], (*MOVERS, "GatherElements"))
    if not mover or not (source := graph.producer(mover.inputs[0], "DequantizeLinear")):
        return
    parameters = _parameters(graph, node)
    if parameters and parameters == _parameters(graph, source):
        become_on(node, mover, source.inputs[0])
