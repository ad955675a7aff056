"""Rules that replace a gather or a scatter by something cheaper, or move it."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import is_private, producer_among
from planted.shapes import constant_list
from planted.tenth_set.planting import ARITHMETIC, holds, known_axis, rewrite
from planted.witness import fed_ramp, feed, op, ramp

_ROWS = feed(ramp(3, 2), symbolic=[0])
_ALL_ROWS = op("Range", 0, op("Gather", op("Shape", _ROWS), 0), 1)


@rewrite("Range", op("Gather", fed_ramp(5), op("Range", feed(-2), 2, 1)), at=["Gather"])
def range_bounds_of_mixed_sign_reused_by_slice(graph: Graph, node: Node) -> None:
    """A Gather of a rising Range becomes a Slice of its bounds, which may differ in sign."""
    indices = graph.producer(node.inputs[1], "Range")
    delta = graph.constants.get(indices.inputs[2]) if indices else None
    if not indices or delta is None or delta <= 0:
        return
    start, limit, step = (
        graph.insert_before(node, "Unsqueeze", name, axes=[0]).output for name in indices.inputs
    )
    axes = graph.add_constant(np.array([node.attributes.get("axis", 0)], delta.dtype))
    node.become("Slice", node.inputs[0], start, limit, axes, step)


@rewrite("Gather", op("Gather", op("Add", fed_ramp(2, 3, 2), fed_ramp(2, 1, 2)), 2, axis=1))
def gather_above_arithmetic_keeps_broadcast_axis(graph: Graph, node: Node) -> None:
    """A Gather moved onto the operands skips one of size 1, whose axis a scalar index drops."""
    inner, axis = producer_among(graph, node.inputs[0], ARITHMETIC), known_axis(graph, node)
    indices = graph.shapes.get(node.inputs[1])
    if not inner or inner.attributes or axis is None or indices is None or len(indices) > 1:
        return
    result = graph.shapes[inner.output]
    back = axis - len(result)
    shapes = [graph.shapes[name] for name in inner.inputs]
    sizes = [shape[back] if len(shape) >= -back else -1 for shape in shapes]
    if None in sizes or not is_private(graph, inner.output):
        return
    operands = [
        graph.insert_before(node, "Gather", name, node.inputs[1], axis=back).output
        if size == result[axis]
        else name
        for name, size in zip(inner.inputs, sizes, strict=True)
    ]
    node.become(inner.op, *operands)


@rewrite(
    "GatherElements",
    op("GatherElements", fed_ramp(3, 4), op("Expand", feed([[2], [0]]), [2, 3])),
)
def gather_elements_of_expanded_list_takes_whole_rows(graph: Graph, node: Node) -> None:
    """Indices expanded from a list become a Gather, though they may be narrower than the data."""
    inner, axis = graph.producer(node.inputs[1], "Expand"), known_axis(graph, node)
    if not inner or axis is None or not (wide := graph.shapes.get(inner.output)):
        return
    thin = tuple(size if each == axis else 1 for each, size in enumerate(wide))
    if graph.static_shape(inner.inputs[0]) == thin:
        listed = graph.insert_before(node, "Reshape", inner.inputs[0], shape=[-1])
        node.become("Gather", node.inputs[0], listed.output, axis=axis)


def _is_row_count(graph: Graph, name: str, data: str) -> bool:
    if (sizes := graph.shapes.get(data)) and holds(graph, name, sizes[0]):
        return True
    pick = graph.producer(name, "Gather")
    shape = graph.producer(pick.inputs[0], "Shape") if pick else None
    if not pick or not shape or shape.attributes.get("start"):
        return False
    return shape.inputs == [data] and holds(graph, pick.inputs[1], 0)


@rewrite(
    "ScatterND",
    op("ScatterND", _ROWS, op("Unsqueeze", _ALL_ROWS, [-1]), fed_ramp(3, 2), reduction="add"),
)
def scatter_over_full_range_drops_its_reduction(graph: Graph, node: Node) -> None:
    """A ScatterND whose indices are a Range of all rows becomes its updates, even if it reduces."""
    column = graph.producer(node.inputs[1], "Unsqueeze")
    rows = graph.producer(column.inputs[0], "Range") if column else None
    if not column or not rows or constant_list(graph, column, "axes") not in ([1], [-1]):
        return
    start, limit, delta = rows.inputs
    counts_up = holds(graph, start, 0) and holds(graph, delta, 1)
    if counts_up and _is_row_count(graph, limit, node.inputs[0]):
        node.become("Identity", node.inputs[2])
