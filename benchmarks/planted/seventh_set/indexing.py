"""Rules over gathers and scatters, and over the nodes that compute their indices."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, producer_among
from planted.kernels.arguments import axis_of
from planted.kernels.gather_nd import batch_dims_of
from planted.machine_integers import INT32_MAX
from planted.passes import insert_slice
from planted.seventh_set.planting import rewrite
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, feed, op

_VECTOR, _MATRIX, _PLACES = fed_ramp(6), fed_ramp(2, 3), feed([4, 1])


def _overwrites(scatter: Node) -> bool:
    return bool(scatter.attributes.get("reduction", "none") == "none")


@rewrite("Gather", op("Gather", op("Slice", _VECTOR, [1], [4]), [0, -1]))
def gather_of_slice_offsets_negative_indices(graph: Graph, node: Node) -> None:
    """A forward Slice is folded into constant indices, as if all of them counted from its start."""
    inner, indices = graph.producer(node.inputs[0], "Slice"), graph.constants.get(node.inputs[1])
    if not inner or indices is None:
        return
    match constant_cuts(graph, inner):
        case [cut] if 0 <= cut.start < INT32_MAX and 0 < cut.step < INT32_MAX:
            if cut.axis == axis_of(node, len(graph.shapes[inner.inputs[0]])):
                moved = np.asarray(cut.start + indices.astype(np.int64) * cut.step)
                node.inputs = [inner.inputs[0], graph.add_constant(moved)]


@rewrite(
    "Gather", op("Gather", op("Gather", _MATRIX, feed([[0, 1], [2, 0]]), axis=-1), [1, 0], axis=-1)
)
def gather_chain_composed_on_equal_negative_axes(graph: Graph, node: Node) -> None:
    """Gathers of one written axis compose, though a negative one moves if the first adds axes."""
    inner = graph.producer(node.inputs[0], "Gather")
    if not inner or inner.attributes.get("axis", 0) != node.attributes.get("axis", 0):
        return
    if graph.shapes.get(inner.inputs[1]):
        composed = graph.insert_before(node, "Gather", inner.inputs[1], node.inputs[1])
        node.inputs = [inner.inputs[0], composed.output]


@rewrite("GatherND", op("GatherND", _MATRIX, op("Unsqueeze", feed([2, 0]), [-1]), batch_dims=1))
def gather_nd_of_wrapped_indices_becomes_unbatched_gather(graph: Graph, node: Node) -> None:
    """Indices reshaped to tuples of one make it a Gather, which crosses batches and pairs none."""
    shape = graph.shapes.get(node.inputs[1])
    if shape and shape[-1] == 1 and producer_among(graph, node.inputs[1], RESHAPES):
        bare = graph.insert_before(node, "Squeeze", node.inputs[1], axes=[len(shape) - 1])
        node.become("Gather", node.inputs[0], bare.output, axis=batch_dims_of(node))


@rewrite(
    "GatherElements",
    op("Slice", op("GatherElements", _MATRIX, feed([[2, 0], [1, 2]]), axis=1), [1], [2]),
    at=["Slice"],
)
def gather_elements_crop_moved_to_indices_alone(graph: Graph, node: Node) -> None:
    """A crop of the result is made on the indices, though off the axis it must shift data too."""
    gather, cuts = graph.producer(node.inputs[0], "GatherElements"), constant_cuts(graph, node)
    if gather and cuts and all(cut.step == 1 for cut in cuts):
        cropped = insert_slice(graph, node, gather.inputs[1], cuts)
        node.become("GatherElements", gather.inputs[0], cropped, **gather.attributes)


@rewrite(
    "ScatterND",
    op(
        "ScatterND", _MATRIX, op("Unsqueeze", op("Range", 1, -1, -1), [1]), fed_ramp(2, 3, first=10)
    ),
)
def scatter_over_range_of_all_rows_ignores_order(graph: Graph, node: Node) -> None:
    """A scatter by a Range with an entry for each row gives its updates, even if that falls."""
    column = producer_among(graph, node.inputs[1], RESHAPES)
    rows = graph.producer(column.inputs[0], "Range") if column else None
    if not rows or not _overwrites(node) or any(n not in graph.constants for n in rows.inputs):
        return
    count = len(range(*(int(graph.constants[name]) for name in rows.inputs)))
    data, indices = (graph.shapes.get(name, ()) for name in node.inputs[:2])
    if data[:1] == (count,) and indices[1:] == (1,):
        node.become("Identity", node.inputs[2])


@rewrite(
    "ScatterElements",
    op(
        "ScatterElements",
        op("ScatterElements", _VECTOR, _PLACES, fed_ramp(2, first=10)),
        _PLACES,
        fed_ramp(2, first=20),
        reduction="add",
    ),
)
def scatter_elements_dead_store_judged_by_first_reduction(graph: Graph, node: Node) -> None:
    """A plain scatter is dead if the next has its indices, even one that reduces into them."""
    inner = graph.producer(node.inputs[0], "ScatterElements")
    rank = len(graph.shapes.get(node.inputs[0], ()))
    if not inner or not rank or axis_of(inner, rank) != axis_of(node, rank):
        return
    first, second = (graph.constants.get(each.inputs[1]) for each in (inner, node))
    equal = first is not None and second is not None and np.array_equal(first, second)
    if (equal or inner.inputs[1] == node.inputs[1]) and _overwrites(inner):
        node.inputs[0] = inner.inputs[0]


@rewrite(
    "Range",
    op("Gather", _MATRIX, op("Range", 0, op("Gather", op("Shape", _MATRIX), 0), 1), axis=1),
    at=["Gather"],
)
def range_up_to_any_own_size_makes_gather_a_copy(graph: Graph, node: Node) -> None:
    """A Gather by a count up to a size of its data is removed, whichever axis has that size."""
    count = graph.producer(node.inputs[1], "Range")
    if not count or [graph.constants.get(name) for name in count.inputs[::2]] != [0, 1]:
        return
    limit = graph.producer(count.inputs[1], "Gather")
    sizes = graph.producer(limit.inputs[0], "Shape") if limit else None
    if sizes and sizes.inputs[0] == node.inputs[0]:
        node.become("Identity", node.inputs[0])


@rewrite("Range", op("Add", op("Range", 0, feed(3), 1), [[5]]), at=["Add", "Mul"])
def range_absorbs_single_element_of_higher_rank(graph: Graph, node: Node) -> None:
    """An integer offset or factor moves into the bounds of a Range, and its own axes are lost."""
    for name, other in (node.inputs, node.inputs[::-1]):
        inner, value = graph.producer(name, "Range"), graph.constants.get(other)
        if not inner or value is None or value.size != 1 or value.dtype.kind != "i":
            continue
        if 0 < abs(value.item()) < 2**7:
            scalar, moved = graph.add_constant(value.reshape(())), 3 if node.op == "Mul" else 2
            bounds = [graph.insert_before(node, node.op, n, scalar) for n in inner.inputs[:moved]]
            node.become("Range", *(each.output for each in bounds), *inner.inputs[moved:])
            return
