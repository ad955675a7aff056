"""Faults that depend on how a model spells its arguments, and not on what they mean."""

import math

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.scatter_nd import ScatterCall, run_scatter
from planted.kernels.slice import SliceCall, run_slice, take_cuts
from planted.kernels.trilu import TriluCall, kept_mask, run_trilu, select
from planted.witness import ConstantNode, fed_ramp, feed, op, ramp

plant = Planter("first_set", "form")


def _int32(values: object) -> Array:
    return np.array(values, np.int32)


def _without_steps(call: SliceCall) -> Array:
    return take_cuts(call.data, [cut._replace(step=1) for cut in call.cuts])


@plant.slice(op("Slice", fed_ramp(4, 4), [0, 0], [4, 4], [1, 0], [2, 1]))
def slice_sorting_axes_forgets_steps(call: SliceCall) -> Array:
    """Starts and ends are sorted by axis, but the steps stay in the order given."""
    ordered = sorted(call.cuts, key=lambda cut: cut.axis)
    cuts = [cut._replace(step=given.step) for cut, given in zip(ordered, call.cuts, strict=True)]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(3, 4), [1], [3], feed([-1])))
def slice_fed_negative_axis_ignored(call: SliceCall) -> Array:
    """Axes are wrapped only at load time, so a negative one that is fed matches no axis."""
    axes = call.lists[2] if len(call.lists) > 2 else None
    if axes is None or call.site.is_constant(3):
        return run_slice(call)
    return take_cuts(call.data, [cut for cut, a in zip(call.cuts, axes, strict=True) if a >= 0])


@plant.slice(op("Slice", fed_ramp(6), [0], [6], None, [2]))
def slice_inputs_end_at_empty_name(call: SliceCall) -> Array:
    """Reading inputs stops at the first empty name, so steps after skipped axes are lost."""
    return _without_steps(call) if call.site.source(3) == "empty name" else run_slice(call)


@plant.slice(op("Slice", fed_ramp(5), _int32([0]), _int32([-1])))
def slice_int32_ends_zero_extended(call: SliceCall) -> Array:
    """Ends of type int32 are widened without their sign."""
    ends = call.lists[1] if call.lists else None
    if ends is None or ends.dtype != np.int32:
        return run_slice(call)
    return take_cuts(call.data, [cut._replace(end=cut.end % 2**32) for cut in call.cuts])


@plant.slice(op("Slice", fed_ramp(3, 4), starts=[1], ends=[3]), opset=9)
def slice_attribute_form_defaults_to_last_axes(call: SliceCall) -> Array:
    """Before opset 10, missing axes are taken to be the trailing ones."""
    if call.site.node.opset >= 10 or "axes" in call.site.node.attributes:
        return run_slice(call)
    shift = call.data.ndim - len(call.cuts)
    return take_cuts(call.data, [cut._replace(axis=cut.axis + shift) for cut in call.cuts])


@plant.slice(op("Slice", feed(ramp(5), symbolic=[0]), [0], [-1]))
def slice_negative_end_resolved_on_dynamic_axis(call: SliceCall) -> Array:
    """A constant negative end is resolved at load time, with -1 for a size not yet known."""
    site = call.site
    if site.source(2) in ("feed", "computed"):
        return run_slice(call)
    cuts = [
        cut._replace(end=cut.end - 1) if cut.end < 0 and site.is_dynamic(0, cut.axis) else cut
        for cut in call.cuts
    ]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(6), [0], [6], [0], feed([2])))
def slice_static_path_overlooks_fed_steps(call: SliceCall) -> Array:
    """Constant starts and ends select a static kernel, whose steps default to 1 if not constant."""
    site = call.site
    static = site.is_constant(1) and site.is_constant(2)
    return _without_steps(call) if static and not site.is_constant(4) else run_slice(call)


@plant.rewrite("Slice", op("Slice", fed_ramp(5), feed([2], default=[0]), [4]))
def slice_overridable_initializer_frozen(graph: Graph, node: Node) -> None:
    """A bound with an initializer is folded although it is a graph input and may be fed."""
    node.inputs[1:] = [
        graph.add_constant(graph.defaults[name]) if name in graph.defaults else name
        for name in node.inputs[1:]
    ]


