"""Faults at the edges of an argument's range: signs, limits, unit axes and empty tensors."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.blocks import space_to_depth
from planted.kernels.call import Call
from planted.kernels.generators import eye_like, range_of
from planted.kernels.layout import flatten, reshape, squeeze
from planted.kernels.padding import center_crop_pad, pad, pad_amounts
from planted.kernels.pieces import expand, split_by, split_sizes
from planted.kernels.selection import compress, where
from planted.kernels.sequences import reverse_sequence, tensor_scatter, time_axis_of
from planted.machine_integers import wrap_signed
from planted.witness import fed_ramp, feed, op, split

plant = Planter("fifth_set", "bounds")


@plant.kernel("Split", *split(3, fed_ramp(5), [2, 3, 0]))
def split_empty_last_part_starts_out_of_bounds(call: Call) -> list[Array]:
    """Each part's offset is checked like an index, which refuses an empty part at the very end."""
    sizes = split_sizes(call)
    if call.data.size and sizes[-1] == 0:
        raise ValueError(f"offset {sum(sizes)} is out of bounds")
    return split_by(call, sizes)


@plant.kernel("Pad", op("Pad", fed_ramp(2, 4), [0, 1, 0, -1]))
def pad_unchanged_shape_is_plain_copy(call: Call) -> Array:
    """A Pad that keeps the shape only copies, though it may crop one end and extend the other."""
    return pad(call) if any(map(sum, pad_amounts(call))) else call.data.copy()


@plant.kernel("Expand", op("Expand", fed_ramp(1, 2, 1), [2, 3]))
def expand_short_shape_filled_at_the_back(call: Call) -> Array:
    """A shape with fewer entries than the input has axes gets its missing 1s at the wrong end."""
    sizes = call.integers("shape", 1)
    filled = sizes + [1] * (call.data.ndim - len(sizes))
    return expand(call.with_input(1, np.array(filled, np.int64)))


@plant.kernel("Reshape", op("Reshape", fed_ramp(0, 2, 3), [-1, 6]))
def reshape_inferred_size_must_be_positive(call: Call) -> Array:
    """A quotient of 0 is taken for a failed division, so -1 cannot stand for an empty axis."""
    output = reshape(call)
    if not output.size and -1 in call.integers("shape", 1):
        raise ValueError(f"cannot infer a size from {call.data.shape}")
    return output


@plant.kernel("Flatten", op("Flatten", fed_ramp(0, 2, 3)))
def flatten_columns_found_by_dividing(call: Call) -> Array:
    """The columns are the element count over the rows, which leaves none if there are no rows."""
    output = flatten(call)
    return output.reshape(len(output), output.size // max(len(output), 1))


@plant.kernel("Squeeze", op("Squeeze", fed_ramp(1, 1)))
def squeeze_omitted_axes_leave_one(call: Call) -> Array:
    """The loop that drops every unit axis stops at rank 1, so it never makes a scalar."""
    output = squeeze(call)
    return output if call.has("axes", 1) or not call.data.ndim else np.atleast_1d(output)


@plant.rewrite("Shape", op("Shape", fed_ramp(2, 3), end=-3))
def shape_end_below_range_clamped_unsigned(graph: Graph, node: Node) -> None:
    """An `end` still negative after the rank is added is compared unsigned and becomes the rank."""
    shape = graph.shapes.get(node.inputs[0])
    if shape is not None and node.attributes.get("end", 0) < -len(shape):
        node.attributes["end"] = len(shape)


@plant.kernel("Range", op("Range", *map(feed, np.array([-20000, 20000, 9000], np.int16))))
def range_span_overflows_element_type(call: Call) -> Array:
    """The span `limit - start` is taken in the type of the inputs, where a wide one wraps round."""
    output = range_of(call)
    if output.dtype.kind != "i":
        return output
    start, limit, delta = map(int, call.tensors())
    span = wrap_signed(limit - start, 8 * output.itemsize)
    if span == limit - start:
        return output
    count = max(-(-span // delta), 0)
    if count > 2**24:
        raise ValueError(f"cannot allocate {count} elements")
    return (start + np.arange(count) * delta).astype(output.dtype)


@plant.kernel(
    "Where", op("Where", feed([[True], [False]]), fed_ramp(1, 2), fed_ramp(1, 2, first=-9))
)
def where_equal_counts_skip_broadcasting(call: Call) -> Array:
    """Inputs of one rank and element count are taken to have one shape, as a row and column do."""
    inputs = call.tensors()
    if len({(each.ndim, each.size) for each in inputs}) > 1 or not call.data.size:
        return where(call)
    return where(call._replace(inputs=tuple(each.reshape(inputs[1].shape) for each in inputs)))


@plant.kernel("Compress", op("Compress", fed_ramp(3, 2), feed([True]), axis=0))
def compress_lone_condition_is_broadcast(call: Call) -> Array:
    """A condition of one entry is spread over the axis, where the rest should be discarded."""
    if call.tensor(1).shape != (1,):
        return compress(call)
    length = call.data.shape[call.axis()] if "axis" in call.attributes else call.data.size
    return compress(call.with_input(1, call.tensor(1).repeat(length)))


@plant.kernel("EyeLike", op("EyeLike", fed_ramp(5, 3), k=-1))
def eye_like_lower_diagonal_shortened_as_in_square(call: Call) -> Array:
    """A lower diagonal is the main one less |k| entries, which is too few in a tall matrix."""
    output, k = eye_like(call), call.attributes.get("k", 0)
    if k < 0:
        output[min(output.shape) :] = 0
    return output


@plant.kernel(
    "ReverseSequence", op("ReverseSequence", fed_ramp(2, 4), [4, 2], time_axis=1, batch_axis=0)
)
def reverse_sequence_lengths_clamped_to_first_axis(call: Call) -> Array:
    """Lengths are clamped to the size of the first axis, also where that is the batch."""
    if time_axis_of(call) == 0:
        return reverse_sequence(call)
    return reverse_sequence(call.with_input(1, np.minimum(call.tensor(1), len(call.data))))


@plant.kernel("SpaceToDepth", op("SpaceToDepth", fed_ramp(0, 1, 2, 4), blocksize=2))
def space_to_depth_empty_batch_passed_through(call: Call) -> Array:
    """An empty batch returns before the output's shape is worked out, with that of the input."""
    output = space_to_depth(call)
    return output if len(output) else call.data.copy()


@plant.kernel("CenterCropPad", op("CenterCropPad", fed_ramp(3, 4), [0, 2]))
def center_crop_pad_size_zero_keeps_axis(call: Call) -> Array:
    """The size 0 marks the axes that are not listed, so an axis cannot be cropped to nothing."""
    shape, sizes = call.data.shape, call.integers("shape", 1)
    axes = call.attributes.get("axes", range(len(shape)))
    kept = [size or shape[axis] for axis, size in zip(axes, sizes, strict=True)]
    return center_crop_pad(call.with_input(1, np.array(kept, np.int64)))


@plant.kernel(
    "TensorScatter",
    op("TensorScatter", fed_ramp(1, 3, 2), fed_ramp(1, 3, 2, first=-9), feed([1]), mode="circular"),
    opset=24,
)
def tensor_scatter_full_update_replaces_ring(call: Call) -> Array:
    """An update as long as the cache replaces it outright, though a ring should rotate it."""
    output, update = tensor_scatter(call), call.tensor(1)
    return update.copy() if update.shape == output.shape else output
