"""Faults at the corners of index values, extents and batch axes."""

import math

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import wrap_indices, zeros_like
from planted.kernels.element_offsets import row_major_strides, strided_offsets
from planted.kernels.gather import GatherCall, run_gather
from planted.kernels.gather_elements import run_gather_elements
from planted.kernels.gather_nd import (
    GatherNDCall,
    batch_starts,
    gather_numbered,
    numbers_in_batch,
    run_gather_nd,
)
from planted.kernels.scatter_elements import ScatterElementsCall, run_scatter_elements
from planted.witness import fed_ramp, op

plant = Planter("third_set", "bounds")


@plant.gather(op("Gather", fed_ramp(5), [-1, 0, 1]))
def gather_run_through_zero_copied_as_block(call: GatherCall) -> Array:
    """Consecutive indices are copied as one clamped block, even if they rise from -1 to 0."""
    if call.indices.ndim != 1 or len(call.indices) < 2 or (np.diff(call.indices) != 1).any():
        return run_gather(call)
    block = call.wrapped()[0] + np.arange(len(call.indices))
    return run_gather(call._replace(indices=np.minimum(block, call.size - 1)))


@plant.gather(op("Gather", fed_ramp(3, 2), np.zeros((2, 0), np.int64)))
def gather_empty_indices_lose_their_rank(call: GatherCall) -> Array:
    """The early exit for no indices sets the axis to 0, whatever shape the indices have."""
    return run_gather(call if call.indices.size else call._replace(indices=call.indices.ravel()))


@plant.gather_nd(op("GatherND", fed_ramp(2, 4), [[-1], [0]], batch_dims=1))
def gather_nd_wrap_forgets_batch_axes(call: GatherNDCall) -> Array:
    """A negative component i is wrapped by the size of axis i, not of axis batch_dims + i."""
    if not (call.batch_dims and call.indices.size):
        return run_gather_nd(call)
    wrapped = np.where(call.indices < 0, call.indices + call.data.shape[: call.depth], call.indices)
    return run_gather_nd(call._replace(indices=wrapped % call.addressed_shape))


@plant.gather_nd(op("GatherND", fed_ramp(3, 1, 2), [[2, -1]]))
def gather_nd_unit_axis_not_wrapped(call: GatherNDCall) -> Array:
    """Components for inner axes of size 1 are assumed to be 0 and not wrapped, so -1 steps back."""
    numbers = batch_starts(call) + numbers_in_batch(call)
    for component, stride in enumerate(row_major_strides(call.addressed_shape)):
        if component and call.addressed_shape[component] == 1:
            numbers += call.tuples[..., component].astype(np.int64) * stride
    return gather_numbered(call, np.maximum(numbers, 0))


@plant.gather_nd(op("GatherND", fed_ramp(2, 2, 2, 3), np.ones((2, 2, 2, 1), int), batch_dims=3))
def gather_nd_only_two_batch_axes_counted(call: GatherNDCall) -> Array:
    """The batch number is built from the last two batch axes, so earlier ones stay at 0."""
    if call.batch_dims < 3 or not call.batches:
        return run_gather_nd(call)
    period = math.prod(call.data.shape[call.batch_dims - 2 : call.batch_dims])
    starts = batch_starts(call)[np.arange(call.batches) % period]
    return gather_numbered(call, starts + numbers_in_batch(call))


@plant.gather_elements(op("GatherElements", fed_ramp(3), [0, -2, 1, 2]))
def gather_elements_wrap_uses_longer_extent(call: GatherCall) -> Array:
    """Negative indices are wrapped by the loop's extent, the longer of data and indices."""
    positions = wrap_indices(call.indices, max(call.size, call.indices.shape[call.axis]))
    return run_gather_elements(call._replace(indices=np.minimum(positions, call.size - 1)))


@plant.gather_elements(op("GatherElements", fed_ramp(2, 3, 2), np.ones((2, 2, 1), int), axis=2))
def gather_elements_outer_axes_merged(call: GatherCall) -> Array:
    """Axes before the gathered one are merged, although indices may be shorter on some."""
    strides = row_major_strides(call.data.shape)
    row = math.prod(call.data.shape[call.axis :])
    outer = row_major_strides(call.indices.shape[: call.axis])
    strides[: call.axis] = [rows * row for rows in outer]
    return call.data.take(strided_offsets(call.wrapped(), call.axis, strides))


@plant.gather_elements(op("GatherElements", fed_ramp(3, 2), [[2], [0]]))
def gather_elements_unit_column_broadcast(call: GatherCall) -> Array:
    """Indices with one column are broadcast across the columns of data, as NumPy would do."""
    if call.axis == call.data.ndim - 1 or call.indices.shape[-1] != 1:
        return run_gather_elements(call)
    return run_gather_elements(call._replace(indices=call.indices.repeat(call.data.shape[-1], -1)))


@plant.scatter_elements(op("ScatterElements", fed_ramp(2), [0, 1, 0], fed_ramp(3), reduction="add"))
def scatter_elements_loop_ends_with_data(call: ScatterElementsCall) -> Array:
    """Every loop is limited to the size of data, so further updates along the axis are lost."""
    window = tuple(map(slice, call.data.shape))
    return run_scatter_elements(
        call._replace(indices=call.indices[window], updates=call.updates[window])
    )


@plant.scatter_elements(op("ScatterElements", fed_ramp(3), [0, 2, 0], fed_ramp(3), reduction="max"))
def scatter_elements_equal_shapes_assumed_to_cover(call: ScatterElementsCall) -> Array:
    """Indices shaped like data are taken to reach every element, so the rest is never copied."""
    output = run_scatter_elements(call)
    if call.indices.shape != call.data.shape:
        return output
    written, offsets = zeros_like(output), call.offsets()
    written.put(offsets, output.take(offsets))
    return written
