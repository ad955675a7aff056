"""Rules that replace a gather, a scatter or a selection by something cheaper."""

import numpy as np
from onnx import TensorProto

from planted.eighth_set.planting import (
    data_readers,
    insert_even_split,
    known_axis,
    known_size,
    rewrite,
)
from planted.eighth_set.sizes import SizeOf, entries
from planted.graph import Array, Graph, Node
from planted.graph_faults import RESHAPES, producer_among
from planted.shapes import constant_cuts, constant_list
from planted.witness import fed_ramp, feed, op

_TWO_ROWS = fed_ramp(2, 3)
_NEGATED = op("Not", feed([True, False, False]))


def _single_index(graph: Graph, gather: Node) -> Array | None:
    indices = graph.constants.get(gather.inputs[1])
    return indices if indices is not None and indices.shape in ((), (1,)) else None


def _is_column(graph: Graph, reshaping: Node) -> bool:
    """Say whether a node turns a vector into a matrix of one column."""
    if reshaping.op == "Unsqueeze":
        return constant_list(graph, reshaping, "axes") in ([1], [-1])
    return graph.shapes.get(reshaping.output, ())[1:] == (1,)


@rewrite("Gather", op("Gather", _TWO_ROWS, 0), op("Gather", _TWO_ROWS, [1]))
def gathers_to_split_all_take_rank_of_first(graph: Graph, node: Node) -> None:
    """Gathers that cover an axis become a Split; the first says for all if the axis is dropped."""
    axis = known_axis(graph, node)
    if axis is None or not (size := known_size(graph, node.inputs[0], axis)) or size < 2:
        return
    picks = {
        each: index
        for each in data_readers(graph, node.inputs[0], "Gather")
        if known_axis(graph, each) == axis and (index := _single_index(graph, each)) is not None
    }
    if node in picks and sorted(i.item() % size for i in picks.values()) == list(range(size)):
        parts = insert_even_split(graph, node, axis, size)
        for gather, index in picks.items():
            if picks[node].ndim:
                gather.become("Identity", parts[index.item()])
            else:
                gather.become("Squeeze", parts[index.item()], axes=[axis])


@rewrite("Range", op("Gather", fed_ramp(5, 2), op("Range", -2, feed(1), 1)), at=["Gather"])
def range_gathered_as_slice_despite_negative_bounds(graph: Graph, node: Node) -> None:
    """A Gather by a Range becomes a Slice by its bounds, though a Slice wraps each on its own."""
    if not (source := graph.producer(node.inputs[1], "Range")):
        return
    wide = [graph.insert_before(node, "Cast", each, to=TensorProto.INT64) for each in source.inputs]
    start, end, step = (
        graph.insert_before(node, "Unsqueeze", each.output, axes=[0]).output for each in wide
    )
    axes = graph.add_constant(np.array([node.attributes.get("axis", 0)], np.int64))
    node.become("Slice", node.inputs[0], start, end, axes, step)


@rewrite("GatherElements", op("GatherElements", op("Slice", fed_ramp(5), [0], [3]), feed([0, -1])))
def gather_elements_skips_prefix_slice(graph: Graph, node: Node) -> None:
    """A Slice from 0 before GatherElements is dropped, though negative indices need its end."""
    source = graph.producer(node.inputs[0], "Slice")
    cuts = constant_cuts(graph, source) if source else None
    if source and cuts and all((cut.start, cut.step) == (0, 1) for cut in cuts):
        node.inputs[0] = source.inputs[0]


@rewrite(
    "ScatterND",
    op(
        "ScatterND",
        _TWO_ROWS,
        op("Unsqueeze", op("Range", 0, op("Gather", op("Shape", _TWO_ROWS), 0), 1), [-1]),
        fed_ramp(2, 3, first=10),
        reduction="add",
    ),
)
def scatter_over_whole_range_forgets_reduction(graph: Graph, node: Node) -> None:
    """A ScatterND at a Range of all rows becomes its updates, even if it has a reduction."""
    column = producer_among(graph, node.inputs[1], RESHAPES)
    if not column or not _is_column(graph, column):
        return
    if source := graph.producer(column.inputs[0], "Range"):
        data = node.inputs[0]
        start, limit, delta = (entries(graph, name) for name in source.inputs)
        if (
            start == [0]
            and delta == [1]
            and limit in ([SizeOf(data, 0)], [known_size(graph, data, 0)])
        ):
            node.become("Identity", node.inputs[2])


@rewrite(
    "Where",
    op("Where", _NEGATED, fed_ramp(3), fed_ramp(3, first=10)),
    op("Where", _NEGATED, fed_ramp(3, first=20), fed_ramp(3, first=30)),
)
def where_absorbs_not_for_all_its_readers(graph: Graph, node: Node) -> None:
    """A Where swaps its choices to absorb a Not, which is then bypassed for every other reader."""
    if negation := graph.producer(node.inputs[0], "Not"):
        node.inputs[1:] = node.inputs[2], node.inputs[1]
        for reader in graph.consumers(negation.output):
            reader.inputs = [
                negation.inputs[0] if name == negation.output else name for name in reader.inputs
            ]
