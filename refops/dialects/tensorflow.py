"""TensorFlow, as its CPU kernels behave where its documentation is silent."""

import math

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    Mask,
    broadcast_value,
    index_tensor,
    integers,
    is_text,
    refuse_negative,
    require_rank,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import batch_rank, take_by_tuples, take_on_axis
from refops.gradients import strided_slice_grad
from refops.scatter import apply_writes, tuple_writes
from refops.selection import python_clamp, whole_axes
from refops.strided_slice import select_items, strided_slice, tensorflow_items

__all__ = [
    "gather",
    "gather_nd",
    "slice",
    "strided_slice",
    "strided_slice_grad",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tensor_strided_slice_update",
]


def slice(data: ArrayLike, begin: Integers, size: Integers) -> Array:
    """Take `size[i]` elements from `begin[i]`; size -1 takes the rest. Nothing wraps or clamps.

    >>> slice([[1, 2, 3], [4, 5, 6]], begin=[0, 1], size=[1, -1]).tolist()
    [[2, 3]]
    """
    op = "tensorflow.Slice"
    data = tensor(op, "data", data)
    return whole_axes(sized_ranges(op, data.shape, begin, size)).take(data)


def sized_ranges(op: str, shape: tuple[int, ...], begin: Integers, size: Integers) -> list[range]:
    starts, counts = integers(op, "begin", begin), integers(op, "size", size)
    if not len(starts) == len(counts) == len(shape):
        raise InvalidArgument(
            f"{op}/lengths",
            f"begin has {len(starts)} entries and size has {len(counts)}; "
            f"each must have one per axis, {len(shape)}",
        )
    ranges = []
    for axis, (length, start, count) in enumerate(zip(shape, starts, counts, strict=True)):
        end = length if count == -1 else start + count
        if not 0 <= start <= end <= length:
            raise InvalidArgument(
                f"{op}/bounds",
                f"on axis {axis} begin is {start} and size is {count}; "
                f"they must satisfy 0 <= begin <= begin + size <= {length}",
            )
        ranges.append(range(start, end))
    return ranges


def tensor_strided_slice_update(
    data: ArrayLike,
    begin: Integers,
    end: Integers,
    strides: Integers | None,
    value: ArrayLike,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> Array:
    """Assign to a strided slice of a copy. The kernel broadcasts, though the spec denies it.

    >>> tensor_strided_slice_update([1, 2, 3, 4], [3], [0], [-2], [9]).tolist()
    [1, 9, 3, 9]
    """
    op = "tensorflow.TensorStridedSliceUpdate"
    values, data = values_like(op, "value", value, data), tensor(op, "data", data)
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    items = tensorflow_items(begin, end, strides, *masks)
    selection = select_items(op, data.shape, items, python_clamp)
    try:
        return selection.put(data, broadcast_value(op, "value", values, selection.shape))
    except InvalidArgument as misfit:
        if 0 not in selection.shape:
            raise
        message = f"{misfit.message}, but the kernel takes any value when nothing is selected"
        raise UnspecifiedResult(misfit.rule, message, data.copy()) from None


def gather(
    data: ArrayLike, indices: ArrayLike, axis: Integer = 0, batch_dims: Integer = 0
) -> Array:
    """GatherV2. Unlike ONNX, a negative index is an error.

    >>> gather([[1, 2], [3, 4]], [1], axis=-1).tolist()
    [[2], [4]]
    >>> gather([[1, 2], [3, 4]], [[1], [0]], axis=1, batch_dims=-1).tolist()
    [[2], [3]]
    """
    op = "tensorflow.GatherV2"
    indices = index_tensor(op, "indices", indices)
    refuse_negative(op, indices)
    batch = batch_rank(op, indices, batch_dims, most=indices.ndim)
    return take_on_axis(op, data, indices, axis, batch)


def gather_nd(data: ArrayLike, indices: ArrayLike) -> Array:
    """GatherNd. Unlike ONNX, an empty tuple takes the whole tensor, and no index is negative.

    >>> gather_nd([[1, 2], [3, 4]], [[1, 0]]).tolist()
    [3]
    """
    op = "tensorflow.GatherNd"
    refuse_negative(op, indices)
    result = take_by_tuples(op, data, indices, 0, least_depth=0)
    if math.prod(index_tensor(op, "indices", indices).shape[:-1]):
        _refuse_empty(op, tensor(op, "data", data))
    return result


def _refuse_empty(op: str, data: Array) -> None:
    if data.size == 0:
        raise InvalidArgument(
            f"{op}/empty-data",
            f"data has shape {list(data.shape)}; empty data takes no index tuples",
        )


def tensor_scatter_nd_update(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """Overwrite the addressed blocks. Unlike ONNX, a negative index is an error.

    >>> tensor_scatter_nd_update([1, 2, 3], [[2]], [9]).tolist()
    [1, 2, 9]
    """
    return _scatter("tensorflow.TensorScatterUpdate", data, indices, updates, "none")


def tensor_scatter_nd_add(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """Add to the addressed blocks.

    >>> tensor_scatter_nd_add([1, 2, 3], [[2], [2]], [9, 9]).tolist()
    [1, 2, 21]
    """
    return _scatter("tensorflow.TensorScatterAdd", data, indices, updates, "add")


def tensor_scatter_nd_sub(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """Subtract from the addressed blocks.

    >>> tensor_scatter_nd_sub([1, 2, 3], [[2], [2]], [9, 9]).tolist()
    [1, 2, -15]
    """
    return _scatter("tensorflow.TensorScatterSub", data, indices, updates, "sub")


def tensor_scatter_nd_min(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """Keep the least of each addressed element and its updates.

    >>> tensor_scatter_nd_min([1, 2, 3], [[0], [2]], [2, 2]).tolist()
    [1, 2, 2]
    """
    return _scatter("tensorflow.TensorScatterMin", data, indices, updates, "min")


def tensor_scatter_nd_max(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """Keep the greatest of each addressed element and its updates.

    >>> tensor_scatter_nd_max([1, 2, 3], [[0], [2]], [2, 2]).tolist()
    [2, 2, 3]
    """
    return _scatter("tensorflow.TensorScatterMax", data, indices, updates, "max")


def _scatter(
    op: str, data: ArrayLike, indices: ArrayLike, updates: ArrayLike, reduction: str
) -> Array:
    tuples = index_tensor(op, "indices", indices)
    require_rank(op, "indices", tuples, 2)
    if tuples.shape[-1] == 0:
        raise InvalidArgument(f"{op}/depth", "an index tuple has 0 entries; it must have 1 or more")
    refuse_negative(op, tuples)
    writes = tuple_writes(op, data, tuples, updates)
    if tuples.size:
        _refuse_empty(op, writes.data)
    if reduction != "none" and (writes.data.dtype == bool or is_text(writes.data)):
        raise InvalidArgument(
            f"{op}/dtype", f"data has dtype {writes.data.dtype}; {reduction} takes numbers"
        )
    return apply_writes(op, writes, reduction)