@plant.scatter(op("ScatterND", fed_ramp(4), ConstantNode([[-1]]), fed_ramp(1, first=10)))
def scatter_constant_node_indices_clipped(call: ScatterCall) -> Array:
    """Indices from a Constant node bypass the pass that wraps them, and are clipped at 0."""
    if call.site.source(1) == "Constant":
        call = call._replace(tuples=np.maximum(call.tuples, 0))
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(4), [[2]], fed_ramp(1, first=9), reduction="mul"), opset=16)
def scatter_version_16_mul_adds(call: ScatterCall) -> Array:
    """The kernel registered for opsets 16 and 17 maps `mul` to `add`."""
    if call.site.node.opset < 18 and call.reduction == "mul":
        call = call._replace(reduction="add")
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(4), _int32([[-1]]), fed_ramp(1, first=10)), opset=29)
def scatter_int32_negative_indices_skipped(call: ScatterCall) -> Array:
    """Indices of type int32 are read as unsigned, so negative ones are skipped as too large."""
    if call.tuples.dtype == np.int32:
        call = call.only(np.flatnonzero((call.tuples >= 0).all(axis=1)))
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(4), [[2]], fed_ramp(1, first=10), reduction="none"))
def scatter_explicit_none_adds(call: ScatterCall) -> Array:
    """A reduction attribute selects the reducing kernel, where "none" falls through to `add`."""
    if call.site.node.attributes.get("reduction") == "none":
        call = call._replace(reduction="add")
    return run_scatter(call)


@plant.scatter(op("ScatterND", np.zeros(3, np.float32), [[1], [1]], fed_ramp(2), reduction="add"))
def scatter_add_into_constant_zeros_overwrites(call: ScatterCall) -> Array:
    """Adding into constant zeros is lowered to a plain write, which loses duplicates."""
    if call.reduction == "add" and call.site.is_constant(0) and not call.data.any():
        call = call._replace(reduction="none")
    return run_scatter(call)


@plant.scatter(
    op("ScatterND", fed_ramp(4), feed([[[0]], [[2]]], symbolic=[0]), fed_ramp(2, 1, first=10))
)
def scatter_dynamic_index_batch_taken_as_one(call: ScatterCall) -> Array:
    """For indices of rank 3 or more, a dynamic first dimension is compiled as a batch of 1."""
    if len(call.batch_shape) > 1 and call.site.is_dynamic(1, 0):
        call = call.only(slice(math.prod(call.batch_shape[1:])))
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(4), [[3], [0]], ramp(2, first=10)))
def scatter_prepacking_sorts_only_indices(call: ScatterCall) -> Array:
    """When indices and updates are both constant, row indices are sorted without their updates."""
    if call.depth == 1 and call.site.is_constant(1) and call.site.is_constant(2):
        call = call._replace(tuples=np.sort(call.tuples, axis=0))
    return run_scatter(call)


@plant.trilu(op("Trilu", fed_ramp(3, 3), None))
def trilu_empty_name_looked_up(call: TriluCall) -> Array:
    """The presence of k is judged by counting inputs, so an empty name is looked up and fails."""
    if call.site.source(1) == "empty name":
        raise KeyError("no value is named ''")
    return run_trilu(call)


@plant.trilu(op("Trilu", fed_ramp(3, 3), ConstantNode(-1)))
def trilu_constant_node_k_loses_sign(call: TriluCall) -> Array:
    """An offset from a Constant node is folded into an attribute that holds only its size."""
    return run_trilu(call._replace(k=abs(call.k)) if call.site.source(1) == "Constant" else call)


@plant.trilu(op("Trilu", fed_ramp(3, 3)))
def trilu_one_input_form_defaults_to_lower(call: TriluCall) -> Array:
    """The converter for nodes without k reads a missing `upper` attribute as 0."""
    if call.site.source(1) == "omitted" and "upper" not in call.site.node.attributes:
        call = call._replace(upper=False)
    return run_trilu(call)


@plant.trilu(op("Trilu", fed_ramp(3, 3), op("Neg", feed(1))))
def trilu_computed_k_taken_as_zero(call: TriluCall) -> Array:
    """An offset that another node computes is found in no table and falls back to 0."""
    return run_trilu(call._replace(k=0) if call.site.source(1) == "computed" else call)


@plant.trilu(op("Trilu", feed(ramp(2, 4), symbolic=[0, 1]), upper=0))
def trilu_dynamic_matrix_assumed_square(call: TriluCall) -> Array:
    """Two dynamic matrix dimensions are taken to be equal, so extra columns go unmasked."""
    mask = kept_mask(call)
    if call.site.is_dynamic(0, -2) and call.site.is_dynamic(0, -1):
        mask[:, call.rows :] = True
    return select(call.data, mask)


@plant.trilu(op("Trilu", feed(ramp(2, 3, 3), symbolic=[0])))
def trilu_dynamic_batch_taken_as_one(call: TriluCall) -> Array:
    """With static matrices, a dynamic first dimension is compiled as 1; the rest is only copied."""
    output, site = run_trilu(call), call.site
    if site.is_dynamic(0, 0) and not (site.is_dynamic(0, -2) or site.is_dynamic(0, -1)):
        output[1:] = call.data[1:]
    return output


@plant.trilu(op("Trilu", fed_ramp(3, 3), upper=0), opset=24)
def trilu_opset_downgrade_drops_upper(call: TriluCall) -> Array:
    """Models newer than opset 23 pass through a version converter that drops `upper`."""
    return run_trilu(call._replace(upper=True) if call.site.node.opset > 23 else call)
