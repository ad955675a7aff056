"""Faults at the corners of bounds, steps, offsets, index depth and integer limits."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import zeros_like
from planted.kernels.scatter_nd import ScatterCall, block_numbers, run_scatter, scatter_numbered
from planted.kernels.slice import Cut, SliceCall, positions, take_cuts
from planted.kernels.trilu import TriluCall, run_trilu, select
from planted.machine_integers import INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, wrap_signed
from planted.witness import fed_ramp, op

plant = Planter("first_set", "bounds")


@plant.slice(op("Slice", fed_ramp(4), [3], [INT64_MAX], [0], [-1]))
def slice_backward_end_max_runs_to_front(call: SliceCall) -> Array:
    """An end of INT_MAX is read as "to the end of the walk" even when the step is negative."""
    cuts = [
        cut._replace(end=INT64_MIN) if cut.step < 0 and cut.end in (INT32_MAX, INT64_MAX) else cut
        for cut in call.cuts
    ]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(4), [0], [2**32 + 1]))
def slice_bounds_narrowed_to_int32(call: SliceCall) -> Array:
    """Bounds other than the two int64 limits keep only their low 32 bits."""

    def narrow(bound: int) -> int:
        return bound if bound in (INT64_MIN, INT64_MAX) else wrap_signed(bound, 32)

    cuts = [cut._replace(start=narrow(cut.start), end=narrow(cut.end)) for cut in call.cuts]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(4), [0], [4], [0], [INT64_MAX]))
def slice_huge_step_overflows_length(call: SliceCall) -> Array:
    """The length is (span + step - 1) / step in int64, so a huge step gives nothing."""

    def overflowed(cut: Cut) -> Cut:
        kept = positions(call.data.shape[cut.axis], cut)
        overflows = kept.stop - kept.start + cut.step - 1 > INT64_MAX
        return Cut(0, 0, cut.axis, 1) if overflows else cut

    return take_cuts(call.data, list(map(overflowed, call.cuts)))


@plant.slice(op("Slice", fed_ramp(4), [3], [-5], [0], [-1]))
def slice_backward_end_clamped_to_zero(call: SliceCall) -> Array:
    """A backward end before the front is clamped to 0, unless it is a huge sentinel."""
    cuts = [
        cut._replace(end=0)
        if cut.step < 0 and INT32_MIN + 1 < cut.end < -call.data.shape[cut.axis]
        else cut
        for cut in call.cuts
    ]
    return take_cuts(call.data, cuts)


@plant.slice(op("Slice", fed_ramp(4), [4], [0], [0], [-1]))
def slice_backward_start_at_size_not_clamped(call: SliceCall) -> Array:
    """The clamp tests start > size, so a backward walk from exactly size begins outside."""
    data = call.data
    for cut in call.cuts:
        size = data.shape[cut.axis]
        if cut.step < 0 and cut.start == size and (kept := positions(size, cut)):
            beyond = zeros_like(data.take([0], cut.axis))
            walk = range(size, kept.stop, cut.step)
            data = np.concatenate([data, beyond], cut.axis).take(walk, cut.axis)
        else:
            data = take_cuts(data, [cut])
    return data if call.cuts else data.copy()


@plant.slice(op("Slice", fed_ramp(6), [5], [0], [0], [-2]))
def slice_backward_length_rounds_down(call: SliceCall) -> Array:
    """The length of a backward walk is rounded down, which loses a last partial stride."""

    def rounded(cut: Cut) -> Cut:
        kept = positions(call.data.shape[cut.axis], cut)
        if cut.step < 0 and len(kept) > 1 and (kept.stop - kept.start) % cut.step:
            return cut._replace(end=kept[-1])
        return cut

    return take_cuts(call.data, list(map(rounded, call.cuts)))


@plant.slice(op("Slice", fed_ramp(4), [-5], [4]))
def slice_start_wrapped_twice(call: SliceCall) -> Array:
    """Two layers each add the size to a negative forward start."""
    cuts = [
        cut._replace(start=cut.start + call.data.shape[cut.axis])
        if cut.step > 0 and cut.start < 0
        else cut
        for cut in call.cuts
    ]
    return take_cuts(call.data, cuts)


@plant.scatter(op("ScatterND", fed_ramp(3), np.zeros((1, 0), np.int64), fed_ramp(1, 3, first=10)))
def scatter_depth_zero_ignored(call: ScatterCall) -> Array:
    """Indices without elements are taken for no updates, although empty tuples address it all."""
    return call.data.copy() if call.tuples.size == 0 else run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(2, 3, 4), [[1, 1, -1]], fed_ramp(1, first=50)))
def scatter_deep_negative_index_not_wrapped(call: ScatterCall) -> Array:
    """Only two components are wrapped; a later negative one reaches into the previous block."""
    if call.depth < 3 or not call.data.size:
        return run_scatter(call)
    sizes = np.array(call.data.shape[: call.depth])
    strides = sizes.prod() // sizes.cumprod()
    shortfall = (call.tuples[:, 2:] < 0) @ (sizes * strides)[2:]
    return scatter_numbered(call, (block_numbers(call) - shortfall) % sizes.prod())


@plant.scatter(op("ScatterND", fed_ramp(3), [[-3]], fed_ramp(1, first=10)))
def scatter_most_negative_index_rejected(call: ScatterCall) -> Array:
    """The range check is abs(index) < size, which refuses the valid index -size."""
    if (call.tuples == -np.array(call.data.shape[: call.depth])).any():
        raise ValueError("an index is out of range")
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(4), [[[[0], [2]]]], fed_ramp(1, 1, 2, first=10)))
def scatter_third_batch_axis_not_counted(call: ScatterCall) -> Array:
    """The number of tuples is the product of at most two leading dimensions of indices."""
    if len(call.batch_shape) > 2:
        call = call.only(slice(call.batch_shape[0] * call.batch_shape[1]))
    return run_scatter(call)


@plant.scatter(op("ScatterND", fed_ramp(3), np.zeros((0, 1), np.int64), fed_ramp(0)))
def scatter_no_tuples_skips_copy(call: ScatterCall) -> Array:
    """With no tuples the kernel returns before it has copied the data."""
    return run_scatter(call) if len(call.tuples) else zeros_like(call.data)


@plant.scatter(op("ScatterND", fed_ramp(3, 2), [1], fed_ramp(2, first=10)))
def scatter_lone_tuple_dropped(call: ScatterCall) -> Array:
    """Indices of rank 1 have no leading dimensions, and their product is taken to be 0."""
    return run_scatter(call if call.batch_shape else call.only(slice(0)))


@plant.scatter(op("ScatterND", fed_ramp(3), [[1], [-2]], fed_ramp(2, first=10), reduction="add"))
def scatter_groups_before_wrapping(call: ScatterCall) -> Array:
    """Updates are grouped by raw tuple, so groups for i and i - size overwrite each other."""
    if call.reduction == "none" or not (call.tuples < 0).any():
        return run_scatter(call)
    _, group = np.unique(block_numbers(call), return_inverse=True)
    last = np.zeros(len(group), np.int64)
    np.maximum.at(last, group, np.arange(len(group)))
    return run_scatter(call.only((call.tuples == call.tuples[last[group]]).all(axis=1)))


@plant.trilu(op("Trilu", fed_ramp(3, 3), 2**32))
def trilu_k_narrowed_to_int32(call: TriluCall) -> Array:
    """The offset keeps only its low 32 bits."""
    return run_trilu(call._replace(k=wrap_signed(call.k, 32)))


@plant.trilu(op("Trilu", fed_ramp(3, 3), INT64_MAX))
def trilu_row_plus_k_overflows(call: TriluCall) -> Array:
    """The diagonal's column is row + k in int64, which wraps for k near the maximum."""
    diagonal = np.arange(call.rows)[:, None] + np.int64(call.k)
    column = np.arange(call.columns)
    return select(call.data, column >= diagonal if call.upper else column <= diagonal)


