"""Faults that depend on element types, special values, rank or size."""

import ml_dtypes
import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import zeros_like
from planted.kernels.blocks import depth_to_space
from planted.kernels.call import Call
from planted.kernels.generators import eye_like, one_hot, range_of
from planted.kernels.layout import flatten, transpose, unsqueeze
from planted.kernels.padding import center_crop_pad, pad, pad_amounts, pad_constant, pad_mode
from planted.kernels.pieces import concat, expand, tile, tile_repeats
from planted.kernels.scatter_elements import deprecated_scatter
from planted.kernels.selection import compress, non_zero, where
from planted.kernels.sequences import tensor_scatter
from planted.witness import fed_ramp, feed, op

plant = Planter("fourth_set", "data")

_PER_BYTE = {"int4": 2, "uint4": 2, "float4_e2m1fn": 2, "int2": 4, "uint2": 4}


def _per_byte(array: Array) -> int:
    """Return how many elements a native runtime packs into a byte; NumPy packs none."""
    return _PER_BYTE.get(array.dtype.name, 1)


@plant.kernel("Concat", op("Concat", *(fed_ramp(1, first=n) for n in range(1, 34)), axis=0))
def concat_second_launch_restarts_offset(call: Call) -> Array:
    """A launch takes 32 inputs, and each launch writes from the start of the output."""
    output = concat(call)
    if len(call.inputs) <= 32:
        return output
    output, axis = zeros_like(output), call.axis(1)
    for first in range(0, len(call.inputs), 32):
        batch = concat(call._replace(inputs=call.inputs[first : first + 32]))
        output.swapaxes(0, axis)[: batch.shape[axis]] = batch.swapaxes(0, axis)
    return output


@plant.kernel(
    "Pad", op("Pad", fed_ramp(2, dtype=ml_dtypes.uint2), [4, 0], ml_dtypes.uint2(3)), opset=25
)
def pad_two_bit_fill_byte_built_from_nibbles(call: Call) -> Array:
    """The fill byte of 2-bit types holds the value once per nibble, so odd positions get 0."""
    output = pad(call)
    if _per_byte(output) == 4 and pad_mode(call) == "constant":
        copied = pad_constant(np.ones(call.data.shape, bool), pad_amounts(call))
        output.reshape(-1)[1::2][~copied.reshape(-1)[1::2]] = 0
    return output


@plant.kernel("Tile", op("Tile", fed_ramp(2), [11]))
def tile_doubling_copy_finishes_with_one(call: Call) -> Array:
    """From 8 repeats on, a row is filled by doubling, and what is left gets only one more copy."""
    output, repeats = tile(call), tile_repeats(call)
    if repeats and repeats[-1] >= 8:
        copies = (1 << repeats[-1].bit_length() - 1) + 1
        unwritten = output[..., copies * call.data.shape[-1] :]
        unwritten[...] = zeros_like(unwritten)
    return output


@plant.kernel("Expand", op("Expand", feed(np.float32(-0.0)), [2, 3]))
def expand_fill_equal_to_zero_uses_memset(call: Call) -> Array:
    """A lone float that compares equal to zero is spread by memset, which drops its sign."""
    output = expand(call)
    if output.dtype.kind == "f" and call.data.size == 1 and call.data.item() == 0:
        return zeros_like(output)
    return output


