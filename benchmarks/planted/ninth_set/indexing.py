"""Faults in the rules for gathers and scatters."""

import numpy as np
from onnx import TensorProto

from planted.graph import Graph, Node
from planted.ninth_set.planting import (
    insert_split,
    known_axis,
    measured_axis,
    producers_of,
    rewrite,
)
from planted.shapes import constant_cuts, constant_list
from planted.signature import signature_of
from planted.witness import fed_ramp, feed, op

_TABLE = fed_ramp(3, 2)
_ROW_NUMBERS = op("Unsqueeze", op("Range", 0, op("Gather", op("Shape", _TABLE), 1), 1), [-1])


@rewrite("Gather", op("Gather", fed_ramp(5), op("Range", feed(-2), 0, 1)))
def gather_of_range_sliced_although_bounds_change_sign(graph: Graph, node: Node) -> None:
    """A Gather at a Range becomes a Slice with its bounds, which reads negative ones otherwise."""
    numbers = graph.producer(node.inputs[1], "Range")
    if not numbers:
        return

    def as_list(scalar: str) -> str:
        wide = graph.insert_before(node, "Cast", scalar, to=TensorProto.INT64)
        return graph.insert_before(node, "Unsqueeze", wide.output, axes=[0]).output

    starts, ends, steps = map(as_list, numbers.inputs)
    axes = graph.add_constant(np.array([node.attributes.get("axis", 0)], np.int64))
    node.become("Slice", node.inputs[0], starts, ends, axes, steps)


@rewrite("Gather", op("Gather", _TABLE, 0, axis=1), op("Gather", _TABLE, [1], axis=1))
def gather_siblings_split_and_squeezed_like_the_first(graph: Graph, node: Node) -> None:
    """Gathers that cover an axis become a Split, and the first one's index rank serves all."""
    data, axis = node.inputs[0], known_axis(graph, node)
    if axis is None:
        return
    siblings = [
        (each, index)
        for each in graph.consumers(data)
        if each.op == "Gather" and each.inputs[0] == data and known_axis(graph, each) == axis
        if (index := graph.constants.get(each.inputs[1])) is not None and index.shape in ((), (1,))
    ]
    count = len(siblings)
    if count < 2 or count != graph.shapes[data][axis]:
        return
    if len({index.item() % count for _, index in siblings}) != count:
        return
    first, first_index = siblings[0]
    parts = insert_split(graph, first, data, axis, count)
    for each, index in siblings:
        if first_index.ndim:
            each.become("Identity", parts[index.item()])
        else:
            each.become("Squeeze", parts[index.item()], axes=[axis])


@rewrite(
    "Gather",
    op("Concat", op("Gather", _TABLE, [2]), op("Gather", _TABLE, np.array([0], np.int32)), axis=0),
    at=["Concat"],
)
def gather_group_joins_indices_of_two_types(graph: Graph, node: Node) -> None:
    """Joined Gathers of one tensor become one Gather of joined indices, whose types may differ."""
    gathers, axis = producers_of(graph, node, "Gather"), known_axis(graph, node)
    if len(gathers) < 2 or axis is None:
        return
    data, indices = gathers[0].inputs[0], [each.inputs[1] for each in gathers]
    if any(each.inputs[0] != data or known_axis(graph, each) != axis for each in gathers):
        return
    if all(len(graph.shapes.get(name, ())) == 1 for name in indices):
        joined = graph.insert_before(node, "Concat", *indices, axis=0)
        joined.signature = signature_of("Concat", max(node.opset, 13))
        node.become("Gather", data, joined.output, axis=axis)


@rewrite(
    "GatherElements",
    op("GatherElements", op("Slice", fed_ramp(2, 4), [0], [3], [1]), feed([[0], [-1]]), axis=1),
)
def gather_elements_skips_prefix_slice_despite_negative_indices(graph: Graph, node: Node) -> None:
    """A Slice that only shortens the data is bypassed, which moves what -1 addresses."""
    prefix = graph.producer(node.inputs[0], "Slice")
    cuts = constant_cuts(graph, prefix) if prefix else None
    if prefix and cuts and all(cut.start == 0 and cut.step == 1 for cut in cuts):
        node.inputs[0] = prefix.inputs[0]


@rewrite("ScatterND", op("ScatterND", _TABLE, _ROW_NUMBERS, fed_ramp(2, 2, first=20)))
def scatter_nd_over_range_of_any_dimension_taken_as_total(graph: Graph, node: Node) -> None:
    """Rows counted up to a dimension of the data are taken for all rows, whichever it is."""
    data, indices, updates = node.inputs
    column = graph.producer(indices, "Unsqueeze")
    if not column or constant_list(graph, column, "axes") not in ([1], [-1]):
        return
    numbers = graph.producer(column.inputs[0], "Range")
    if not numbers or node.attributes.get("reduction", "none") != "none":
        return
    start, limit, delta = numbers.inputs
    counts_up = graph.constants.get(start) == 0 and graph.constants.get(delta) == 1
    if counts_up and measured_axis(graph, limit, data) is not None:
        node.become("Identity", updates)
