"""Faults that depend on element types, special values, rank or size."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.scatter_nd import ScatterCall, block_numbers, run_scatter
from planted.kernels.slice import Cut, SliceCall, positions, run_slice, take_cuts
from planted.kernels.trilu import TriluCall, kept_mask, run_trilu, select
from planted.witness import Feed, fed_ramp, feed, op

plant = Planter("second_set", "data")


def _fed(dtype: type, *values: object) -> Feed:
    return feed(np.array(values, dtype))


def _bounded_k(call: TriluCall) -> int:
    """Return an equivalent offset that is small enough to add to."""
    return min(max(call.k, -call.rows), call.columns)


@plant.slice(op("Slice", fed_ramp(70, dtype=np.int16), [1], [70], [0], [2]))
def slice_long_deinterleave_aligns_start(call: SliceCall) -> Array:
    """Long rows of 2-byte elements are halved from aligned pairs, so an odd start moves down."""

    def aligned(cut: Cut) -> Cut:
        kept = positions(call.data.shape[cut.axis], cut)
        if (cut.axis, cut.step) == (call.data.ndim - 1, 2) and len(kept) >= 32 and kept.start % 2:
            return cut._replace(start=kept.start - 1, end=kept[-1])
        return cut

    if call.data.itemsize != 2:
        return run_slice(call)
    return take_cuts(call.data, list(map(aligned, call.cuts)))


@plant.slice(op("Slice", _fed(object, "plain", "déjà vu"), [1], [2]))
def slice_string_bytes_counted_as_characters(call: SliceCall) -> Array:
    """Each string gets as many bytes as it has characters, which cuts text that is not ASCII."""
    output = run_slice(call)
    if output.dtype.kind != "O":
        return output
    texts = [
        text.encode()[: len(text)].decode(errors="ignore") if isinstance(text, str) else text
        for text in output.flat
    ]
    return np.array(texts, object).reshape(output.shape)


@plant.slice(op("Slice", _fed(np.float32, [[[1, 2]], [[np.inf, 4]]]), [0], [1], [1]))
def slice_channels_selected_by_convolution(call: SliceCall) -> Array:
    """A channel cut at rank 4 becomes a one-hot convolution, so inf or NaN taints its pixel."""
    output, data = run_slice(call), call.data
    if data.dtype == np.float32 and data.ndim == 4 and [cut.axis for cut in call.cuts] == [1]:
        special = ~np.isfinite(data)
        # Every other channel is multiplied by 0, which is NaN for these values.
        output[special.sum(axis=1, keepdims=True) > take_cuts(special, call.cuts)] = np.nan
    return output


@plant.scatter(
    op("ScatterND", _fed(np.float32, -np.inf), [[0]], _fed(np.float32, -np.inf), reduction="max")
)
def scatter_extremum_starts_from_finite_limit(call: ScatterCall) -> Array:
    """`max` and `min` start from the type's finite limit, which beats an infinity on that side."""
    if call.data.dtype.kind != "f" or call.reduction not in ("max", "min"):
        return run_scatter(call)
    limits = np.finfo(call.data.dtype)
    if call.reduction == "max":
        return run_scatter(call._replace(blocks=np.maximum(call.blocks, limits.min)))
    return run_scatter(call._replace(blocks=np.minimum(call.blocks, limits.max)))


@plant.scatter(
    op("ScatterND", _fed(np.int64, 2**53), [[0]], _fed(np.int64, 2**53 + 1), reduction="max")
)
def scatter_wide_integers_compared_as_doubles(call: ScatterCall) -> Array:
    """`max` and `min` compare integers as doubles, so a near neighbour past 2**53 never wins."""
    output = run_scatter(call)
    if output.dtype.kind in "iu" and call.reduction in ("max", "min"):
        tied = output.astype(np.float64) == call.data.astype(np.float64)
        output[tied] = call.data[tied]
    return output


@plant.scatter(
    op("ScatterND", _fed(np.float32, 0, 1), [[0]], _fed(np.float32, 1e-40), reduction="add")
)
def scatter_atomic_add_flushes_subnormals(call: ScatterCall) -> Array:
    """`add` on float32 uses an atomic instruction that reads subnormal updates as zero."""
    if call.data.dtype != np.float32 or call.reduction != "add":
        return run_scatter(call)
    blocks = call.blocks.copy()
    blocks[np.abs(blocks) < np.finfo(np.float32).smallest_normal] *= 0
    return run_scatter(call._replace(blocks=blocks))


@plant.scatter(
    op("ScatterND", fed_ramp(2), np.ones((260, 1), np.int64), fed_ramp(260), reduction="add")
)
def scatter_collisions_counted_in_a_byte(call: ScatterCall) -> Array:
    """Updates are bucketed by block with one-byte counts, so 256 on one block count as none."""
    if call.reduction == "none" or len(call.tuples) < 256:
        return run_scatter(call)
    numbers = block_numbers(call)
    order = np.argsort(numbers, kind="stable")
    _, firsts, counts = np.unique(numbers[order], return_index=True, return_counts=True)
    applied = np.arange(len(order)) < np.repeat(firsts + counts % 256, counts)
    return run_scatter(call.only(order[applied]))


@plant.trilu(op("Trilu", fed_ramp(2, 41)))
def trilu_row_found_by_float_reciprocal(call: TriluCall) -> Array:
    """The row is index * (1 / columns) in float32, which falls short for a few widths."""
    if not call.data.size:
        return run_trilu(call)
    index = np.arange(call.rows * call.columns).reshape(call.rows, call.columns)
    row = (index.astype(np.float32) * (np.float32(1) / np.float32(call.columns))).astype(np.int64)
    diagonal, k = index - row * call.columns - row, _bounded_k(call)
    return select(call.data, diagonal >= k if call.upper else diagonal <= k)


@plant.trilu(op("Trilu", feed(np.ones((512, 257), np.int8))))
def trilu_worker_restarts_row_count(call: TriluCall) -> Array:
    """Matrices past 2**17 elements are shared by two workers, and both count rows from 0."""
    if call.rows * call.columns <= 2**17:
        return run_trilu(call)
    share = -(-call.rows // 2)
    return select(call.data, kept_mask(call)[np.arange(call.rows) % share])


@plant.trilu(op("Trilu", fed_ramp(3, 70, dtype=np.uint8), 62, upper=0))
def trilu_byte_lane_mask_shifted_by_64(call: TriluCall) -> Array:
    """Bytes are masked by (1 << n) - 1 over 64 lanes, which is 0 when a run fills its vector."""
    if call.data.itemsize != 1:
        return run_trilu(call)
    # Each row is a leading run, cleared or kept, and the rest. Whole vectors of the run have
    # their own loop, except for its last one.
    run = np.arange(call.rows)[:, None] + _bounded_k(call) + (not call.upper)
    run = np.clip(run, 0, call.columns)
    leading = np.arange(call.columns) < np.where(run % 64, run, run - 64)
    return select(call.data, ~leading if call.upper else leading)
