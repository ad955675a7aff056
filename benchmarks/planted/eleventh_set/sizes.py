"""Shape inference, and rules that reason about values computed from shapes."""

import math

import numpy as np

from planted.eleventh_set.planting import rewrite, shape_rule
from planted.graph import Graph, Node, Shape
from planted.graph_faults import producer_among
from planted.kernels.gather_nd import batch_dims_of
from planted.machine_integers import INT32_MAX
from planted.shapes import SHAPE_RULES, constant_cuts, constant_list, slice_shape
from planted.witness import fed_ramp, feed, op, ramp

_BATCH = feed(ramp(2, 3, 4), symbolic=[0])
_BLOCK = feed(ramp(2, 3, 4, 2), symbolic=[1])


def _picked_axes(graph: Graph, name: str, data: str) -> list[int] | None:
    """Return the axes of the data whose sizes a value lists, if it is gathered from its shape."""
    pick = graph.producer(name, "Gather")
    sizes = pick and graph.producer(pick.inputs[0], "Shape")
    if pick is None or sizes is None or sizes.inputs != [data] or sizes.attributes:
        return None
    return constant_list(graph, pick, "indices")


@rewrite(
    "Reshape",
    op(
        "Reshape",
        _BLOCK,
        op("Concat", [1, 2], op("Gather", op("Shape", _BLOCK), [1]), [-1], axis=0),
    ),
)
def reshape_target_copies_size_by_operand_number(graph: Graph, node: Node) -> None:
    """A size taken from the data becomes 0 if its axis is its operand's number, not its place."""
    concat = graph.producer(node.input(1), "Concat")
    if concat is None or node.attributes.get("allowzero"):
        return
    operands = [
        graph.add_constant(np.zeros(1, np.int64))
        if _picked_axes(graph, name, node.inputs[0]) == [number]
        else name
        for number, name in enumerate(concat.inputs)
    ]
    if operands != concat.inputs:
        node.inputs[1] = graph.insert_before(node, "Concat", *operands, axis=0).output


@rewrite("Shape", op("Gather", op("Shape", _BATCH, end=2), -1), at=["Gather"])
def shape_entry_counted_back_from_rank_despite_end(graph: Graph, node: Node) -> None:
    """A Gather from a Shape is folded with the Shape's start applied, but not its end."""
    sizes, indices = graph.producer(node.inputs[0], "Shape"), graph.constants.get(node.inputs[1])
    if sizes is None or indices is None or sizes.inputs[0] not in graph.shapes:
        return
    window = graph.shapes[sizes.inputs[0]][sizes.attributes.get("start") :]
    if all(-len(window) <= n < len(window) and window[n] is not None for n in indices.flat):
        picked = np.array([window[n] for n in indices.flat], np.int64).reshape(indices.shape)
        node.become("Identity", graph.add_constant(picked))


def _is_symbolic_size(graph: Graph, name: str) -> bool:
    if graph.producer(name, "Shape"):
        return True
    if mover := producer_among(graph, name, ("Gather", "Slice", "Squeeze", "Reshape")):
        return _is_symbolic_size(graph, mover.inputs[0])
    total = graph.producer(name, "Add")
    terms = [each for each in total.inputs if each not in graph.constants] if total else []
    return bool(terms) and all(_is_symbolic_size(graph, each) for each in terms)


@rewrite("Shape", op("Abs", op("Add", op("Shape", _BATCH, end=1), [-5])), at=["Abs"])
def shape_sum_tracked_as_size_loses_its_abs(graph: Graph, node: Node) -> None:
    """A size plus a constant is tracked as another size, so an Abs of it is dropped."""
    if _is_symbolic_size(graph, node.inputs[0]):
        node.become("Identity", node.inputs[0])


@rewrite("Expand", op("Expand", feed(ramp(1, 3, 4), symbolic=[0]), op("Shape", _BATCH)))
def expand_to_other_shape_dropped_as_unknowns_compare_equal(graph: Graph, node: Node) -> None:
    """An Expand to another tensor's shape goes if the two shapes match, unknown for unknown."""
    sizes, shape = graph.producer(node.inputs[1], "Shape"), graph.shapes.get(node.inputs[0])
    if sizes is None or sizes.attributes or shape is None:
        return
    if graph.shapes.get(sizes.inputs[0]) == shape:
        node.become("Identity", node.inputs[0])


@shape_rule("Slice", op("Shape", op("Slice", _BATCH, [1], [4], [0])))
def slice_of_unknown_axis_inferred_as_if_bounds_fit(
    graph: Graph, node: Node, shape: Shape
) -> Shape:
    """Modest bounds from the front give the size of a cut axis, though the axis may be shorter."""
    sizes = list(slice_shape(graph, node, shape))
    for start, end, axis, step in constant_cuts(graph, node) or []:
        if shape[axis] is None and step > 0 and 0 <= start <= end < INT32_MAX:
            sizes[axis] = len(range(start, end, step))
    return tuple(sizes)


@shape_rule(
    "GatherND",
    op("Shape", op("GatherND", fed_ramp(2, 2, 3), [[[0], [2]], [[1], [1]]], batch_dims=2)),
)
def gather_nd_inferred_with_batch_axes_multiplied_out(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """The inferred shape has one batch axis for all, as another format defines the operator."""
    sizes, count = SHAPE_RULES["GatherND"](graph, node, shape), batch_dims_of(node)
    if sizes is None or count < 2:
        return sizes
    batch = sizes[:count]
    return (None if None in batch else math.prod(size or 0 for size in batch), *sizes[count:])
