"""Compress and NonZero: operators whose result has a length that depends on the values."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    condition_tensor,
    integer,
    is_text,
    require_rank,
    require_result_size,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult


def compress(data: ArrayLike, condition: ArrayLike, axis: Integer | None = None) -> Array:
    """Keep the slices at which `condition` holds, or with no axis the elements. It may be short.

    >>> compress([[1, 2, 3], [4, 5, 6]], [False, True], axis=1).tolist()
    [[2], [5]]
    """
    op = "onnx.Compress"
    data, condition = tensor(op, "data", data), condition_tensor(op, condition)
    require_rank(op, "data", data, 1)
    if condition.ndim != 1:
        raise InvalidArgument(
            f"{op}/condition-rank", f"condition has rank {condition.ndim}; it must have rank 1"
        )
    if axis is None:
        data, axis = data.reshape(-1), 0
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    size = data.shape[axis]
    (kept,) = condition[:size].nonzero()
    require_result_size(op, (*data.shape[:axis], len(kept), *data.shape[axis + 1 :]))
    result = data.take(kept, axis)
    if len(condition) > size:
        raise UnspecifiedResult(
            f"{op}/long-condition",
            f"condition has {len(condition)} entries; the spec covers up to {size}",
            result,
        )
    return result


def non_zero(data: ArrayLike) -> Array:
    """Return a row per axis, and a column of coordinates per element that is not zero.

    >>> non_zero([[0.0, 7.0], [float("nan"), -0.0]]).tolist()
    [[0, 1], [1, 0]]
    """
    op = "onnx.NonZero"
    data = tensor(op, "data", data)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        found = data.astype(bool)
    shape = (data.ndim, int(np.count_nonzero(found)))
    require_result_size(op, shape)
    result = np.array(found.nonzero(), np.int64) if data.ndim else np.empty(shape, np.int64)
    if is_text(data):
        raise UnspecifiedResult(f"{op}/string", "the spec gives strings no zero", result)
    return result
