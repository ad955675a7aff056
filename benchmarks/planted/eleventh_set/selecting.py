"""Rules over the operators that read or write by index, mask or diagonal."""

import numpy as np

from planted.eleventh_set.planting import axis_in, producers, rewrite
from planted.graph import Graph, Node
from planted.graph_faults import insert_on, is_private
from planted.shapes import constant_list
from planted.witness import fed_ramp, feed, op, split

_MATRIX = fed_ramp(3, 4)
_FLIPPED = op("Not", feed([True, False, False, True]))


def _share_data_and_axis(graph: Graph, gathers: list[Node]) -> bool:
    sources = {(each.inputs[0], axis_in(graph, each)) for each in gathers}
    return len(sources) == 1 and axis_in(graph, gathers[0]) is not None


@rewrite(
    "Gather",
    op("Concat", op("Gather", _MATRIX, [2, 0]), op("Gather", _MATRIX, [1, 1]), axis=1),
    at=["Concat"],
)
def gathers_grouped_though_joined_along_another_axis(graph: Graph, node: Node) -> None:
    """Joined Gathers by vectors become one by the joined vectors, whichever axis joined them."""
    gathers = producers(graph, node.inputs, "Gather")
    if len(gathers) < 2 or not _share_data_and_axis(graph, gathers):
        return
    vectors = [graph.constants.get(each.inputs[1]) for each in gathers]
    known = [each.astype(np.int64) for each in vectors if each is not None and each.ndim == 1]
    if len(known) == len(gathers):
        joined = graph.add_constant(np.concatenate(known))
        node.become("Gather", gathers[0].inputs[0], joined, **gathers[0].attributes)


@rewrite(
    "Gather",
    op(
        "Concat",
        *(op("Gather", _MATRIX, n, axis=1) for n in split(2, feed([3, 0, 1, 1]), num_outputs=2)),
        axis=0,
    ),
    at=["Concat"],
)
def gathers_by_split_indices_rejoined_without_axis_offset(graph: Graph, node: Node) -> None:
    """Gathers by all parts of a Split become one if the Concat has the Split's axis, unshifted."""
    gathers = producers(graph, node.inputs, "Gather")
    if not gathers or not _share_data_and_axis(graph, gathers):
        return
    parts = tuple(each.inputs[1] for each in gathers)
    cutter, axis = graph.producer(parts[0], "Split"), axis_in(graph, node)
    if cutter and cutter.outputs == parts and axis is not None and axis_in(graph, cutter) == axis:
        node.become("Gather", gathers[0].inputs[0], cutter.inputs[0], **gathers[0].attributes)


@rewrite("GatherElements", op("GatherElements", _MATRIX, op("Expand", feed([[2], [0]]), [2, 3])))
def gather_elements_by_expanded_vector_keeps_uncovered_data(graph: Graph, node: Node) -> None:
    """Indices expanded from one vector make a Gather, though they cover less than the data."""
    expand, axis = graph.producer(node.inputs[1], "Expand"), axis_in(graph, node)
    if expand is None or axis is None:
        return
    thin, full = graph.static_shape(expand.inputs[0]), graph.static_shape(expand.output)
    if thin is None or full is None:
        return
    vector = tuple(size if each == axis else 1 for each, size in enumerate(full))
    if (1,) * (len(full) - len(thin)) + thin == vector:
        flat = graph.insert_before(node, "Reshape", expand.inputs[0], shape=[-1])
        node.become("Gather", node.inputs[0], flat.output, axis=axis)


def _is_leading_size(graph: Graph, name: str, data: str) -> bool:
    if name in graph.constants:
        return graph.shapes.get(data, ())[:1] == (graph.constants[name].item(),)
    pick = graph.producer(name, "Gather")
    sizes = pick and graph.producer(pick.inputs[0], "Shape")
    if pick is None or sizes is None or sizes.inputs != [data] or sizes.attributes.get("start"):
        return False
    return constant_list(graph, pick, "indices") == [0]


@rewrite(
    "ScatterND",
    op(
        "ScatterND",
        _MATRIX,
        op("Unsqueeze", op("Range", 0, op("Gather", op("Shape", _MATRIX), 0), 1), [-1]),
        fed_ramp(3, 4, first=20),
        reduction="add",
    ),
)
def scatter_nd_over_counted_rows_dropped_despite_reduction(graph: Graph, node: Node) -> None:
    """ScatterND at a Range over all rows is replaced by its updates, even if it reduces."""
    column = graph.producer(node.inputs[1], "Unsqueeze")
    counter = column and graph.producer(column.inputs[0], "Range")
    if column is None or counter is None or constant_list(graph, column, "axes") not in ([1], [-1]):
        return
    start, limit, step = counter.inputs
    counts_up = graph.constants.get(start) == 0 and graph.constants.get(step) == 1
    if counts_up and _is_leading_size(graph, limit, node.inputs[0]):
        node.become("Identity", node.inputs[2])


@rewrite("Where", op("Where", _FLIPPED, _MATRIX, np.float32(0)), _FLIPPED, at=["Not"])
def where_absorbs_not_that_is_also_an_output(graph: Graph, node: Node) -> None:
    """A Not that only conditions read is bypassed and the branches swapped, though it is output."""
    readers = graph.consumers(node.output)
    if readers and all(n.op == "Where" and node.output not in n.inputs[1:] for n in readers):
        for each in readers:
            each.inputs[1:] = each.inputs[:0:-1]
        node.become("Identity", node.inputs[0])


@rewrite("Trilu", op("Trilu", op("Expand", fed_ramp(1, 4), [2, 3, 4])))
def trilu_moved_before_expand_that_repeats_rows(graph: Graph, node: Node) -> None:
    """Trilu runs before an Expand that keeps the columns, though the Expand may add rows."""
    expand = graph.producer(node.inputs[0], "Expand")
    if expand is None or not is_private(graph, expand.output):
        return
    thin, full = graph.shapes.get(expand.inputs[0], ()), graph.shapes.get(expand.output, ())
    if len(thin) >= 2 and full and thin[-1] is not None and thin[-1] == full[-1]:
        node.become("Expand", insert_on(graph, node, node, expand.inputs[0]), expand.inputs[1])


@rewrite(
    "Expand",
    op("Add", op("Expand", fed_ramp(4), [1, 3, 4]), _MATRIX),
    at=["Add", "Sub", "Mul", "Div", "And", "Or", "Equal", "Less", "Greater"],
)
def expand_before_binary_removed_though_it_raises_rank(graph: Graph, node: Node) -> None:
    """An Expand goes if either operand has each size that it asks for, a missing axis being 1."""
    for position, name in enumerate(node.inputs):
        expand = graph.producer(name, "Expand")
        target = constant_list(graph, expand, "shape") if expand else None
        if expand is None or target is None or node.opset < 7:
            continue
        shapes = [graph.shapes.get(n) for n in (expand.inputs[0], node.inputs[1 - position])]
        padded = [(1,) * len(target) + shape for shape in shapes if shape is not None]
        if len(padded) == 2 and all(
            target[axis] in (1, padded[0][axis], padded[1][axis]) for axis in range(-len(target), 0)
        ):
            node.inputs[position] = expand.inputs[0]
