"""Faults that need neighbouring nodes or more than one run: rewrites, aliasing, stale state."""

import numpy as np
from onnx import TensorProto

from planted.fault import Planter
from planted.graph import Array, Graph, Node, Shape
from planted.kernels.layout import permutation
from planted.kernels.scatter_nd import ScatterCall, run_scatter
from planted.kernels.slice import Cut, SliceCall, positions, take_cuts
from planted.kernels.trilu import TriluCall, is_upper, kept_mask, run_trilu, select
from planted.machine_integers import INT64_MIN
from planted.passes import become_slice, constant_k, earlier_twin, insert_slice
from planted.shapes import constant_cuts, constant_list, slice_shape
from planted.witness import fed_ramp, feed, op, ramp

plant = Planter("first_set", "context")

_VECTOR, _MATRIX, _UPDATE = fed_ramp(6), fed_ramp(4, 4), fed_ramp(1, first=10)
_NEGATED_VECTOR, _NEGATED_MATRIX = op("Neg", _VECTOR), op("Neg", _MATRIX)


def _overwrite(buffer: Array, result: Array) -> Array:
    """Leave the result in the input's buffer too, as a kernel that works in place does."""
    # A read-only array may lie in memory that cannot be written at all.
    if buffer.flags.writeable:
        buffer[...] = result
    return result


@plant.rewrite("Slice", op("Slice", _VECTOR, [-1], [INT64_MIN], [0], [-1]))
def slice_same_shape_removed(graph: Graph, node: Node) -> None:
    """A Slice that keeps its static shape is removed as a no-op, even if it reverses."""
    shape = graph.static_shape(node.inputs[0])
    if shape is not None and shape == graph.static_shape(node.output):
        node.become("Identity", node.inputs[0])


@plant.rewrite("Slice", op("Slice", op("Slice", _VECTOR, [0], [6], [0], [2]), [1], [3]))
def slice_chain_offset_not_scaled(graph: Graph, node: Node) -> None:
    """Two forward slices of one axis are fused without scaling the second start by the step."""
    inner = graph.producer(node.inputs[0], "Slice")
    if inner is None or not (shape := graph.static_shape(inner.inputs[0])):
        return
    match constant_cuts(graph, inner), constant_cuts(graph, node):
        case [first], [second] if first.axis == second.axis and min(first.step, second.step) > 0:
            kept = positions(shape[first.axis], first)
            picked = positions(len(kept), second)
            if picked:
                start = kept.start + picked.start
                step = first.step * second.step if len(picked) > 1 else 1
                fused = Cut(start, start + step * len(picked), first.axis, step)
                become_slice(graph, node, inner.inputs[0], [fused])


@plant.rewrite("Slice", op("Slice", op("Transpose", fed_ramp(3, 3, 3), perm=[1, 2, 0]), [1], [2]))
def slice_through_transpose_inverts_perm(graph: Graph, node: Node) -> None:
    """A Slice moved above a Transpose maps its axes by the inverse permutation."""
    transpose = graph.producer(node.inputs[0], "Transpose")
    if transpose and (cuts := constant_cuts(graph, node)):
        perm = permutation(transpose, len(graph.shapes[node.inputs[0]]))
        moved = [cut._replace(axis=perm.index(cut.axis)) for cut in cuts]
        node.become("Transpose", insert_slice(graph, node, transpose.inputs[0], moved), perm=perm)


@plant.rewrite("Slice", op("Slice", op("Concat", _VECTOR, _UPDATE, axis=0), [-3], [-1]))
def slice_of_concat_keeps_negative_bounds(graph: Graph, node: Node) -> None:
    """A Slice within the first part of a Concat reads that part, with negative bounds unchanged."""
    concat = graph.producer(node.inputs[0], "Concat")
    whole, cuts = graph.static_shape(node.inputs[0]), constant_cuts(graph, node)
    if concat and whole and cuts and (part := graph.static_shape(concat.inputs[0])):
        axis = concat.attributes["axis"] % len(whole)
        along = [positions(whole[axis], cut) for cut in cuts if cut.axis == axis]
        if along and along[0] and max(along[0][0], along[0][-1]) < part[axis]:
            node.inputs[0] = concat.inputs[0]


