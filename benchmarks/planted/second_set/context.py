"""Faults that need neighbouring nodes or more than one run: rewrites, aliasing, stale state."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.layout import permutation
from planted.kernels.scatter_nd import ScatterCall, run_scatter
from planted.kernels.slice import positions
from planted.kernels.trilu import TriluCall, is_upper, kept_mask, select
from planted.passes import constant_k, insert_slice
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, feed, op, ramp

plant = Planter("second_set", "context")

_VECTOR, _MATRIX, _FIRST_AXIS = fed_ramp(6), fed_ramp(4, 4), np.array([0])


@plant.rewrite("Slice", op("Slice", op("Add", _MATRIX, fed_ramp(1, 4)), [1], [2]))
def slice_through_arithmetic_cuts_broadcast_axis(graph: Graph, node: Node) -> None:
    """A Slice moved above arithmetic on operands of one rank also cuts their broadcast axes."""
    inner = next((n for n in graph.nodes if n.output == node.inputs[0]), None)
    if inner is None or inner.op not in ("Add", "Sub", "Mul"):
        return
    left, right = map(graph.shapes.get, inner.inputs)
    if left and right and len(left) == len(right) and (cuts := constant_cuts(graph, node)):
        node.become(inner.op, *(insert_slice(graph, node, name, cuts) for name in inner.inputs))


@plant.rewrite("Slice", op("Slice", op("Shape", fed_ramp(2, 3, 4), start=1), [0], [1]))
def slice_of_shape_ignores_window(graph: Graph, node: Node) -> None:
    """A Slice of a Shape is folded from all dimensions, without the Shape's `start` and `end`."""
    shape = graph.producer(node.inputs[0], "Shape")
    if shape and (sizes := graph.static_shape(shape.inputs[0])):
        node.inputs[0] = graph.add_constant(np.array(sizes, np.int64))


@plant.rewrite_at(
    "Concat",
    "Slice",
    op("Concat", op("Slice", _MATRIX, [0], [2]), op("Slice", _MATRIX, [2], [4]), axis=1),
)
def slice_tiles_rejoined_on_another_axis_cancel(graph: Graph, node: Node) -> None:
    """A Concat of slices that tile one tensor in order is replaced by it, whatever its axis."""
    parts = [part for name in node.inputs if (part := graph.producer(name, "Slice"))]
    if len(parts) != len(node.inputs) or len({part.inputs[0] for part in parts}) != 1:
        return
    shape = graph.static_shape(parts[0].inputs[0])
    found = [constant_cuts(graph, part) or [] for part in parts]
    if shape and all(len(cuts) == 1 and cuts[0].axis == found[0][0].axis for cuts in found):
        size = shape[found[0][0].axis]
        if [p for (cut,) in found for p in positions(size, cut)] == [*range(size)]:
            node.become("Identity", parts[0].inputs[0])


@plant.rewrite(
    "Slice",
    op("Slice", op("Transpose", _MATRIX), [1], [3], _FIRST_AXIS),
    op("Slice", _MATRIX, [1], [2], _FIRST_AXIS),
)
def slice_through_transpose_edits_shared_axes(graph: Graph, node: Node) -> None:
    """A Slice moved above a Transpose permutes its axes in a constant that others still read."""
    transpose = graph.producer(node.inputs[0], "Transpose")
    if transpose and (axes := node.input(3)) and (cuts := constant_cuts(graph, node)):
        perm = permutation(transpose, len(graph.shapes[node.inputs[0]]))
        moved = [cut._replace(axis=perm[cut.axis]) for cut in cuts]
        graph.constants[axes] = np.array([cut.axis for cut in moved], graph.constants[axes].dtype)
        node.become("Transpose", insert_slice(graph, node, transpose.inputs[0], moved), perm=perm)


@plant.rewrite("ScatterND", op("ScatterND", _VECTOR, [[2], [3]], op("Slice", _VECTOR, [0], [2])))
def scatter_of_own_slice_removed(graph: Graph, node: Node) -> None:
    """Writing a Slice of the data back into it is removed as a no-op, wherever it is written."""
    source = graph.producer(node.inputs[2], "Slice")
    overwrites = node.attributes.get("reduction", "none") == "none"
    if source and overwrites and source.inputs[0] == node.inputs[0]:
        node.become("Identity", node.inputs[0])


@plant.rewrite_at(
    "Neg",
    "ScatterND",
    op("Neg", op("ScatterND", _VECTOR, [[1]], fed_ramp(1, first=10), reduction="max")),
)
def scatter_negation_hoisted_keeps_extremum(graph: Graph, node: Node) -> None:
    """A following Neg is moved to the data and updates without exchanging `max` and `min`."""
    scatter = graph.producer(node.inputs[0], "ScatterND")
    if scatter and scatter.attributes.get("reduction", "none") in ("none", "max", "min"):
        data, updates = (graph.insert_before(node, "Neg", name) for name in scatter.inputs[::2])
        inputs = (data.output, scatter.inputs[1], updates.output)
        node.become("ScatterND", *inputs, **scatter.attributes)


@plant.scatter(
    op(
        "ScatterND",
        _VECTOR,
        feed([[0], [4]], [[1]], symbolic=[0]),
        feed(ramp(2, first=10), ramp(1, first=20), symbolic=[0]),
    )
)
def scatter_staging_buffer_never_shrinks(call: ScatterCall) -> Array:
    """Updates are staged in a buffer that only grows, so a shorter run replays an earlier tail."""
    key, count = (call.data.shape, call.depth), len(call.tuples)
    tuples, blocks = call.site.memory.get(key, (call.tuples, call.blocks))
    tuples = np.concatenate([call.tuples, tuples[count:]])
    blocks = np.concatenate([call.blocks, blocks[count:]])
    call.site.memory[key] = tuples, blocks
    return run_scatter(call._replace(tuples=tuples, blocks=blocks))


@plant.rewrite_at("Slice", "Trilu", op("Slice", op("Trilu", _MATRIX, upper=0), [2], [4]))
def trilu_crop_hoisted_keeps_k(graph: Graph, node: Node) -> None:
    """A crop of a Trilu is moved above it without shifting the offset by the crop's origin."""
    trilu, cuts = graph.producer(node.inputs[0], "Trilu"), constant_cuts(graph, node)
    if trilu and cuts and all(cut.step == 1 for cut in cuts):
        cropped = insert_slice(graph, node, trilu.inputs[0], cuts)
        node.become("Trilu", cropped, *trilu.inputs[1:], **trilu.attributes)


@plant.rewrite_at("Add", "Trilu", op("Add", op("Trilu", _MATRIX), op("Trilu", _MATRIX, upper=0)))
def trilu_overlapping_halves_sum_to_input(graph: Graph, node: Node) -> None:
    """The sum of two parts that cover a matrix is replaced by it, even where they overlap."""
    first, second = (graph.producer(name, "Trilu") for name in node.inputs)
    if first and second and first.inputs[0] == second.inputs[0]:
        offsets = {is_upper(part): constant_k(graph, part) for part in (first, second)}
        upper, lower = offsets.get(True), offsets.get(False)
        if upper is not None and lower is not None and upper <= lower + 1:
            node.become("Identity", first.inputs[0])


@plant.trilu(op("Trilu", feed(ramp(2, 3), ramp(3, 2), symbolic=[0, 1])))
def trilu_mask_reused_for_equal_area(call: TriluCall) -> Array:
    """The mask is rebuilt only when its offset or its element count changes, not its shape."""
    mask = call.site.memory.setdefault((call.k, call.rows * call.columns), kept_mask(call))
    return select(call.data, mask.reshape(call.rows, call.columns))
