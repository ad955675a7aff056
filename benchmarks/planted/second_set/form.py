"""Faults that depend on how a model spells its arguments, and not on what they mean."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.scatter_nd import ScatterCall, block_numbers, run_scatter, scatter_numbered
from planted.kernels.slice import SliceCall, run_slice, take_cuts
from planted.kernels.trilu import TriluCall, run_trilu
from planted.machine_integers import INT32_MAX, INT64_MAX, wrap_signed
from planted.witness import fed_ramp, feed, op, ramp

plant = Planter("second_set", "form")

_ONE = np.array([1])


@plant.slice(op("Slice", fed_ramp(2, 3, 3, 2), [0, 1, 0, 0], [2, 3, 1, 2], [0, 2, 1, 3]))
def slice_axes_judged_default_by_their_ends(call: SliceCall) -> Array:
    """A full list of axes from first to last is dropped as the default, whatever lies between."""
    cuts, rank = call.cuts, call.data.ndim
    if cuts and (len(cuts), cuts[0].axis, cuts[-1].axis) == (rank, 0, rank - 1):
        cuts = [cut._replace(axis=axis) for axis, cut in enumerate(cuts)]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", feed(ramp(5), symbolic=[0]), [0], [INT64_MAX], [0], [2]))
def slice_open_range_on_dynamic_axis_loses_step(call: SliceCall) -> Array:
    """On a dynamic axis, a constant cut from 0 to INT_MAX is pruned without a look at its step."""
    site = call.site
    if not (site.is_constant(1) and site.is_constant(2)):
        return run_slice(call)
    cuts = [
        cut
        for cut in call.cuts
        if cut.start or cut.end < INT32_MAX or cut.step < 0 or not site.is_dynamic(0, cut.axis)
    ]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(4), starts=[1], ends=[INT64_MAX]), opset=9)
def slice_attribute_ends_parsed_as_int(call: SliceCall) -> Array:
    """Before opset 10, `ends` goes through a parser of C ints, which turns INT64_MAX into -1."""
    if call.site.node.opset >= 10:
        return run_slice(call)
    return take_cuts(call.data, [cut._replace(end=wrap_signed(cut.end, 32)) for cut in call.cuts])


@plant.slice(op("Slice", fed_ramp(3, 4), _ONE, [3], _ONE))
def slice_starts_lost_when_name_is_reused(call: SliceCall) -> Array:
    """Roles are keyed by input name, so starts that also serve as axes or steps fall back to 0."""
    node = call.site.node
    if node.input(1) not in node.inputs[3:]:
        return run_slice(call)
    return take_cuts(call.data, [cut._replace(start=0) for cut in call.cuts])


@plant.scatter(op("ScatterND", feed(ramp(3, 4), symbolic=[1]), [[2, 1]], fed_ramp(1, first=50)))
def scatter_constant_offsets_use_placeholder_size(call: ScatterCall) -> Array:
    """Constant tuples are flattened at load time, with 1 in the strides for a dynamic size."""
    site, sizes = call.site, call.data.shape[: call.depth]
    dynamic = [axis for axis in range(1, call.depth) if site.is_dynamic(0, axis)]
    if not (dynamic and site.is_constant(1) and call.blocks.size):
        return run_scatter(call)
    numbers = np.zeros(len(call.tuples), np.int64)
    for axis, column in enumerate(np.unravel_index(block_numbers(call), sizes)):
        numbers = numbers * (1 if axis in dynamic else sizes[axis]) + column
    return scatter_numbered(call, numbers)


@plant.scatter(op("ScatterND", ramp(3), [[1], [1]], ramp(2, first=10), reduction="add"))
def scatter_constant_folder_buffers_reduction(call: ScatterCall) -> Array:
    """The constant folder gathers, combines and stores, so only a block's last update counts."""
    if not all(map(call.site.is_constant, range(3))):
        return run_scatter(call)
    _, from_back = np.unique(block_numbers(call)[::-1], return_index=True)
    return run_scatter(call.only(len(call.tuples) - 1 - from_back))


@plant.scatter(op("ScatterND", fed_ramp(3), [[1]], np.zeros(1, np.float32), reduction="mul"))
def scatter_constant_zero_updates_skipped(call: ScatterCall) -> Array:
    """Constant updates that are all zero are taken to be neutral for every reduction."""
    reduces = call.reduction != "none" and call.data.dtype.kind != "O"
    if reduces and call.site.is_constant(2) and not call.blocks.any():
        return call.data.copy()
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(3, 4), feed([[1]], symbolic=[1]), fed_ramp(1, 4, first=50)))
def scatter_dynamic_depth_compiled_as_full(call: ScatterCall) -> Array:
    """A dynamic last dimension of indices selects the element kernel, which copies one value."""
    if not (call.site.is_dynamic(1, -1) and call.blocks.size):
        return run_scatter(call)
    count = len(call.tuples)
    width = call.blocks.size // count
    elements = call._replace(
        data=call.data.reshape(-1),
        tuples=block_numbers(call)[:, None] * width,
        blocks=call.blocks.reshape(count, width)[:, 0],
    )
    return run_scatter(elements).reshape(call.data.shape)


@plant.trilu(op("Trilu", ramp(3, 3), feed(1)))
def trilu_constant_data_folded_without_fed_k(call: TriluCall) -> Array:
    """Constant data is enough to fold the node, with 0 for an offset that is only fed later."""
    folded = call.site.is_constant(0) and call.site.source(1) == "feed"
    return run_trilu(call._replace(k=0) if folded else call)


@plant.trilu(op("Trilu", feed(ramp(4, 3), symbolic=[0]), -2))
def trilu_constant_k_clamped_to_placeholder_rows(call: TriluCall) -> Array:
    """A constant offset is clamped to -rows at load time, with 1 for a dynamic row count."""
    if call.site.is_constant(1) and call.site.is_dynamic(0, -2):
        call = call._replace(k=max(call.k, -1))
    return run_trilu(call)