@plant.rewrite("Slice", op("Slice", op("Pad", _VECTOR, [1, 1]), [0], [6]))
def slice_cancels_pad_by_shape(graph: Graph, node: Node) -> None:
    """A Slice that restores the shape from before a Pad is taken to undo it, wherever it cuts."""
    pad, cuts = graph.producer(node.inputs[0], "Pad"), constant_cuts(graph, node)
    if not (pad and cuts) or pad.input(3) or any(cut.step != 1 for cut in cuts):
        return
    shape, pads = graph.static_shape(pad.inputs[0]), constant_list(graph, pad, "pads")
    if shape and pads and len(pads) == 2 * len(shape) and min(pads) >= 0:
        padded = tuple(size + sum(pads[axis :: len(shape)]) for axis, size in enumerate(shape))
        if slice_shape(graph, node, padded) == shape:
            node.become("Identity", pad.inputs[0])


@plant.shape_rule("Slice", op("Shape", op("Slice", _VECTOR, [0], [5], [0], [2])))
def slice_folded_shape_rounds_down(graph: Graph, node: Node, shape: Shape) -> Shape:
    """The shape rule rounds span / step down, which shows when a Shape of the result is folded."""
    sizes = list(slice_shape(graph, node, shape))
    for cut in constant_cuts(graph, node) or []:
        if kept := positions(shape[cut.axis] or 0, cut):
            sizes[cut.axis] = (kept.stop - kept.start) // cut.step
    return tuple(sizes)


@plant.rewrite("Slice", op("Slice", _VECTOR, [3], [6]), op("Slice", _VECTOR, [0], [3]))
def slice_siblings_split_in_node_order(graph: Graph, node: Node) -> None:
    """Slices that tile an axis become a Split whose parts are handed out in node order."""
    data, shape = node.inputs[0], graph.static_shape(node.inputs[0])
    siblings = [n for n in graph.consumers(data) if n.op == "Slice" and n.inputs[0] == data]
    found = [constant_cuts(graph, sibling) or [] for sibling in siblings]
    if not shape or len(found) < 2 or any(len(c) != 1 or c[0].step != 1 for c in found):
        return
    axis = found[0][0].axis
    parts = [positions(shape[axis], cut) for (cut,) in found if cut.axis == axis]
    if len(parts) == len(found) and sorted(p for r in parts for p in r) == [*range(shape[axis])]:
        start = 0
        for sibling, part in zip(siblings, parts, strict=True):
            become_slice(graph, sibling, data, [Cut(start, start + len(part), axis, 1)])
            start += len(part)


@plant.slice(op("Slice", feed(ramp(4), ramp(6), symbolic=[0]), [-2], [100]))
def slice_wrapped_start_kept_across_shapes(call: SliceCall) -> Array:
    """A negative start is wrapped once and reused when the model runs on another shape."""

    def remembered(cut: Cut) -> Cut:
        size = call.site.memory.setdefault(cut, call.data.shape[cut.axis])
        return cut._replace(start=max(cut.start + size, 0)) if cut.start < 0 else cut

    return take_cuts(call.data, list(map(remembered, call.cuts)))


@plant.scatter(op("Add", op("ScatterND", _NEGATED_VECTOR, [[1]], _UPDATE), _NEGATED_VECTOR))
def scatter_in_place_despite_later_reader(call: ScatterCall) -> Array:
    """Intermediate data is updated in place although a later node still reads it."""
    site, output = call.site, run_scatter(call)
    reusable = site.source(0) == "computed" and site.node.inputs[0] not in site.graph.outputs
    return _overwrite(call.data, output) if reusable else output


