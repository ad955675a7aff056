"""Faults in the rules that move data while it is still quantized."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import become_on, insert_on, is_per_tensor, is_private
from planted.ninth_set.planting import producers_of, rewrite
from planted.witness import fed_ramp, op

_HALF = np.float32(0.5)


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
def unsqueeze_ahead_of_dequantize_keeps_the_channel_axis(graph: Graph, node: Node) -> None:
    """An Unsqueeze moves above a DequantizeLinear, whose axis is not shifted by the new ones."""
    source = graph.producer(node.inputs[0], "DequantizeLinear")
    if source and is_private(graph, source.output):
        become_on(node, source, insert_on(graph, node, node, source.inputs[0]))


def _grid(graph: Graph, node: Node) -> tuple[float, str] | None:
    """Return the constant scale and the integer type of a node that has one of each."""
    scale, zero = graph.constants.get(node.inputs[1]), graph.constants.get(node.input(2))
    if scale is None or zero is None or scale.dtype != np.float32 or not is_per_tensor(graph, node):
        return None
    return scale.item(), zero.dtype.name


@rewrite(
    "Concat",
    op(
        "QuantizeLinear",
        op(
            "Concat",
            op("DequantizeLinear", fed_ramp(2, dtype=np.uint8), _HALF, np.uint8(0)),
            op("DequantizeLinear", fed_ramp(2, dtype=np.uint8, first=10), _HALF, np.uint8(4)),
            axis=0,
        ),
        _HALF,
        np.uint8(0),
    ),
    at=["QuantizeLinear"],
)
def concat_kept_quantized_when_only_scales_agree(graph: Graph, node: Node) -> None:
    """A Concat runs on the integers if all scales are equal, whatever the zero points are."""
    concat, grid = graph.producer(node.inputs[0], "Concat"), _grid(graph, node)
    sources = producers_of(graph, concat, "DequantizeLinear") if concat else []
    if concat and grid and sources and all(_grid(graph, each) == grid for each in sources):
        node.become("Concat", *(each.inputs[0] for each in sources), **concat.attributes)
