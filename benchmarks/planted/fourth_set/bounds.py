"""Faults at the edges of an argument's range: signs, limits, unit axes and empty tensors."""

import math

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.arguments import zeros_like
from planted.kernels.blocks import space_to_depth
from planted.kernels.call import Call
from planted.kernels.generators import eye_like, one_hot, range_of
from planted.kernels.layout import flatten, permutation, reshape, squeeze, transpose, unsqueeze
from planted.kernels.padding import center_crop_pad, pad, pad_amounts, pad_mode
from planted.kernels.pieces import concat, expand, split_by, split_sizes, tile, tile_repeats
from planted.kernels.scatter_elements import (
    ScatterElementsCall,
    deprecated_scatter,
    run_scatter_elements,
)
from planted.kernels.selection import compress, non_zero, where
from planted.kernels.sequences import reverse_sequence, tensor_scatter, time_axis_of, write_indices
from planted.witness import fed_ramp, feed, op, split

plant = Planter("fourth_set", "bounds")


@plant.kernel("Split", *split(4, fed_ramp(10), num_outputs=4))
def split_shortfall_shared_among_parts(call: Call) -> list[Array]:
    """An uneven split shortens several parts by one, as NumPy's does, and not only the last."""
    sizes = split_sizes(call)
    if "num_outputs" in call.attributes:
        size, longer = divmod(sum(sizes), len(sizes))
        sizes = [size + (part < longer) for part in range(len(sizes))]
    return split_by(call, sizes)


@plant.kernel("Concat", op("Concat", fed_ramp(0, 2), fed_ramp(0, 3), axis=1))
def concat_empty_inputs_add_no_length(call: Call) -> Array:
    """Inputs without elements are dropped, also those that have a length along the axis."""
    output = concat(call)
    return output if output.size else call.data.copy()


@plant.kernel("Pad", op("Pad", fed_ramp(3), [5, 0], mode="wrap"), opset=19)
def pad_wrap_goes_round_once(call: Call) -> Array:
    """A position before the start has the size added once, and is then clamped to the axis."""
    output = pad(call)
    if pad_mode(call) != "wrap" or not output.size:
        return output
    for axis, (before, _) in enumerate(pad_amounts(call)):
        beyond = before - call.data.shape[axis]
        if beyond > 0:
            output = output.take(np.maximum(np.arange(output.shape[axis]), beyond), axis)
    return output


@plant.kernel("Tile", op("Tile", fed_ramp(2, 3), [0, 2]))
def tile_outer_zero_repeat_keeps_one_copy(call: Call) -> Array:
    """Outer axes are extended only for repeats above 1, so a repeat of 0 leaves one copy."""
    repeats = tile_repeats(call)
    if 0 not in repeats[:-1] or call.opset < 6:
        return tile(call)
    return tile(call.with_input(1, [*(count or 1 for count in repeats[:-1]), repeats[-1]]))


@plant.kernel("Expand", op("Expand", fed_ramp(1, 3), [0, 3]))
def expand_takes_larger_of_one_and_zero(call: Call) -> Array:
    """Two sizes are broadcast by taking the larger, so an axis of 1 is not expanded to 0."""
    sizes = call.integers("shape", 1)
    for back in range(1, min(len(sizes), call.data.ndim) + 1):
        if (call.data.shape[-back], sizes[-back]) == (1, 0):
            sizes[-back] = 1
    return expand(call.with_input(1, np.array(sizes, np.int64)))


@plant.kernel("Transpose", op("Transpose", fed_ramp(2, 3, 1), perm=[2, 1, 0]))
def transpose_swap_with_unit_axis_is_reshape(call: Call) -> Array:
    """Axes that trade places with unit axes move no data, even if they pass a longer axis."""
    output, shape = transpose(call), call.data.shape
    moves = enumerate(permutation(call.site.node, len(shape)))
    if all(to == axis or 1 in (shape[to], shape[axis]) for to, axis in moves):
        return call.data.copy().reshape(output.shape)
    return output