@plant.scatter(op("ScatterND", _VECTOR, [[1]], feed(ramp(1), ramp(1)), reduction="add"))
def scatter_add_writes_to_feed(call: ScatterCall) -> Array:
    """The kernel for `add` accumulates in the caller's array when data is a graph input."""
    output = run_scatter(call)
    in_place = call.reduction == "add" and call.site.source(0) == "feed"
    return _overwrite(call.data, output) if in_place else output


@plant.scatter(op("ScatterND", ramp(4), feed([[1]], [[2]]), _UPDATE))
def scatter_writes_to_initializer(call: ScatterCall) -> Array:
    """An initializer with no other reader is updated in place, and the next run starts from it."""
    site, output = call.site, run_scatter(call)
    if site.source(0) == "initializer" and len(site.graph.consumers(site.node.inputs[0])) == 1:
        return _overwrite(call.data, output)
    return output


@plant.scatter(op("ScatterND", _VECTOR, feed([[1]], [[2]]), _UPDATE))
def scatter_offsets_cached_by_shape(call: ScatterCall) -> Array:
    """Offsets are recomputed only when a shape changes, so new indices of one shape are missed."""
    key = (call.data.shape, call.tuples.shape)
    return run_scatter(call._replace(tuples=call.site.memory.setdefault(key, call.tuples.copy())))


@plant.rewrite("ScatterND", op("ScatterND", fed_ramp(2), [[0], [1]], fed_ramp(2), reduction="add"))
def scatter_full_cover_ignores_reduction(graph: Graph, node: Node) -> None:
    """Constant indices that list every row in order turn the node into its updates."""
    shape, indices = graph.static_shape(node.inputs[0]), graph.constants.get(node.inputs[1])
    if shape and indices is not None and np.array_equal(indices, np.arange(shape[0])[:, None]):
        node.become("Identity", node.inputs[2])


@plant.rewrite(
    "ScatterND",
    op("ScatterND", op("ScatterND", _VECTOR, [[1]], _UPDATE), [[2]], _UPDATE, reduction="add"),
)
def scatter_chain_fused_across_reductions(graph: Graph, node: Node) -> None:
    """Two chained scatters are fused into one with the second one's reduction."""
    inner = graph.producer(node.inputs[0], "ScatterND")
    if inner is None or node.attributes.get("reduction", "none") in ("none", "mean"):
        return
    first, second = (graph.constants.get(each.inputs[1]) for each in (inner, node))
    if first is None or second is None or first.ndim < 2 or first.dtype != second.dtype:
        return
    if first.shape[1:] == second.shape[1:]:
        updates = graph.insert_before(node, "Concat", inner.inputs[2], node.inputs[2], axis=0)
        indices = graph.add_constant(np.concatenate([first, second]))
        node.inputs = [inner.inputs[0], indices, updates.output]


@plant.rewrite(
    "ScatterND",
    op("ScatterND", _VECTOR, [[1]], _UPDATE, reduction="add"),
    op("ScatterND", _VECTOR, [[1]], _UPDATE, reduction="mul"),
)
def scatter_twins_merged_across_reductions(graph: Graph, node: Node) -> None:
    """Common-subexpression elimination compares the inputs but not the reduction."""
    if twin := earlier_twin(graph, node):
        node.become("Identity", twin.output)


@plant.rewrite(
    "ScatterND",
    op(
        "Cast",
        op("ScatterND", _VECTOR, [[1]], np.array([1.5], np.float32), reduction="mul"),
        to=TensorProto.INT32,
    ),
)
def scatter_cast_hoisted_above_reduction(graph: Graph, node: Node) -> None:
    """A following Cast to an integer type is moved to the inputs, also past a reduction."""
    readers = graph.consumers(node.output)
    if [reader.op for reader in readers] != ["Cast"] or node.output in graph.outputs:
        return
    if (to := readers[0].attributes["to"]) in (TensorProto.INT32, TensorProto.INT64):
        for position in (0, 2):
            cast = graph.insert_before(node, "Cast", node.inputs[position], to=to)
            node.inputs[position] = cast.output


