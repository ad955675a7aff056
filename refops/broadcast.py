"""Expand, Tile and Where: operators that repeat a tensor to fill a larger shape."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    condition_tensor,
    int64_list,
    of_one_dtype,
    require_index_type,
    require_result_size,
    shape_argument,
    tensor,
)
from refops.errors import InvalidArgument


def expand(data: ArrayLike, shape: Integers) -> Array:
    """Broadcast `data` and `shape` against each other, so a 1 in `shape` keeps an axis.

    >>> expand([1, 2], [2, 1]).tolist()
    [[1, 2], [1, 2]]
    """
    op = "onnx.Expand"
    data, lengths = tensor(op, "data", data), shape_argument(op, "shape", shape)
    require_index_type(op, "shape", shape, ("int64",))
    result = np.empty(_broadcast_shape(op, data.shape, lengths), data.dtype)
    result[...] = data
    return result


def tile(data: ArrayLike, repeats: Integers) -> Array:
    """Repeat the whole of axis i `repeats[i]` times.

    >>> tile([[1, 2]], [2, 2]).tolist()
    [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    op = "onnx.Tile"
    data, counts = tensor(op, "data", data), int64_list(op, "repeats", repeats)
    if len(counts) != data.ndim:
        raise InvalidArgument(
            f"{op}/lengths", f"repeats has {len(counts)} entries; it must have {data.ndim}"
        )
    if counts and min(counts) < 0:
        raise InvalidArgument(f"{op}/repeats", f"repeats is {counts}; each must be 0 or more")
    shape = [size * count for size, count in zip(data.shape, counts, strict=True)]
    require_result_size(op, shape)
    if 0 in shape:
        return np.empty(shape, data.dtype)
    result = data
    for axis, size in enumerate(data.shape):
        if shape[axis] != size:
            result = result.take(np.arange(shape[axis]) % size, axis)
    return data.copy() if result is data else result


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike) -> Array:
    """Take from `x` where `condition` holds and from `y` elsewhere. All three broadcast.

    >>> where([[True], [False]], [1, 2], 0).tolist()
    [[1, 2], [0, 0]]
    """
    op = "onnx.Where"
    condition = condition_tensor(op, condition)
    x, y = of_one_dtype(op, {"x": x, "y": y})
    _broadcast_shape(op, condition.shape, x.shape, y.shape)
    return np.where(condition, x, y)


def _broadcast_shape(op: str, *shapes: Sequence[int]) -> list[int]:
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size != 1 and size != result[axis]:
                raise InvalidArgument(
                    f"{op}/broadcast",
                    f"the shapes are {', '.join(str(list(each)) for each in shapes)}; "
                    "counted from the back, their lengths must be equal or 1",
                )
    require_result_size(op, result)
    return result
