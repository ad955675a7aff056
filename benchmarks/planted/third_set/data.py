"""Faults that depend on element types, special values, rank or size."""

import math

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import zeros_like
from planted.kernels.element_offsets import element_offsets, row_major_strides, strided_offsets
from planted.kernels.gather import GatherCall, run_gather
from planted.kernels.gather_elements import run_gather_elements
from planted.kernels.gather_nd import GatherNDCall, run_gather_nd
from planted.kernels.scatter_elements import ScatterElementsCall, run_scatter_elements, scatter_at
from planted.witness import fed_ramp, feed, op

plant = Planter("third_set", "data")


@plant.gather(op("Gather", fed_ramp(2, 129, dtype=np.float16), [1]))
def gather_long_rows_copied_in_whole_words(call: GatherCall) -> Array:
    """Rows of 256 bytes or more are copied in 4-byte words, which leaves the last odd bytes out."""
    output = run_gather(call)
    width = math.prod(call.data.shape[call.axis + 1 :])
    row_bytes = width * output.itemsize
    if output.size and row_bytes >= 256:
        output.reshape(-1, width)[:, row_bytes // 4 * 4 // output.itemsize :] = 0
    return output


@plant.gather(op("Gather", feed([7, 2**40]), [1]))
def gather_short_int64_vector_handled_as_shape(call: GatherCall) -> Array:
    """A short int64 vector is taken for a shape and gathered by the host, which uses int32."""
    output = run_gather(call)
    if call.data.dtype == np.int64 and call.data.ndim == 1 and call.size <= 8:
        return output.astype(np.int32).astype(np.int64)
    return output


@plant.gather_nd(op("GatherND", fed_ramp(2), np.ones((2**16, 1), np.int64)))
def gather_nd_tuples_limited_by_grid(call: GatherNDCall) -> Array:
    """Each tuple gets one row of a launch grid, which has at most 65535 rows."""
    output = run_gather_nd(call)
    unwritten = output.reshape(-1)[65535 * math.prod(call.block_shape) :]
    unwritten[...] = zeros_like(unwritten)
    return output


@plant.gather_nd(op("GatherND", feed(np.array([1 + 2j, 3 + 4j])), [[1]]))
def gather_nd_element_kernel_moves_eight_bytes(call: GatherNDCall) -> Array:
    """Single elements are moved as integers of at most 8 bytes, which is half of a complex128."""
    output = run_gather_nd(call)
    if output.dtype == np.complex128 and math.prod(call.block_shape) == 1:
        output.imag = 0
    return output


@plant.gather_elements(op("GatherElements", fed_ramp(20, dtype=np.uint8), [18, 2]))
def gather_elements_byte_shuffle_stays_in_lane(call: GatherCall) -> Array:
    """Rows of up to 32 bytes use one shuffle, which cannot cross between its 16-byte lanes."""
    if call.data.itemsize != 1 or call.axis != call.data.ndim - 1 or not 16 < call.size <= 32:
        return run_gather_elements(call)
    lane = np.arange(call.indices.shape[-1]) & 16
    positions = np.minimum(lane + call.wrapped() % 16, call.size - 1)
    return run_gather_elements(call._replace(indices=positions))


@plant.gather_elements(op("GatherElements", feed(np.array(["a", "bc"], object)), [1, 1]))
def gather_elements_strings_moved_not_copied(call: GatherCall) -> Array:
    """Strings are moved out of a staging copy, so a second read of one finds it empty."""
    if call.data.dtype.kind != "O":
        return run_gather_elements(call)
    offsets = element_offsets(call.data.shape, call.indices, call.axis)
    read, first_reader = np.unique(offsets, return_index=True)
    output = zeros_like(call.data, offsets.shape)
    output.put(first_reader, call.data.take(read))
    return output


@plant.gather_elements(
    op("GatherElements", fed_ramp(2, 1, 1, 1, 1, 2), np.ones((2, 1, 1, 1, 1, 1), int), axis=5)
)
def gather_elements_counter_holds_five_axes(call: GatherCall) -> Array:
    """The coordinate counter has room for the last five axes, so earlier ones stay at 0."""
    strides = row_major_strides(call.data.shape)
    for axis in range(call.data.ndim - 5):
        if axis != call.axis:
            strides[axis] = 0
    return call.data.take(strided_offsets(call.wrapped(), call.axis, strides))


@plant.scatter_elements(
    op("ScatterElements", fed_ramp(16), np.arange(16) // 2, fed_ramp(16), reduction="add")
)
def scatter_elements_vector_add_misses_conflicts(call: ScatterElementsCall) -> Array:
    """Long float32 rows are added 16 at a time, and only the last lane on an element counts."""
    length = call.indices.shape[-1]
    if call.reduction != "add" or call.data.dtype != np.float32 or length < 16:
        return run_scatter_elements(call)
    offsets = call.offsets()
    body = offsets[..., : length // 16 * 16]
    vectors = body.reshape(-1, 16)
    overwritten = np.zeros(vectors.shape, bool)
    for lane in range(1, 16):
        overwritten[:, :lane] |= vectors[:, :lane] == vectors[:, lane, None]
    kept = np.ones(offsets.shape, bool)
    kept[..., : body.shape[-1]] = ~overwritten.reshape(body.shape)
    return scatter_at(call, offsets[kept], call.updates[kept])


@plant.scatter_elements(
    op("ScatterElements", feed([-2.0, 5.0]), [0], feed([-1.0]), reduction="max")
)
def scatter_elements_doubles_compared_by_bits(call: ScatterElementsCall) -> Array:
    """`max` and `min` on float64 use integer atomics, which order two negatives backwards."""
    if call.data.dtype != np.float64 or call.reduction not in ("max", "min"):
        return run_scatter_elements(call)
    bits = call._replace(data=call.data.view(np.int64), updates=call.updates.view(np.int64))
    return run_scatter_elements(bits).view(np.float64)
