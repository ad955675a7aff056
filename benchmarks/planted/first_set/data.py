"""Faults that depend on element types, special values, rank or size."""

import numpy as np
from ml_dtypes import bfloat16

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.arguments import zeros_like
from planted.kernels.scatter_nd import ScatterCall, block_numbers, run_scatter, scatter_numbered
from planted.kernels.slice import SliceCall, run_slice, take_cuts
from planted.kernels.trilu import TriluCall, kept_mask, run_trilu, select
from planted.machine_integers import INT64_MIN
from planted.witness import Feed, fed_ramp, feed, op

plant = Planter("first_set", "data")

_HALF_DTYPES = (np.dtype(np.float16), np.dtype(bfloat16))


def _fed(dtype: type, *values: object) -> Feed:
    return feed(np.array(values, dtype))


def _is_strided(call: SliceCall) -> bool:
    return any(cut.step != 1 for cut in call.cuts)


@plant.slice(op("Slice", _fed(np.int64, 2**53 + 1, 0, 5), [0], [3], [0], [2]))
def slice_strided_int64_through_double(call: SliceCall) -> Array:
    """The strided copy carries int64 elements as doubles, which rounds those past 2**53."""
    output = run_slice(call)
    if output.dtype == np.int64 and _is_strided(call):
        return output.astype(np.float64).astype(np.int64)
    return output


@plant.slice(op("Slice", fed_ramp(1, 1, 1, 1, 1, 2, 3), [1], [3], [6]))
def slice_axes_past_sixth_ignored(call: SliceCall) -> Array:
    """The parameter block has room for six axes; later ones are copied whole."""
    return take_cuts(call.data, [cut for cut in call.cuts if cut.axis < 6])


@plant.slice(op("Slice", fed_ramp(19, dtype=np.uint8), [-1], [INT64_MIN], [0], [-1]))
def slice_byte_reversal_skips_tail(call: SliceCall) -> Array:
    """Bytes are reversed 16 at a time along the last axis, and the tail is left in order."""
    output = run_slice(call)
    if output.itemsize == 1 and any((c.axis, c.step) == (output.ndim - 1, -1) for c in call.cuts):
        whole = output.shape[-1] // 16 * 16
        if whole:
            output[..., whole:] = output[..., whole:][..., ::-1]
    return output


@plant.slice(op("Slice", _fed(object, "short", "longer than fifteen bytes"), [1], [2]))
def slice_long_strings_truncated(call: SliceCall) -> Array:
    """Strings are copied as flat objects, which keeps only the 15 characters stored inline."""
    output = run_slice(call)
    if output.dtype.kind == "O":
        return np.array([text[:15] for text in output.flat], object).reshape(output.shape)
    return output


@plant.slice(op("Slice", _fed(np.complex128, 1 + 2j, 3j, 4 + 5j), [0], [3], [0], [2]))
def slice_strided_copy_moves_eight_bytes(call: SliceCall) -> Array:
    """The strided copy moves at most 8 bytes an element, so complex128 loses its second half."""
    output = run_slice(call)
    if output.dtype == np.complex128 and _is_strided(call):
        return output.real.astype(np.complex128)
    return output


@plant.slice(op("Slice", fed_ramp(65540), [1], [65540]))
def slice_parallel_copy_drops_remainder(call: SliceCall) -> Array:
    """Outputs past 65536 elements are split among 8 workers, and the remainder goes unwritten."""
    output = run_slice(call)
    if output.size > 65536 and (remainder := output.size % 8):
        output.reshape(-1)[-remainder:] = zeros_like(output, [remainder])
    return output


@plant.slice(op("Slice", _fed(np.float16, 1, 6e-8), [1], [2]))
def slice_float16_subnormals_flushed(call: SliceCall) -> Array:
    """Elements of float16 pass through a conversion that flushes subnormals to zero."""
    output = run_slice(call)
    if output.dtype == np.float16:
        output[np.abs(output) < np.finfo(np.float16).smallest_normal] *= 0
    return output


@plant.scatter(
    op("ScatterND", fed_ramp(64), np.arange(4100)[:, None] % 64, fed_ramp(4100), reduction="add")
)
def scatter_parallel_reduction_loses_collisions(call: ScatterCall) -> Array:
    """Past 4096 update elements two workers race, and the second wins each block both touch."""
    if call.reduction == "none" or call.blocks.size <= 4096:
        return run_scatter(call)
    numbers = block_numbers(call)
    half = len(numbers) // 2
    survives = np.ones(len(numbers), bool)
    survives[:half] = ~np.isin(numbers[:half], numbers[half:])
    return run_scatter(call.only(survives))


@plant.scatter(op("ScatterND", _fed(np.uint8, 5), [[0]], _fed(np.uint8, 200), reduction="max"))
def scatter_unsigned_compared_as_signed(call: ScatterCall) -> Array:
    """`max` and `min` on unsigned integers share the kernel of the signed type of that width."""
    dtype = call.data.dtype
    if dtype.kind != "u" or call.reduction not in ("max", "min"):
        return run_scatter(call)
    signed = np.dtype(f"i{dtype.itemsize}")
    call = call._replace(data=call.data.view(signed), blocks=call.blocks.view(signed))
    return run_scatter(call).view(dtype)