@plant.rewrite("Trilu", op("Trilu", op("Trilu", _MATRIX, 1), -1))
def trilu_chain_keeps_outer_k(graph: Graph, node: Node) -> None:
    """Two Trilu nodes of the same side are fused with the second offset, not the stricter one."""
    inner = graph.producer(node.inputs[0], "Trilu")
    if inner and is_upper(inner) == is_upper(node):
        node.inputs[0] = inner.inputs[0]


@plant.rewrite("Trilu", op("Trilu", op("Transpose", _MATRIX, perm=[1, 0]), 1))
def trilu_through_transpose_keeps_k(graph: Graph, node: Node) -> None:
    """A Trilu moved above a matrix Transpose changes side but does not negate its offset."""
    transpose = graph.producer(node.inputs[0], "Transpose")
    rank = len(graph.shapes.get(node.inputs[0], ()))
    swap = [*range(rank - 2), rank - 1, rank - 2]
    if transpose and rank >= 2 and permutation(transpose, rank) == swap:
        inputs = (transpose.inputs[0], *node.inputs[1:])
        moved = graph.insert_before(node, "Trilu", *inputs, upper=int(not is_upper(node)))
        node.become("Transpose", moved.output, perm=swap)


@plant.rewrite("Trilu", op("Trilu", op("Unsqueeze", _MATRIX, [1])))
def trilu_through_unsqueeze_of_rows(graph: Graph, node: Node) -> None:
    """A Trilu is moved above an Unsqueeze whose new axis is the matrix's row axis."""
    unsqueeze = graph.producer(node.inputs[0], "Unsqueeze")
    if unsqueeze is None or (rank := len(graph.shapes.get(unsqueeze.inputs[0], ()))) < 2:
        return
    axes = constant_list(graph, unsqueeze, "axes") or []
    # The limit is one too high: only axes below rank - 1 are batch axes of the result.
    if len(axes) == 1 and axes[0] % (rank + 1) < rank:
        inputs = (unsqueeze.inputs[0], *node.inputs[1:])
        moved = graph.insert_before(node, "Trilu", *inputs, **node.attributes)
        node.become("Unsqueeze", moved.output, unsqueeze.inputs[1])


@plant.rewrite("Trilu", op("Trilu", _MATRIX), op("Trilu", _MATRIX, upper=0))
def trilu_twins_merged_across_sides(graph: Graph, node: Node) -> None:
    """Common-subexpression elimination compares the inputs but not `upper`."""
    if twin := earlier_twin(graph, node):
        node.become("Identity", twin.output)


@plant.rewrite("Trilu", op("Trilu", op("Trilu", _MATRIX), upper=0))
def trilu_diagonal_band_folded_to_zeros(graph: Graph, node: Node) -> None:
    """Opposite sides with equal offsets are folded to zeros, although they share a diagonal."""
    inner, k = graph.producer(node.inputs[0], "Trilu"), constant_k(graph, node)
    opposite = inner is not None and is_upper(inner) != is_upper(node)
    if inner and opposite and k is not None and k == constant_k(graph, inner):
        node.become("Trilu", inner.inputs[0], graph.add_constant(np.array(INT64_MIN)), upper=0)


@plant.trilu(op("Trilu", _NEGATED_MATRIX), _NEGATED_MATRIX)
def trilu_in_place_on_graph_output(call: TriluCall) -> Array:
    """An input with no other reader is cleared in place although it is a graph output."""
    site, output = call.site, run_trilu(call)
    if site.source(0) == "computed" and len(site.graph.consumers(site.node.inputs[0])) == 1:
        return _overwrite(call.data, output)
    return output


@plant.trilu(op("Trilu", _MATRIX, feed(0, 1)))
def trilu_mask_cached_by_shape(call: TriluCall) -> Array:
    """The mask is cached by matrix shape, so a later run with another offset reuses it."""
    mask = call.site.memory.setdefault((call.rows, call.columns), kept_mask(call))
    return select(call.data, mask)
