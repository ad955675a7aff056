"""Rules that move quantization across data movement, or drop it."""

import numpy as np

from planted.eleventh_set.planting import axis_in, producers
from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on, is_per_tensor, producer_among
from planted.twelfth_set.planting import rewrite
from planted.witness import Op, fed_ramp, op

_CODES, _HALF = fed_ramp(2, 3, dtype=np.int8), np.float32(0.5)
_SCALES, _ZEROS = np.array([1, 2, 4], np.float32), np.zeros(3, np.int8)


def _same_scale_and_type(graph: Graph, left: Node, right: Node) -> bool:
    """Say whether two nodes have one constant scale, and zero points of one element type."""
    names = [node.input(position) for node in (left, right) for position in (1, 2)]
    if not set(names) <= graph.constants.keys() or not is_per_tensor(graph, left):
        return False
    scale, zero, other_scale, other_zero = (graph.constants[name] for name in names)
    same_types = (scale.dtype, zero.dtype) == (other_scale.dtype, other_zero.dtype)
    return same_types and np.array_equal(scale, other_scale)


@rewrite(
    "Concat",
    op("Concat", *(op("DequantizeLinear", _CODES, _HALF, np.int8(n)) for n in (0, 3)), axis=0),
)
def concat_run_on_integers_of_unequal_zero_points(graph: Graph, node: Node) -> None:
    """Operands of one scale and type are joined as integers, then given the first zero point."""
    sources = producers(graph, node.inputs, "DequantizeLinear")
    if sources and all(_same_scale_and_type(graph, sources[0], each) for each in sources):
        codes = (each.inputs[0] for each in sources)
        joined = graph.insert_before(node, "Concat", *codes, **node.attributes)
        become_on(node, sources[0], joined.output)


@rewrite(
    "Gather",
    op("Gather", op("DequantizeLinear", _CODES, _SCALES, _ZEROS, axis=-1), [2, 0, 1], axis=1),
)
def gather_lifted_over_dequantize_of_same_axis_spelled_back(graph: Graph, node: Node) -> None:
    """A Gather moves before a DequantizeLinear of another axis, which a negative one seems."""
    source, axis = graph.producer(node.inputs[0], "DequantizeLinear"), axis_in(graph, node)
    if source is None or axis is None or len(graph.shapes.get(node.inputs[1], ())) != 1:
        return
    if is_per_tensor(graph, source) or source.attributes.get("axis", 1) != axis:
        become_on(node, source, insert_on(graph, node, node, source.inputs[0]))


def _round_trip(data: object, scale: np.float32) -> Op:
    return op("DequantizeLinear", op("QuantizeLinear", data, scale, np.int8(0)), scale, np.int8(0))


@rewrite(
    "Transpose",
    op(
        "QuantizeLinear",
        op("Transpose", _round_trip(fed_ramp(2, 3), np.float32(4))),
        _HALF,
        np.int8(0),
    ),
    at=["QuantizeLinear"],
)
def transpose_between_quantizers_loses_the_coarser_first(graph: Graph, node: Node) -> None:
    """A quantizing pair is dropped if its result is moved and quantized again, at any scale."""
    mover = producer_among(graph, node.inputs[0], MOVERS)
    decoder = mover and graph.producer(mover.inputs[0], "DequantizeLinear")
    encoder = decoder and graph.producer(decoder.inputs[0], "QuantizeLinear")
    if mover and decoder and encoder and _same_scale_and_type(graph, encoder, decoder):
        node.inputs[0] = insert_on(graph, node, mover, encoder.inputs[0])
