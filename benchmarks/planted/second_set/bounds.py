"""Faults at the corners of bounds, steps, offsets, index depth and integer limits."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.scatter_nd import ScatterCall, run_scatter
from planted.kernels.slice import Cut, SliceCall, positions, run_slice, take_cuts
from planted.kernels.trilu import TriluCall, run_trilu, select
from planted.machine_integers import INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN
from planted.witness import fed_ramp, op

plant = Planter("second_set", "bounds")


def _kept(call: SliceCall, cut: Cut) -> range:
    return positions(call.data.shape[cut.axis], cut)


@plant.slice(op("Slice", fed_ramp(5), [2], [-3], [0], [2]))
def slice_empty_strided_span_yields_one(call: SliceCall) -> Array:
    """A forward length is (span - 1) / step + 1, truncated, so an empty span gives one element."""

    def truncated(cut: Cut) -> Cut:
        kept = _kept(call, cut)
        if cut.step > 1 and kept.start == kept.stop:
            return Cut(kept.start, kept.start + 1, cut.axis, 1)
        return cut

    return take_cuts(call.data, list(map(truncated, call.cuts)))


@plant.slice(op("Slice", fed_ramp(4), [-1], [INT64_MIN], [0], [-4]))
def slice_backward_step_clamped_like_a_bound(call: SliceCall) -> Array:
    """A backward step is limited to size - 1, so one that should leap out lands on element 0."""
    cuts = [
        cut._replace(step=max(cut.step, min(1 - call.data.shape[cut.axis], -1)))
        for cut in call.cuts
    ]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(3, 4), [1, -1], [3, INT64_MIN], [0, 1], [1, -1]))
def slice_reversed_inner_axis_joins_block(call: SliceCall) -> Array:
    """Axes after the last shortened one are copied as one block, even if they are reversed."""
    shortened = [c.axis for c in call.cuts if len(_kept(call, c)) < call.data.shape[c.axis]]
    if not shortened:
        return run_slice(call)
    return take_cuts(call.data, [cut for cut in call.cuts if cut.axis <= max(shortened)])


@plant.slice(op("Slice", fed_ramp(3, 4), [3, 1], [INT64_MAX, 3]))
def slice_start_past_end_skips_later_cuts(call: SliceCall) -> Array:
    """A forward start beyond the axis ends the loop early, so later axes keep their full size."""
    for count, cut in enumerate(call.cuts, 1):
        if cut.step > 0 and cut.start >= call.data.shape[cut.axis]:
            return take_cuts(call.data, call.cuts[:count])
    return run_slice(call)


@plant.scatter(op("ScatterND", fed_ramp(2, 1, 2, 1, 3), [[1, 0, 1, 0, 2]], fed_ramp(1, first=50)))
def scatter_fifth_component_read_as_zero(call: ScatterCall) -> Array:
    """A tuple is loaded into a vector of four lanes, so later components count as 0."""
    tuples = call.tuples.copy()
    tuples[:, 4:] = 0
    return run_scatter(call._replace(tuples=tuples))


@plant.scatter(op("ScatterND", fed_ramp(6), [[1], [3], [2], [4]], fed_ramp(4, first=10)))
def scatter_row_run_judged_by_its_ends(call: ScatterCall) -> Array:
    """Rows whose first is least and last is greatest, with no gap, are written as if in order."""
    if call.depth != 1 or call.reduction != "none" or not len(call.tuples):
        return run_scatter(call)
    rows = call.tuples[:, 0]
    first, last = int(rows[0]), int(rows[-1])
    if (first, last) == (rows.min(), rows.max()) and last - first + 1 == len(rows):
        call = call._replace(tuples=np.arange(first, last + 1)[:, None])
    return run_scatter(call)


@plant.scatter(
    op("ScatterND", fed_ramp(3), np.zeros((2, 0), np.int64), fed_ramp(2, 3), reduction="add")
)
def scatter_depth_zero_combines_first_only(call: ScatterCall) -> Array:
    """Empty tuples are lowered to one elementwise operation, which uses only the first update."""
    return run_scatter(call.only(slice(1)) if call.depth == 0 else call)


@plant.trilu(op("Trilu", fed_ramp(3, 3), INT32_MIN))
def trilu_column_minus_saturated_k_overflows(call: TriluCall) -> Array:
    """The offset is saturated to int32, where column - k still wraps for very negative k."""
    k = np.int32(min(max(call.k, INT32_MIN), INT32_MAX))
    last_row = np.arange(call.columns, dtype=np.int32) - k
    row = np.arange(call.rows)[:, None]
    return select(call.data, row <= last_row if call.upper else row >= last_row)


@plant.trilu(op("Trilu", fed_ramp(2, 140), 130))
def trilu_k_saturated_to_a_byte(call: TriluCall) -> Array:
    """The offset is saturated to a signed byte, which matters only inside a long matrix."""
    return run_trilu(call._replace(k=min(max(call.k, -128), 127)))


@plant.trilu(op("Trilu", fed_ramp(2, 4, 1), -2))
def trilu_batched_single_column_read_as_row(call: TriluCall) -> Array:
    """A batch of one-column matrices shares the vector path, which masks each one as a row."""
    if call.columns != 1 or call.data.ndim == 2:
        return run_trilu(call)
    return run_trilu(call._replace(data=call.data.swapaxes(-1, -2))).reshape(call.data.shape)
