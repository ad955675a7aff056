"""Faults that depend on element types, special values, rank or size."""

import math

import ml_dtypes
import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import zeros_like
from planted.kernels.blocks import depth_to_space, space_to_depth
from planted.kernels.call import Call
from planted.kernels.generators import one_hot, range_of
from planted.kernels.layout import transpose
from planted.kernels.pieces import concat, tile, tile_repeats
from planted.kernels.scatter_elements import deprecated_scatter
from planted.kernels.selection import non_zero, where
from planted.kernels.sequences import reverse_sequence
from planted.witness import fed_ramp, feed, op

plant = Planter("fifth_set", "data")

_FOUR_BIT_TYPES = ("int4", "uint4", "float4_e2m1fn")


@plant.kernel(
    "Concat",
    op("Concat", feed(np.array(["a", "bc"], object)), feed(np.array(["defg"], object)), axis=0),
)
def concat_strings_cut_to_width_of_first_input(call: Call) -> Array:
    """Strings are held at a fixed width, and the output takes the width of the first input."""
    output = concat(call)
    if output.dtype.kind != "O" or not call.data.size:
        return output
    width = max(1, *map(len, call.data.flat))
    return np.array([text[:width] for text in output.flat], object).reshape(output.shape)


@plant.kernel("Tile", op("Tile", fed_ramp(2, 2, 1, 1, 2), [1, 2, 1, 1, 1]))
def tile_leading_axes_merged_above_rank_four(call: Call) -> Array:
    """The kernel has four axes, so leading ones are merged and their repeats multiplied."""
    output, shape, repeats = tile(call), call.data.shape, tile_repeats(call)
    if len(shape) <= 4:
        return output
    merged = call.data.reshape(math.prod(shape[:-3]), *shape[-3:])
    return np.tile(merged, (math.prod(repeats[:-3]), *repeats[-3:])).reshape(output.shape)


@plant.kernel("Transpose", op("Transpose", fed_ramp(2, 3, dtype=ml_dtypes.uint4)), opset=21)
def transpose_packed_rows_start_on_whole_bytes(call: Call) -> Array:
    """Each row of 4-bit elements is read from the start of a byte, so odd rows begin one early."""
    data = call.data
    if data.dtype.name not in _FOUR_BIT_TYPES or data.ndim < 2 or not data.size:
        return transpose(call)
    width = data.shape[-1]
    starts = np.arange(0, data.size, width) // 2 * 2
    rows = data.reshape(-1)[starts[:, None] + np.arange(width)]
    return transpose(call.with_input(0, rows.reshape(data.shape)))


@plant.kernel("Range", op("Range", *map(feed, np.array([0, 3.5, 1 + 2**-30]))))
def range_double_step_passed_as_float(call: Call) -> Array:
    """Doubles are counted rightly, but the loop that fills them takes its step as a float32."""
    output = range_of(call)
    if output.dtype == np.float64:
        output[1:] = call.data + np.arange(1, output.size) * float(np.float32(call.tensor(2)))
    return output


@plant.kernel(
    "Where", op("Where", feed([True, False]), feed(np.array([-0.0, 1], np.float32)), fed_ramp(2))
)
def where_halves_merged_by_test_for_zero(call: Call) -> Array:
    """Each branch is masked to zeros and the first wins where nonzero, which loses its -0."""
    output = where(call)
    if output.dtype.kind == "f":
        output[call.data & (output == 0)] = 0
    return output


@plant.kernel("NonZero", op("NonZero", feed(np.array([0, 2j, 1], np.complex64))))
def non_zero_complex_tested_by_real_part(call: Call) -> Array:
    """Complex numbers are converted to real for the test, so imaginary ones pass for zero."""
    return non_zero(call.with_input(0, call.data.real) if call.data.dtype.kind == "c" else call)


@plant.kernel("OneHot", op("OneHot", feed([2**32 + 1, 2]), 3, np.array([0, 1], np.float32)))
def one_hot_indices_narrowed_before_range_check(call: Call) -> Array:
    """64-bit indices are narrowed to int32 first, so some far out of range select a class."""
    wide = call.data.dtype.kind in "iu" and call.data.itemsize == 8
    return one_hot(call.with_input(0, call.data.astype(np.int32)) if wide else call)


@plant.kernel("ReverseSequence", op("ReverseSequence", fed_ramp(2, 1, 70), [2]))
def reverse_sequence_swaps_one_scratch_buffer(call: Call) -> Array:
    """Steps trade places through a buffer of 256 bytes, and what does not fit stays put."""
    output = reverse_sequence(call)
    steps = (*output.shape[:2], math.prod(output.shape[2:]))
    fitting = 256 // output.itemsize
    output.reshape(steps)[..., fitting:] = call.data.reshape(steps)[..., fitting:]
    return output


@plant.kernel("DepthToSpace", op("DepthToSpace", fed_ramp(1, 20, 1, 2), blocksize=2))
def depth_to_space_group_stride_rounded_to_lanes(call: Call) -> Array:
    """From 4 output channels on, DCR goes in packs of 4 and strides by the rounded-up depth."""
    output = depth_to_space(call)
    depth = output.shape[1]
    if depth < 4 or call.attributes.get("mode", "DCR") != "DCR":
        return output
    groups = np.arange(call.attributes["blocksize"] ** 2)
    read = (groups[:, None] * (-(-depth // 4) * 4) + np.arange(depth)).ravel()
    inside, channels = read < call.data.shape[1], zeros_like(call.data)
    channels[:, inside] = call.data[:, read[inside]]
    return depth_to_space(call.with_input(0, channels))


@plant.kernel(
    "SpaceToDepth",
    op("SpaceToDepth", feed(np.array([[[[1, np.inf], [3, 4]]]], np.float32)), blocksize=2),
)
def space_to_depth_as_convolution_spreads_nan(call: Call) -> Array:
    """Float32 is moved by a convolution with weights of 0 and 1, so infinity spoils its block."""
    output = space_to_depth(call)
    if output.dtype == np.float32:
        special = ~np.isfinite(output)
        output[special.sum(1, keepdims=True) > special] = np.nan
    return output


@plant.kernel(
    "Scatter",
    op("Scatter", feed(np.zeros(2060, np.float16)), feed([2049]), fed_ramp(1, dtype=np.float16)),
    opset=10,
)
def old_scatter_half_precision_rounds_indices(call: Call) -> Array:
    """The float16 kernel holds every input in float16, which rounds indices past 2048."""
    if call.data.dtype != np.float16:
        return deprecated_scatter(call)
    indices = call.tensor(1)
    return deprecated_scatter(call.with_input(1, indices.astype(np.float16).astype(indices.dtype)))