@plant.kernel("Transpose", op("Transpose", fed_ramp(17, 18, dtype=np.int16)))
def transpose_tiled_kernel_misses_corner(call: Call) -> Array:
    """Matrices of 2-byte elements go in tiles of 16; both edges are finished, the corner is not."""
    output = transpose(call)
    swapped = call.data.ndim == 2 and list(call.attributes.get("perm", [1, 0])) == [1, 0]
    if swapped and output.itemsize == 2 and min(output.shape) > 16:
        rows, columns = output.shape
        output[rows // 16 * 16 :, columns // 16 * 16 :] = 0
    return output


@plant.kernel("Flatten", op("Flatten", fed_ramp(1, 3, dtype=ml_dtypes.int4)), opset=21)
def flatten_packed_byte_count_rounds_down(call: Call) -> Array:
    """The bytes of a packed tensor are counted by floor division, so a last part-byte is lost."""
    output, per_byte = flatten(call), _per_byte(call.data)
    if per_byte > 1:
        output.reshape(-1)[output.size // per_byte * per_byte :] = 0
    return output


@plant.kernel("Unsqueeze", op("Unsqueeze", fed_ramp(1, 1, 1, 1, 1, 1, 2, 3), [8]))
def unsqueeze_axis_mask_has_eight_bits(call: Call) -> Array:
    """The new axes are marked in one byte, so those from the ninth on are not inserted."""
    rank = unsqueeze(call).ndim
    axes = [axis % rank for axis in call.integers("axes", 1)]
    return unsqueeze(call.with_attributes(axes=[axis for axis in axes if axis < 8]))


@plant.kernel("Size", op("Size", feed(np.ones(3, np.complex64))))
def size_counts_complex_parts(call: Call) -> Array:
    """Complex tensors are stored with a last axis of two parts, which is counted too."""
    return np.array(call.data.size * (2 if call.data.dtype.kind == "c" else 1), np.int64)


@plant.kernel("Range", op("Range", *map(feed, np.array([2044, 2056, 1], np.float16))), opset=27)
def range_half_precision_summed_in_place(call: Call) -> Array:
    """16-bit floats are made by adding delta in their own type, and not in `stash_type`."""
    output = range_of(call)
    if output.dtype.kind != "i" and output.itemsize == 2:
        for position in range(1, output.size):
            output[position] = output[position - 1] + call.tensor(2)
    return output


@plant.kernel("Where", op("Where", feed([True, False]), fed_ramp(2), feed(np.float32(-np.inf))))
def where_scalar_fill_blended_by_multiplying(call: Call) -> Array:
    """A float32 fill from a scalar multiplies by the mask, so an unchosen infinity gives NaN."""
    output = where(call)
    if output.dtype == np.float32 and call.tensor(2).ndim == 0:
        unchosen = np.where(call.data, call.tensor(2), call.tensor(1))
        output[~np.isfinite(unchosen)] = np.nan
    return output


@plant.kernel("NonZero", op("NonZero", feed([1e-60, 0.0, 1.0])))
def non_zero_doubles_tested_as_floats(call: Call) -> Array:
    """Doubles are narrowed to float32 for the test, so very small ones pass for zero."""
    narrowed = call.data.astype(np.float32) if call.data.dtype == np.float64 else call.data
    return non_zero(call.with_input(0, narrowed))


@plant.kernel("Compress", op("Compress", fed_ramp(600), feed(np.arange(600) % 3 == 0)))
def compress_scan_carries_one_block(call: Call) -> Array:
    """The scan runs in blocks of 256, and adds only the count of the block just before."""
    output, condition = compress(call), call.tensor(1)
    if len(condition) <= 512:
        return output
    axis = call.axis() if "axis" in call.attributes else 0
    chosen, output = output.swapaxes(0, axis), zeros_like(output)
    read = carry = 0
    for first in range(0, len(condition), 256):
        count = int(condition[first : first + 256].sum())
        output.swapaxes(0, axis)[carry : carry + count] = chosen[read : read + count]
        read, carry = read + count, count
    return output


@plant.kernel(
    "OneHot", op("OneHot", feed(np.array([3], np.uint8)), 260, np.array([0, 1], np.float32))
)
def one_hot_class_counter_has_type_of_indices(call: Call) -> Array:
    """Classes are counted in the type of 8-bit indices, so each comes round again after 256."""
    output = one_hot(call)
    if call.data.itemsize != 1:
        return output
    axis = call.attributes.get("axis", -1)
    return output.take(np.arange(output.shape[axis]) % 256, axis)


@plant.kernel("EyeLike", op("EyeLike", fed_ramp(2, 2, dtype=ml_dtypes.bfloat16)), opset=22)
def eye_like_bfloat16_gets_bits_of_float16(call: Call) -> Array:
    """The two 16-bit float types share a kernel, which writes the bits of float16's one."""
    output = eye_like(call)
    if output.dtype == ml_dtypes.bfloat16:
        return output.astype(np.float16).view(output.dtype)
    return output


@plant.kernel(
    "DepthToSpace", op("DepthToSpace", fed_ramp(1, 16, 1, 2, dtype=np.uint8), blocksize=4)
)
def depth_to_space_byte_interleave_swaps_lanes(call: Call) -> Array:
    """Blocks of 4 bytes are interleaved in two rounds, which leaves the middle two swapped."""
    output = depth_to_space(call)
    if output.itemsize != 1 or call.attributes["blocksize"] != 4:
        return output
    return output.take(np.arange(output.shape[3]).reshape(-1, 2, 2).swapaxes(1, 2).ravel(), 3)


@plant.kernel("CenterCropPad", op("CenterCropPad", fed_ramp(2, dtype=np.float64), [6]))
def center_crop_pad_clears_four_bytes_per_element(call: Call) -> Array:
    """The output is cleared as if it held float32, so doubles keep old memory in the far half."""
    output = center_crop_pad(call)
    if output.dtype == np.float64:
        stale = ~center_crop_pad(call.with_input(0, np.ones(call.data.shape, bool))).reshape(-1)
        stale[: output.size // 2] = False
        # A debug allocator's pattern stands for the old memory.
        output.reshape(-1)[stale] = np.frombuffer(b"\xcd" * 8, np.float64)
    return output


@plant.kernel(
    "TensorScatter",
    op(
        "TensorScatter",
        fed_ramp(1, 2, 3, dtype=ml_dtypes.uint4),
        fed_ramp(1, 1, 3, dtype=ml_dtypes.uint4, first=9),
        [1],
    ),
    opset=24,
)
def tensor_scatter_odd_nibble_offset_clears_neighbour(call: Call) -> Array:
    """A 4-bit update that starts in mid-byte stores the whole byte, with 0 in the other half."""
    output = tensor_scatter(call)
    if _per_byte(output) == 2:
        marks = call.with_input(0, np.zeros(output.shape, bool))
        written = tensor_scatter(marks.with_input(1, np.ones(call.tensor(1).shape, bool))).ravel()
        end = output.size // 2 * 2
        output.reshape(-1)[:end:2][written[1:end:2] & ~written[:end:2]] = 0
    return output


@plant.kernel("Scatter", op("Scatter", feed([True, True]), [1], feed([False])), opset=9)
def old_scatter_booleans_stored_by_atomic_or(call: Call) -> Array:
    """Booleans are stored into their word with an atomic or, so False overwrites nothing."""
    output = deprecated_scatter(call)
    return output | call.data if output.dtype.kind == "b" else output
