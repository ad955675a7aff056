"""Gather and GatherND: read blocks of a tensor, addressed along one axis or by index tuples."""

import math

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    index_tensor,
    integer,
    require_rank,
    require_result_rank,
    tensor,
    wrap_indices,
)
from refops.errors import InvalidArgument


def gather(data: ArrayLike, indices: ArrayLike, axis: Integer = 0) -> Array:
    """Put the axes of `indices` in the place of `axis`. A negative index counts from the back.

    >>> gather([[1, 2, 3], [4, 5, 6]], [-1, 0], axis=1).tolist()
    [[3, 1], [6, 4]]
    """
    return take_on_axis("Gather", data, indices, axis)


def take_on_axis(
    op: str, data: ArrayLike, indices: ArrayLike, axis: Integer, batch: int = 0
) -> Array:
    """Gather. The first `batch` axes of both are batch axes, and each batch has its own indices."""
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    require_rank(op, "data", data, 1)
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    if batch > axis:
        raise InvalidArgument(
            f"{op}/batch-axis",
            f"axis {axis} is one of the {batch} batch axes; it must come after them",
        )
    _require_one_batch_shape(op, data, indices, batch)
    size, block_shape = data.shape[axis], data.shape[axis + 1 :]
    places = wrap_indices(op, indices.reshape(-1), axis, size)
    shape = data.shape[:axis] + indices.shape[batch:] + block_shape
    require_result_rank(op, len(shape))
    if batch == 0:
        return data.take(places, axis).reshape(shape)
    batches, between = math.prod(data.shape[:batch]), math.prod(data.shape[batch:axis])
    starts = np.arange(batches * between).reshape(batches, between, 1) * size
    blocks: Array = starts + places.reshape(batches, 1, math.prod(indices.shape[batch:]))
    rows = data.reshape(batches * between * size, *block_shape)
    return rows.take(blocks.reshape(-1), 0).reshape(shape)


def batch_rank(op: str, indices: Array, batch_dims: Integer, most: int) -> int:
    """Return the number of batch axes. A negative one counts from the rank of `indices`."""
    batch = integer(op, "batch_dims", batch_dims)
    if not -most <= batch <= most:
        raise InvalidArgument(
            f"{op}/batch-dims", f"batch_dims is {batch}; it must be from {-most} to {most}"
        )
    return batch + indices.ndim if batch < 0 else batch


def _require_one_batch_shape(op: str, data: Array, indices: Array, batch: int) -> None:
    if data.shape[:batch] != indices.shape[:batch]:
        raise InvalidArgument(
            f"{op}/batch-shape",
            f"the batch has shape {list(data.shape[:batch])} in data "
            f"and {list(indices.shape[:batch])} in indices; they must be equal",
        )


def gather_nd(data: ArrayLike, indices: ArrayLike, batch_dims: Integer = 0) -> Array:
    """Return the block that each index tuple addresses, within the tuple's own batch.

    >>> gather_nd([[1, 2, 3], [4, 5, 6]], [[1, 0], [0, -1]]).tolist()
    [4, 3]
    >>> gather_nd([[1, 2, 3], [4, 5, 6]], [[1], [0]], batch_dims=1).tolist()
    [2, 4]
    """
    return take_by_tuples("GatherND", data, indices, batch_dims)


def take_by_tuples(
    op: str, data: ArrayLike, indices: ArrayLike, batch_dims: Integer, least_depth: int = 1
) -> Array:
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    require_rank(op, "data", data, 1)
    require_rank(op, "indices", indices, 1)
    batch, depth = integer(op, "batch_dims", batch_dims), indices.shape[-1]
    if not 0 <= batch < min(data.ndim, indices.ndim):
        raise InvalidArgument(
            f"{op}/batch-dims",
            f"batch_dims is {batch}; it must be from 0 to {min(data.ndim, indices.ndim) - 1}",
        )
    _require_one_batch_shape(op, data, indices, batch)
    if not least_depth <= depth <= data.ndim - batch:
        raise InvalidArgument(
            f"{op}/depth",
            f"an index tuple has {depth} entries; it must have {least_depth} to "
            f"{data.ndim - batch}",
        )
    batches, per_batch = math.prod(data.shape[:batch]), math.prod(indices.shape[batch:-1])
    tuples = indices.reshape(batches * per_batch, depth)
    blocks = np.arange(batches).repeat(per_batch)
    for axis in range(batch, batch + depth):
        size = data.shape[axis]
        blocks = blocks * size + wrap_indices(op, tuples[:, axis - batch], axis, size)
    block_shape = data.shape[batch + depth :]
    require_result_rank(op, max(indices.ndim - 1, 1) + len(block_shape))
    rows = data.reshape(math.prod(data.shape[: batch + depth]), *block_shape)
    return rows.take(blocks, 0).reshape(indices.shape[:-1] + block_shape)
