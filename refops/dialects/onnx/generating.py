"""The versions of the operators that make a tensor from a description of it."""

from numpy.typing import ArrayLike, DTypeLike

from refops.arguments import Array, Integer, integer, tensor
from refops.dialects.onnx.versions import checked_data, doubt_negative_axis, require_opset
from refops.dialects.onnx_schemas import NEWEST_OPSET
from refops.errors import UnspecifiedResult
from refops.one_hot import eye_like as newest_eye_like
from refops.one_hot import one_hot as newest_one_hot
from refops.range import range as newest_range
from refops.range import range_bounds


def range(
    start: ArrayLike,
    limit: ArrayLike,
    delta: ArrayLike,
    stash_type: Integer = 1,
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """Range 11 and 27.

    >>> range(0, 1, 0.25).tolist()
    [0.0, 0.25, 0.5, 0.75]
    """
    op = "onnx.Range"
    start, limit, delta = range_bounds(start, limit, delta)
    checked_data(op, opset, start, "start")
    if integer(op, "stash_type", stash_type) != 1:
        require_opset(op, "stash_type", opset, 27)
    return newest_range(start, limit, delta, stash_type)


def one_hot(
    indices: ArrayLike,
    depth: ArrayLike,
    values: ArrayLike,
    axis: Integer = -1,
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """OneHot 9, 11 and 28.

    >>> one_hot([1, 0], 3, [0, 1], axis=0).tolist()
    [[0, 1], [1, 0], [0, 0]]
    """
    op = "onnx.OneHot"
    values = checked_data(op, opset, values, "values")
    if opset >= 11:
        return newest_one_hot(indices, depth, values, axis)
    try:
        result = newest_one_hot(indices, depth, values, axis)
    except UnspecifiedResult as unspecified:
        _doubt_first_one_hot(op, opset, indices, axis, unspecified.result)  # which opens more
        raise
    _doubt_first_one_hot(op, opset, indices, axis, result)
    return result


def eye_like(
    data: ArrayLike,
    dtype: Integer | DTypeLike | None = None,
    k: Integer = 0,
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """EyeLike 9 and 22.

    >>> eye_like([[7, 7], [7, 7]], dtype=9, k=-1).tolist()
    [[False, False], [True, False]]
    """
    op = "onnx.EyeLike"
    result = newest_eye_like(checked_data(op, opset, data), dtype, k)
    return checked_data(op, opset, result, "the result")


def _doubt_first_one_hot(
    op: str, opset: int, indices: ArrayLike, axis: Integer, result: Array | None
) -> None:
    if axis != -1:  # the default, which the spec explains
        doubt_negative_axis(op, opset, axis, result)
    if (tensor(op, "indices", indices) < 0).any():
        raise UnspecifiedResult(
            f"{op}/negative-index",
            "before opset 11 the spec both forbids a negative index and has it mark nothing",
            None,
        )
