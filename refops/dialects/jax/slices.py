"""`jax.lax.dynamic_slice` and its update. A start is moved so that the whole block fits."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    integers,
    require_equal_lengths,
    shape_argument,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument
from refops.selection import Selection, whole_axes


def dynamic_slice(data: ArrayLike, start_indices: Integers, slice_sizes: Integers) -> Array:
    """Take a block of a fixed size. A negative start counts from the back.

    >>> dynamic_slice([1, 2, 3, 4], [3], [2]).tolist()
    [3, 4]
    """
    op = "jax.dynamic_slice"
    data, sizes = tensor(op, "data", data), shape_argument(op, "slice_sizes", slice_sizes)
    return _block(op, data.shape, start_indices, sizes).take(data)


def dynamic_update_slice(data: ArrayLike, update: ArrayLike, start_indices: Integers) -> Array:
    """Return a copy with `update` as the block at `start_indices`.

    >>> dynamic_update_slice([1, 2, 3, 4], [8, 9], [-1]).tolist()
    [1, 2, 8, 9]
    """
    op = "jax.dynamic_update_slice"
    values, data = values_like(op, "update", update, data), tensor(op, "data", data)
    return _block(op, data.shape, start_indices, values.shape).put(data, values)


def _block(op: str, shape: tuple[int, ...], starts: Integers, sizes: Sequence[int]) -> Selection:
    listed, ranges = integers(op, "start_indices", starts), []
    require_equal_lengths(op, shape=shape, start_indices=listed, sizes=sizes)
    for axis, (length, start, size) in enumerate(zip(shape, listed, sizes, strict=True)):
        if size > length:
            raise InvalidArgument(
                f"{op}/block", f"on axis {axis} the block has length {size}; data has {length}"
            )
        first = min(max(start + length * (start < 0), 0), length - size)
        ranges.append(range(first, first + size))
    return whole_axes(ranges)
