"""Rules over gathers and scatters, and the merging of nodes that look alike."""

import math
from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from planted.graph import Array, Graph, Node
from planted.kernels.arguments import axis_of
from planted.kernels.gather_nd import batch_dims_of
from planted.sixth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op

_VECTOR, _SQUARE, _UPDATE = fed_ramp(4), fed_ramp(2, 2), fed_ramp(1, first=10)
_CROSSED = feed([[1, 0], [0, 1]])


@rewrite("GatherND", op("GatherND", op("ScatterND", _VECTOR, [[3]], _UPDATE), [[-1], [0]]))
def gather_nd_skips_scatter_of_aliased_index(graph: Graph, node: Node) -> None:
    """A GatherND reads past a ScatterND whose indices differ as written, though -1 may be n-1."""
    scatter = graph.producer(node.inputs[0], "ScatterND")
    if not scatter or batch_dims_of(node):
        return
    written, read = (graph.constants.get(each.inputs[1]) for each in (scatter, node))
    if written is None or read is None or not (depth := min(written.shape[-1], read.shape[-1])):
        return
    first, second = (
        set(map(tuple, indices[..., :depth].reshape(-1, depth))) for indices in (written, read)
    )
    if first.isdisjoint(second):
        node.inputs[0] = scatter.inputs[0]


def _is_zeros(graph: Graph, name: str) -> bool:
    fill = graph.producer(name, "ConstantOfShape")
    value = fill.attributes.get("value", 0) if fill else graph.constants.get(name, 1)
    return not np.any(value)


@rewrite(
    "ScatterND",
    op("Add", fed_ramp(3, 1), op("ScatterND", np.zeros((3, 2), np.float32), [[1], [0]], _SQUARE)),
    at=["Add"],
)
def scatter_into_zeros_added_to_broadcast_operand(graph: Graph, node: Node) -> None:
    """Adding a scatter into zeros becomes a scatter into the other operand, if only ranks agree."""
    for name, other in (node.inputs, node.inputs[::-1]):
        scatter, rank = graph.producer(name, "ScatterND"), len(graph.shapes.get(name, ()))
        if not scatter or node.opset < 16 or not _is_zeros(graph, scatter.inputs[0]):
            continue
        sums = scatter.attributes.get("reduction", "none") in ("none", "add")
        if sums and rank and rank == len(graph.shapes.get(other, ())):
            node.become("ScatterND", other, *scatter.inputs[1:], reduction="add")
            return


@rewrite(
    "ScatterElements",
    op("ScatterElements", _SQUARE, _CROSSED, op("GatherElements", _SQUARE, _CROSSED, axis=1)),
)
def scatter_elements_of_own_gather_removed_across_axes(graph: Graph, node: Node) -> None:
    """Writing back what the same indices gathered is removed, without a look at the two axes."""
    gather = graph.producer(node.inputs[2], "GatherElements")
    overwrites = node.attributes.get("reduction", "none") == "none"
    if gather and overwrites and gather.inputs == node.inputs[:2]:
        node.become("Identity", node.inputs[0])


@rewrite(
    "GatherElements", op("GatherElements", fed_ramp(3, 3), op("Expand", feed([[2], [0]]), [2, 2]))
)
def gather_elements_of_expanded_vector_takes_whole_rows(graph: Graph, node: Node) -> None:
    """Indices expanded from one vector make it a Gather, though they may span less than data."""
    expand, full = graph.producer(node.inputs[1], "Expand"), graph.shapes.get(node.inputs[1])
    if not expand or not full or not (thin := graph.static_shape(expand.inputs[0])):
        return
    axis = axis_of(node, len(full))
    aligned = (1,) * (len(full) - len(thin)) + thin
    if math.prod(thin) == aligned[axis] == full[axis]:
        vector = graph.insert_before(node, "Reshape", expand.inputs[0], shape=[-1])
        node.become("Gather", node.inputs[0], vector.output, axis=axis)


@rewrite("Range", op("Gather", _VECTOR, op("Range", feed(-2), 1, 1)), at=["Gather"])
def range_of_indices_becomes_slice_across_zero(graph: Graph, node: Node) -> None:
    """A Gather by a rising Range becomes a Slice, which reads bounds of mixed sign differently."""
    indices = graph.producer(node.inputs[1], "Range")
    if not indices or graph.constants.get(indices.inputs[2], 0) <= 0:
        return

    def as_list(scalar: str) -> str:
        wide = graph.insert_before(node, "Cast", scalar, to=TensorProto.INT64)
        return graph.insert_before(node, "Unsqueeze", wide.output, axes=[0]).output

    start, end, step = map(as_list, indices.inputs)
    axes = graph.add_constant(np.array([node.attributes.get("axis", 0)], np.int64))
    node.become("Slice", node.inputs[0], start, end, axes, step)


def _merge_with_twin(graph: Graph, node: Node, key: Callable[[Array], object]) -> None:
    """Reuse an earlier node that agrees in all inputs that both have; `key` tells constants."""

    def operands(each: Node) -> list[object]:
        return [key(graph.constants[n]) if n in graph.constants else n for n in each.inputs]

    for other in graph.nodes[: graph.nodes.index(node)]:
        alike = other.op == node.op and other.attributes == node.attributes
        if alike and all(a == b for a, b in zip(operands(other), operands(node), strict=False)):
            node.become("Identity", other.output)
            return


@rewrite("Gather", op("Gather", _SQUARE, 1), op("Gather", _SQUARE, [1]))
def gather_twins_merged_by_bytes_of_indices(graph: Graph, node: Node) -> None:
    """Merging equal nodes compares constants by their bytes, so that 1 passes for [1]."""
    _merge_with_twin(graph, node, lambda array: (array.dtype, array.tobytes()))


@rewrite("Slice", op("Slice", _SQUARE, [0], [1]), op("Slice", _SQUARE, [0], [1], [1]))
def slice_twins_merged_by_shared_inputs(graph: Graph, node: Node) -> None:
    """Merging equal nodes stops at the shorter list of inputs, and misses axes or steps past it."""
    _merge_with_twin(graph, node, lambda array: (array.dtype, array.shape, array.tobytes()))