@plant.kernel("Reshape", op("Reshape", fed_ramp(2, 3, 4), [-1, 0]))
def reshape_zero_after_inferred_axis_counts_from_back(call: Call) -> Array:
    """A 0 that follows the -1 copies the axis at the same distance from the end."""
    sizes, shape = call.integers("shape", 1), call.data.shape
    if -1 not in sizes or call.attributes.get("allowzero"):
        return reshape(call)
    for back in range(1, min(len(sizes) - sizes.index(-1), len(shape) + 1)):
        sizes[-back] = sizes[-back] or shape[-back]
    return reshape(call.with_attributes(shape=sizes))


@plant.kernel("Flatten", op("Flatten", fed_ramp(2, 3), axis=2))
def flatten_axis_at_rank_wraps_to_zero(call: Call) -> Array:
    """The axis is taken modulo the rank, though the rank itself is allowed."""
    at_rank = call.attributes.get("axis", 1) == call.data.ndim
    return flatten(call.with_attributes(axis=0) if at_rank else call)


@plant.kernel("Squeeze", op("Squeeze", fed_ramp(1, 3, 1), [0, -1]))
def squeeze_axes_sorted_before_wrapping(call: Call) -> Array:
    """Axes are sorted with their signs, so one pass over the shape misses some of a mixed list."""
    if not call.has("axes", 1):
        return squeeze(call)
    met: list[int] = []
    for axis in sorted(call.integers("axes", 1)):
        wrapped = axis + call.data.ndim * (axis < 0)
        if met and wrapped < met[-1]:
            break
        met.append(wrapped)
    return squeeze(call.with_attributes(axes=met))


@plant.kernel("Unsqueeze", op("Unsqueeze", fed_ramp(2, 3), [0, -1]))
def unsqueeze_negative_axes_allow_for_one_insertion(call: Call) -> Array:
    """Negative axes count from the input's rank plus one, however many axes are inserted."""
    axes = call.integers("axes", 1)
    wrapped = [axis + (call.data.ndim + 1) * (axis < 0) for axis in axes]
    return unsqueeze(call.with_attributes(axes=wrapped))


@plant.rewrite("Shape", op("Shape", fed_ramp(2, 3), end=0))
def shape_end_of_zero_taken_as_omitted(graph: Graph, node: Node) -> None:
    """The value 0 stands for an absent `end`, so an empty window runs to the last axis."""
    if node.attributes.get("end") == 0:
        del node.attributes["end"]


@plant.kernel("Size", op("Size", fed_ramp()))
def size_of_scalar_is_zero(call: Call) -> Array:
    """A tensor without axes is taken to have no elements."""
    return np.array(call.data.size if call.data.ndim else 0, np.int64)


@plant.kernel("Range", op("Range", feed(5), 4, 3))
def range_count_truncates_toward_zero(call: Call) -> Array:
    """Integers are counted as (span - 1) / delta + 1, which is 1 just past an empty span."""
    output = range_of(call)
    if output.dtype.kind != "i" or output.size:
        return output
    start, limit, delta = map(int, call.tensors())
    return np.full(int(abs(limit - start) + 1 < abs(delta)), start, output.dtype)


@plant.kernel("Where", op("Where", feed([True]), fed_ramp(3), fed_ramp(2, 3)))
def where_lone_condition_skips_other_shape(call: Call) -> Array:
    """A condition of one element picks a branch, which is not broadcast against the other."""
    if call.data.size != 1:
        return where(call)
    chosen = call.tensor(1 if call.data.item() else 2)
    return where(call.with_input(1, chosen).with_input(2, chosen))


@plant.kernel("NonZero", op("NonZero", feed(np.zeros((2, 0, 3), np.float32))))
def non_zero_empty_input_gives_one_row(call: Call) -> Array:
    """An input without elements returns early with one row of coordinates, whatever its rank."""
    return non_zero(call) if call.data.size else np.zeros((1, 0), np.int64)