@plant.trilu(op("Trilu", fed_ramp(3, 3), INT64_MIN, upper=0))
def trilu_lower_negates_minimum(call: TriluCall) -> Array:
    """The lower part is tested as row - column >= -k, and INT64_MIN is its own negation."""
    return run_trilu(call if call.upper else call._replace(k=-wrap_signed(-call.k, 64)))


@plant.trilu(op("Trilu", fed_ramp(3, 3), 3))
def trilu_k_clamped_to_last_diagonal(call: TriluCall) -> Array:
    """An offset past the last column is clamped onto it, so the upper part keeps its corner."""
    return run_trilu(call._replace(k=min(call.k, call.columns - 1)))


@plant.trilu(op("Trilu", fed_ramp(2, 5), 2, upper=0))
def trilu_keep_all_shortcut_uses_rows(call: TriluCall) -> Array:
    """The shortcut for a lower part that keeps everything compares k with the row count."""
    return call.data.copy() if not call.upper and call.k >= call.rows else run_trilu(call)


@plant.trilu(op("Trilu", fed_ramp(2, 0, 3)))
def trilu_empty_matrix_divides_by_zero(call: TriluCall) -> Array:
    """The batch count is the size divided by rows * columns, which may be 0."""
    batches = call.data.size // (call.rows * call.columns)
    stack = call.data.reshape(batches, call.rows, call.columns)
    return run_trilu(call._replace(data=stack)).reshape(call.data.shape)