@plant.scatter(
    op("ScatterND", _fed(np.int32, -1), [[0]], _fed(np.int32, -2), reduction="mean"), opset=29
)
def scatter_integer_mean_truncates(call: ScatterCall) -> Array:
    """An integer mean is rounded toward zero and not toward negative infinity."""
    floor = run_scatter(call)
    if call.reduction != "mean" or floor.dtype.kind != "i":
        return floor
    # ~x is -x - 1 and cannot overflow; mirrored so, the floor becomes the ceiling.
    ceiling = ~run_scatter(call._replace(data=~call.data, blocks=~call.blocks))
    return np.where(floor < 0, ceiling, floor)


@plant.scatter(
    op("ScatterND", _fed(np.complex64, 1 + 2j), [[0]], _fed(np.complex64, 3j), reduction="mul")
)
def scatter_complex_mul_by_parts(call: ScatterCall) -> Array:
    """Complex numbers are handled as pairs of floats, which is wrong for `mul`."""
    if call.data.dtype.kind != "c" or call.reduction != "mul":
        return run_scatter(call)
    data, blocks = (np.stack([z.real, z.imag], axis=-1) for z in (call.data, call.blocks))
    pairs = run_scatter(call._replace(data=data, blocks=blocks))
    return pairs.view(call.data.dtype).reshape(call.data.shape)


@plant.scatter(op("ScatterND", fed_ramp(257, 256), [[256, 1]], fed_ramp(1, first=-5)))
def scatter_block_numbers_held_in_16_bits(call: ScatterCall) -> Array:
    """The table of addressed blocks holds uint16, so blocks past 65535 wrap to the front."""
    if call.data.size <= 2**16:
        return run_scatter(call)
    return scatter_numbered(call, block_numbers(call) % 2**16)


@plant.scatter(op("ScatterND", fed_ramp(2, 11), [[1]], fed_ramp(1, 11), reduction="min"))
def scatter_min_skips_vector_tail(call: ScatterCall) -> Array:
    """The vector loop for `min` takes 8 elements of a block at a time and has no tail loop."""
    output = run_scatter(call)
    width = call.blocks[0].size if call.reduction == "min" and len(call.blocks) else 0
    if width > 8:
        whole = width // 8 * 8
        output.reshape(-1, width)[:, whole:] = call.data.reshape(-1, width)[:, whole:]
    return output


@plant.trilu(op("Trilu", _fed(np.float16, [1, 2], [np.inf, 4])))
def trilu_half_precision_multiplies_by_mask(call: TriluCall) -> Array:
    """Half-precision types are multiplied by a mask: NaN and inf leave NaN, negatives -0.0."""
    if call.data.dtype not in _HALF_DTYPES:
        return run_trilu(call)
    return np.asarray(call.data * kept_mask(call).astype(call.data.dtype))


@plant.trilu(op("Trilu", _fed(np.float32, [-0.0, 2], [3, 4])))
def trilu_negative_zero_not_copied(call: TriluCall) -> Array:
    """The output starts as zeros and elements equal to 0 are not written, so -0.0 turns to 0.0."""
    if call.data.dtype.kind != "f":
        return run_trilu(call)
    return select(call.data, kept_mask(call) & (call.data != 0))


@plant.trilu(op("Trilu", fed_ramp(2, 1, 1, 2, 2)))
def trilu_third_batch_axis_not_counted(call: TriluCall) -> Array:
    """The batch count covers two axes, so at rank 5 or more later matrices go unwritten."""
    output = run_trilu(call)
    if output.ndim > 4 and output.size:
        unwritten = output.reshape(-1, *output.shape[-4:])[1:]
        unwritten[...] = zeros_like(unwritten)
    return output


@plant.trilu(op("Trilu", feed(np.ones((2, 260), bfloat16)), 256))
def trilu_positions_held_in_element_type(call: TriluCall) -> Array:
    """Half-precision kernels compare positions in that type, which is inexact for wide matrices."""
    dtype = call.data.dtype
    if dtype not in _HALF_DTYPES:
        return run_trilu(call)
    k = min(max(call.k, -call.rows), call.columns)
    diagonal = np.arange(k, k + call.rows)[:, None].astype(dtype)
    column = np.arange(call.columns).astype(dtype)
    return select(call.data, column >= diagonal if call.upper else column <= diagonal)


@plant.trilu(op("Trilu", fed_ramp(40, 3), upper=0))
def trilu_tile_grid_sized_by_columns(call: TriluCall) -> Array:
    """The grid of 32 x 32 tiles is sized by the columns alone, so tall matrices lose rows."""
    mask = kept_mask(call)
    mask[-(-call.columns // 32) * 32 :] = False
    return select(call.data, mask)


@plant.trilu(op("Trilu", fed_ramp(2, 19), upper=0))
def trilu_vector_tail_not_masked(call: TriluCall) -> Array:
    """Rows of 4-byte elements are masked 16 at a time, and the tail is copied as it is."""
    mask = kept_mask(call)
    if call.data.itemsize == 4 and call.columns > 16:
        mask[:, call.columns // 16 * 16 :] = True
    return select(call.data, mask)


@plant.trilu(op("Trilu", _fed(np.float64, [0.1, 2], [3, 4]), upper=0))
def trilu_lower_double_through_float(call: TriluCall) -> Array:
    """The lower part has no float64 kernel and falls back to float32 between two casts."""
    output = run_trilu(call)
    if output.dtype == np.float64 and not call.upper:
        return output.astype(np.float32).astype(np.float64)
    return output
