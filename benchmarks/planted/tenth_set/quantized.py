"""Rules that move quantization across operators that only move data."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on
from planted.tenth_set.planting import new_axes, producers, rewrite, same_value
from planted.witness import fed_ramp, op

_HALF = np.float32(0.5)


def _round_trips(graph: Graph, node: Node) -> bool:
    """Say whether a node has one constant scale with which quantizing undoes dequantizing."""
    scale = graph.constants.get(node.inputs[1])
    if scale is None or scale.dtype != np.float32 or set(node.attributes) - {"axis"}:
        return False
    return scale.size == 1 and 2.0**-100 < scale.item() < 2.0**100


def _zero_type(graph: Graph, node: Node) -> str:
    """Return the type of a constant zero point of at most 16 bits, or else an empty string."""
    zero = graph.constants.get(node.input(2))
    return zero.dtype.name if zero is not None and zero.itemsize <= 2 else ""


@rewrite(
    "Reshape",
    op("Reshape", op("DequantizeLinear", fed_ramp(2, 2, dtype=np.int8, first=-2), _HALF), [4]),
    at=MOVERS,
)
def reshape_requantized_as_unsigned_without_zero_point(graph: Graph, node: Node) -> None:
    """Quantization is repeated after a move of dequantized data, as uint8 if no zero is given."""
    inner = graph.producer(node.inputs[0], "DequantizeLinear")
    if inner and _round_trips(graph, inner) and (not inner.input(2) or _zero_type(graph, inner)):
        moved = insert_on(graph, node, node, inner.output)
        again = graph.insert_before(node, "QuantizeLinear", moved, *inner.inputs[1:])
        become_on(node, inner, again.output)


@rewrite(
    "Unsqueeze",
    op(
        "Unsqueeze",
        op(
            "DequantizeLinear", fed_ramp(2, 2, dtype=np.int8), np.array([1, 4], np.float32), axis=-2
        ),
        [1],
    ),
)
def unsqueeze_above_dequantize_keeps_negative_axis(graph: Graph, node: Node) -> None:
    """An Unsqueeze moved above a DequantizeLinear renumbers its axis only if it is not negative."""
    inner, added = graph.producer(node.inputs[0], "DequantizeLinear"), new_axes(graph, node)
    if not inner or not added or inner.attributes.get("block_size"):
        return
    axis = inner.attributes.get("axis", 1)
    if axis >= 0:
        for position in sorted(added):
            axis += position <= axis
    become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))
    node.attributes["axis"] = axis


@rewrite(
    "Concat",
    op(
        "QuantizeLinear",
        op(
            "Concat",
            op("DequantizeLinear", fed_ramp(2, dtype=np.uint8), _HALF, np.uint8(8)),
            op("DequantizeLinear", fed_ramp(3, dtype=np.uint8), _HALF, np.uint8(3)),
            axis=0,
        ),
        _HALF,
        np.uint8(8),
    ),
    at=["QuantizeLinear"],
)
def concat_kept_quantized_by_first_zero_point(graph: Graph, node: Node) -> None:
    """A Concat runs on the integers if all scales match, and the zero point of the first part."""
    inner, kind = graph.producer(node.inputs[0], "Concat"), _zero_type(graph, node)
    parts = producers(graph, inner.inputs, "DequantizeLinear") if inner else []
    if not inner or not parts or not kind:
        return
    alike = all(
        _round_trips(graph, each)
        and _zero_type(graph, each) == kind
        and same_value(graph, each.inputs[1], node.inputs[1])
        for each in (node, *parts)
    )
    if alike and same_value(graph, parts[0].inputs[2], node.inputs[2]):
        node.become("Concat", *(part.inputs[0] for part in parts), **inner.attributes)
