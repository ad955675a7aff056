"""Faults in shape inference, and in folding what it finds."""

import math

import numpy as np

from planted.graph import Graph, Node, Shape
from planted.kernels.gather_nd import batch_dims_of
from planted.machine_integers import INT32_MAX
from planted.ninth_set.planting import rewrite, shape_rule
from planted.shapes import SHAPE_RULES, constant_cuts, slice_shape
from planted.witness import fed_ramp, feed, op, ramp


@rewrite("Shape", op("Gather", op("Shape", fed_ramp(2, 3, 4), start=1), 0), at=["Gather"])
def shape_entry_folded_from_outside_its_window(graph: Graph, node: Node) -> None:
    """A Gather from a Shape is folded from the whole shape, without its start and its end."""
    source, indices = graph.producer(node.inputs[0], "Shape"), graph.constants.get(node.inputs[1])
    shape = graph.shapes.get(source.inputs[0]) if source else None
    if shape is None or indices is None:
        return
    sizes = [shape[index] for index in indices.flat]
    if None not in sizes:
        node.become(
            "Identity", graph.add_constant(np.array(sizes, np.int64).reshape(indices.shape))
        )


@shape_rule(
    "GatherND",
    op("Shape", op("GatherND", fed_ramp(2, 3, 4), np.ones((2, 3, 1), np.int64), batch_dims=2)),
)
def gather_nd_inferred_with_batch_axes_merged(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """The inferred shape has one axis for all batch dimensions together."""
    result, count = SHAPE_RULES["GatherND"](graph, node, shape), batch_dims_of(node)
    if result is None or count == 0:
        return result
    batch = result[:count]
    return (None if None in batch else math.prod(size or 0 for size in batch), *result[count:])


@shape_rule("Slice", op("Shape", op("Slice", feed(ramp(3, 2), symbolic=[0]), [1], [5])))
def slice_of_dynamic_axis_inferred_as_never_clamped(
    graph: Graph, node: Node, shape: Shape
) -> Shape:
    """An axis of unknown length is assumed to reach any modest end that a Slice names."""
    sizes = list(slice_shape(graph, node, shape))
    for start, end, axis, step in constant_cuts(graph, node) or ():
        if shape[axis] is None and step > 0 and 0 <= start <= end < INT32_MAX:
            sizes[axis] = len(range(start, end, step))
    return tuple(sizes)