@plant.kernel("Compress", op("Compress", fed_ramp(2, 4), [False, True, True], axis=1))
def compress_outer_stride_from_short_condition(call: Call) -> Array:
    """The stride over the axis is the condition's length, which may be less than the axis."""
    if "axis" not in call.attributes:
        return compress(call)
    shape, axis = list(call.data.shape), call.axis()
    shape[axis] = min(shape[axis], call.tensor(1).size)
    return compress(call.with_input(0, call.data.reshape(-1)[: math.prod(shape)].reshape(shape)))


@plant.kernel("OneHot", op("OneHot", feed([-4, 1]), 3, np.array([0, 1], np.float32)))
def one_hot_index_below_range_wraps_again(call: Call) -> Array:
    """Negative indices are taken modulo the depth, so those below -depth select a class too."""
    depth = int(call.tensor(1).item())
    if call.opset < 11 or call.data.dtype.kind != "i" or depth < 1:
        return one_hot(call)
    indices = call.data.astype(np.int64)
    return one_hot(call.with_input(0, np.where(indices < 0, indices % depth, indices)))


@plant.kernel("EyeLike", op("EyeLike", fed_ramp(4, 4), k=2))
def eye_like_upper_diagonal_runs_into_next_rows(call: Call) -> Array:
    """An upper diagonal is as long as the main one, so it goes on past the right edge."""
    output, k = eye_like(call), call.attributes.get("k", 0)
    rows, columns = output.shape
    if 0 < k < columns:
        output.reshape(-1)[k :: columns + 1][: min(rows, columns)] = 1
    return output


@plant.kernel("ReverseSequence", op("ReverseSequence", fed_ramp(3, 2), [0, 2]))
def reverse_sequence_length_zero_skips_copy(call: Call) -> Array:
    """A sample of length 0 is skipped altogether, so its tail is not copied."""
    output = reverse_sequence(call)
    samples, skipped = output.swapaxes(0, 1 - time_axis_of(call)), call.tensor(1) == 0
    samples[skipped] = zeros_like(samples[skipped])
    return output


@plant.kernel("SpaceToDepth", op("SpaceToDepth", fed_ramp(1, 2, 2, 2), blocksize=2))
def space_to_depth_single_block_is_reshape(call: Call) -> Array:
    """An image of one block is only reshaped, which is the order of CRD and not of DCR."""
    output = space_to_depth(call)
    return call.data.copy().reshape(output.shape) if output.shape[2:] == (1, 1) else output


@plant.kernel("CenterCropPad", op("CenterCropPad", fed_ramp(2, 6), [4, 3]))
def center_crop_pad_equal_count_is_plain_copy(call: Call) -> Array:
    """An output with as many elements as the input is filled by a plain copy."""
    output = center_crop_pad(call)
    return call.data.copy().reshape(output.shape) if output.size == call.data.size else output


@plant.kernel(
    "TensorScatter",
    op("TensorScatter", fed_ramp(1, 3, 2), fed_ramp(1, 1, 2, first=-9), [7], mode="circular"),
    opset=24,
)
def tensor_scatter_ring_index_reduced_once(call: Call) -> Array:
    """A circular write index has the length subtracted once, and is then clamped to the cache."""
    if call.attributes.get("mode") != "circular" or not call.has("write_indices", 2):
        return tensor_scatter(call)
    last = 2 * call.data.shape[call.axis(-2)] - 1
    starts = [min(start, last) for start in write_indices(call)]
    return tensor_scatter(call.with_input(2, np.array(starts, np.int64)))


@plant.kernel(
    "Scatter",
    op("Scatter", fed_ramp(2, 2, 3), np.ones((1, 2, 2), np.int64), fed_ramp(1, 2, 2, first=-9)),
    opset=9,
)
def old_scatter_inner_axes_merged(call: Call) -> Array:
    """The axes after `axis` are walked as one, though indices may be narrower than data there."""
    axis = call.axis()
    if call.data.ndim - axis < 3:
        return deprecated_scatter(call)
    data, indices, updates = (
        array.reshape(*array.shape[: axis + 1], math.prod(array.shape[axis + 1 :]))
        for array in call.tensors()
    )
    merged = ScatterElementsCall(call.site, data, indices, updates, axis, "none")
    return run_scatter_elements(merged).reshape(call.data.shape)
