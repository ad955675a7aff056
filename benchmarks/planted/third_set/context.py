"""Faults that need neighbouring nodes or more than one run: rewrites, aliasing, stale state."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node, Shape
from planted.kernels.arguments import axis_of
from planted.kernels.element_offsets import row_major_strides, strided_offsets
from planted.kernels.gather import GatherCall, run_gather
from planted.kernels.gather_elements import run_gather_elements
from planted.kernels.gather_nd import batch_dims_of
from planted.kernels.scatter_elements import ScatterElementsCall, run_scatter_elements, scatter_at
from planted.kernels.slice import positions
from planted.passes import earlier_twin, insert_slice
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, feed, op, ramp

plant = Planter("third_set", "context")

_VECTOR, _MATRIX, _PAIR = fed_ramp(4), fed_ramp(3, 3), fed_ramp(2, first=-9)
_NEGATED_VECTOR, _FED_INDICES, _TUPLES = op("Neg", _VECTOR), feed([-1, 0]), np.array([[2], [0]])


@plant.rewrite("Gather", op("Gather", op("Shape", fed_ramp(2, 3, 4), start=1), 0))
def gather_of_shape_ignores_start(graph: Graph, node: Node) -> None:
    """A constant Gather of a Shape reads the dimension directly, without adding `start`."""
    shape = graph.producer(node.inputs[0], "Shape")
    if shape and node.inputs[1] in graph.constants:
        attributes = {name: value for name, value in shape.attributes.items() if name != "start"}
        node.inputs[0] = graph.insert_before(node, "Shape", *shape.inputs, **attributes).output


@plant.rewrite("Gather", op("Gather", _MATRIX, [2, 0]), op("Gather", _MATRIX, [2, 0], axis=1))
def gather_twins_merged_across_axes(graph: Graph, node: Node) -> None:
    """Two Gathers of the same inputs are merged without a look at their axes."""
    if twin := earlier_twin(graph, node):
        node.become("Identity", twin.output)


@plant.gather(op("Gather", feed(ramp(2, 3), ramp(2, 3, first=10)), [2, 0], axis=1))
def gather_transposed_table_kept_between_runs(call: GatherCall) -> Array:
    """A matrix gathered by column is transposed once for each shape, as if it were a weight."""
    if (call.data.ndim, call.axis) != (2, 1):
        return run_gather(call)
    table = call.site.memory.setdefault(call.data.shape, call.data.T.copy())
    return run_gather(call._replace(data=table.T))


@plant.shape_rule(
    "GatherND", op("Shape", op("GatherND", fed_ramp(2, 3, 4), [[1], [0]], batch_dims=1))
)
def gather_nd_folded_shape_ignores_batch_dims(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """The shape rule skips no batch axes of data, which shows when a Shape is folded."""
    indices = graph.shapes.get(node.inputs[1], ())
    if not indices or indices[-1] is None:
        return None
    return (*indices[:-1], *shape[indices[-1] :])


@plant.rewrite(
    "GatherND", op("GatherND", op("ScatterND", _VECTOR, _TUPLES, _PAIR, reduction="add"), _TUPLES)
)
def gather_nd_of_scatter_forwards_updates(graph: Graph, node: Node) -> None:
    """Reading back what a ScatterND wrote gives its updates, even if it has a reduction."""
    scatter = graph.producer(node.inputs[0], "ScatterND")
    if scatter and scatter.inputs[1] == node.inputs[1] and not batch_dims_of(node):
        node.become("Identity", scatter.inputs[2])


@plant.gather_elements(
    op("GatherElements", feed(ramp(2, 3), ramp(2, 4), symbolic=[1]), [[0], [1]], axis=1)
)
def gather_elements_plan_keyed_by_indices_shape(call: GatherCall) -> Array:
    """Strides are planned again only when the shape of indices changes, not that of data."""
    strides = call.site.memory.setdefault(call.indices.shape, row_major_strides(call.data.shape))
    return call.data.take(strided_offsets(call.wrapped(), call.axis, strides), mode="clip")


@plant.gather_elements(
    op("GatherElements", _VECTOR, _FED_INDICES), op("GatherElements", _PAIR, _FED_INDICES)
)
def gather_elements_wraps_indices_in_place(call: GatherCall) -> Array:
    """Negative indices are wrapped in their own buffer, which others may read afterwards."""
    # A read-only array may lie in memory that cannot be written at all.
    if call.indices.flags.writeable:
        call.indices[...] = call.wrapped()
    return run_gather_elements(call)


@plant.scatter_elements(
    op("ScatterElements", _VECTOR, feed([0, 2], [2, 3]), _PAIR, reduction="mean"), opset=29
)
def scatter_elements_mean_counts_never_cleared(call: ScatterElementsCall) -> Array:
    """The counters of `mean` are zeroed only when allocated, so later runs divide by too much."""
    if call.reduction != "mean":
        return run_scatter_elements(call)
    offsets = call.offsets().ravel()
    earlier = call.site.memory.get(call.data.size, offsets[:0])
    call.site.memory[call.data.size] = np.concatenate([earlier, offsets])
    # A stale count has the effect of one more update of zero.
    stale = earlier[np.isin(earlier, offsets)]
    updates = np.concatenate([call.updates.ravel(), np.zeros(len(stale), call.data.dtype)])
    return scatter_at(call, np.concatenate([offsets, stale]), updates)


@plant.scatter_elements(op("ScatterElements", _NEGATED_VECTOR, [0, 2], _PAIR), _NEGATED_VECTOR)
def scatter_elements_reuses_buffer_of_graph_output(call: ScatterElementsCall) -> Array:
    """Computed data that no other node reads is overwritten, even if it is a graph output."""
    output, site = run_scatter_elements(call), call.site
    if site.source(0) == "computed" and len(site.graph.consumers(site.node.inputs[0])) == 1:
        call.data[...] = output
    return output


@plant.rewrite_at(
    "Slice",
    "ScatterElements",
    op("Slice", op("ScatterElements", _VECTOR, [0, -1], _PAIR), [0], [3]),
)
def scatter_elements_crop_hoisted_keeps_negative_indices(graph: Graph, node: Node) -> None:
    """A leading crop that holds every constant index is hoisted, though -1 then moves with it."""
    scatter, cuts = graph.producer(node.inputs[0], "ScatterElements"), constant_cuts(graph, node)
    shape = graph.static_shape(node.inputs[0])
    if not (scatter and shape and cuts and len(cuts) == 1):
        return
    indices, axis = graph.constants.get(scatter.inputs[1]), axis_of(scatter, len(shape))
    if indices is None or cuts[0].axis != axis:
        return
    kept = positions(shape[axis], cuts[0])
    if (kept.start, kept.step) == (0, 1) and (
        (-len(kept) <= indices) & (indices < len(kept))
    ).all():
        cropped = insert_slice(graph, node, scatter.inputs[0], cuts)
        node.become("ScatterElements", cropped, *scatter.inputs[1:], **scatter.attributes)
