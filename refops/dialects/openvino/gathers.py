"""Gather-8, GatherND-8 and GatherElements-6."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    index_tensor,
    integer,
    is_text,
    require_index_type,
    require_rank,
    tensor,
)
from refops.dialects.openvino.inputs import axis_input
from refops.elements import take_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import batch_rank, take_by_tuples, take_on_axis


def gather(data: ArrayLike, indices: ArrayLike, axis: ArrayLike, batch_dims: Integer = 0) -> Array:
    """Gather-8. An index may be negative, and one that is out of range reads zeros.

    >>> gather([[1, 2, 3], [4, 5, 6]], [[-1, 3], [0, -4]], 1, batch_dims=1).tolist()
    [[3, 0], [4, 0]]
    """
    op = "openvino.Gather"
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    require_rank(op, "data", data, 1)
    axis = axis_number(op, axis_input(op, axis), data.ndim)
    batch = batch_rank(op, indices, batch_dims, most=min(data.ndim, indices.ndim))
    size = data.shape[axis]
    outside = (indices < -size) | (indices >= size)
    if not outside.any():
        return take_on_axis(op, data, indices, axis, batch)

    # Append a block of zeros to the axis, and send those indices to it.
    block = (*data.shape[:axis], 1, *data.shape[axis + 1 :])
    zeros = np.full(block, "", data.dtype) if is_text(data) else np.zeros(block, data.dtype)
    extended = np.concatenate([data, zeros], axis, dtype=data.dtype)
    places = np.where(outside, size, indices.astype(np.int64) % max(size, 1))
    result = take_on_axis(op, extended, places, axis, batch)
    if is_text(result) and result.size:
        raise UnspecifiedResult(
            f"{op}/string", "an index is out of range, and the spec gives strings no zero", result
        )
    return result


def gather_nd(data: ArrayLike, indices: ArrayLike, batch_dims: Integer = 0) -> Array:
    """GatherND-8. Unlike ONNX, it sets no least length for a tuple: an empty one takes a batch.

    >>> gather_nd([[1, 2], [3, 4]], [[-1], [0]], batch_dims=1).tolist()
    [2, 3]
    """
    return take_by_tuples("openvino.GatherND", data, indices, batch_dims, least_depth=0)


def gather_elements(data: ArrayLike, indices: ArrayLike, axis: Integer) -> Array:
    """GatherElements-6. Unlike in ONNX, `indices` may differ from `data` only on `axis`.

    >>> gather_elements([[1, 2], [3, 4]], [[-1], [0]], axis=1).tolist()
    [[2], [3]]
    """
    op = "openvino.GatherElements"
    require_index_type(op, "indices", indices, ("int32", "int64"))
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    require_rank(op, "data", data, 1)
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    if indices.ndim == data.ndim:  # take_elements refuses another rank
        due = (*data.shape[:axis], indices.shape[axis], *data.shape[axis + 1 :])
        if indices.shape != due:
            raise InvalidArgument(
                f"{op}/indices-shape",
                f"indices has shape {list(indices.shape)}; except on axis {axis} "
                f"it must have that of data, {list(data.shape)}",
            )
    return take_elements(op, data, indices, axis)
