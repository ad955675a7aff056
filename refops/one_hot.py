"""OneHot and EyeLike: tensors of two values, of which one marks a position in each row."""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    dtype_name,
    integer,
    is_numeric,
    require_result_size,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult

_ONE_HOT, _EYE_LIKE = "onnx.OneHot", "onnx.EyeLike"
_FLOATS = ("float16", "float32", "float64")
# The numbers by which ONNX's TensorProto names the types that EyeLike can make.
_DATA_TYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    16: "bfloat16",
}


def one_hot(indices: ArrayLike, depth: ArrayLike, values: ArrayLike, axis: Integer = -1) -> Array:
    """Add an axis of length `depth`, with `values[1]` at each index and `values[0]` elsewhere.

    A negative index counts from the back, and one out of range marks nothing.

    >>> one_hot([0, -1, 3], 3, [5, 9]).tolist()
    [[9, 5, 5], [5, 5, 9], [5, 5, 5]]
    """
    indices, values = _numbers("indices", indices), tensor(_ONE_HOT, "values", values)
    if values.shape != (2,):
        raise InvalidArgument(
            f"{_ONE_HOT}/values-shape", f"values has shape {list(values.shape)}; it must be [2]"
        )
    axis = axis_number(_ONE_HOT, integer(_ONE_HOT, "axis", axis), indices.ndim + 1)
    size, before, after = _depth(depth), indices.shape[:axis], indices.shape[axis:]
    shape = (*before, size, *after)
    require_result_size(_ONE_HOT, shape)
    is_open = None
    if 0 in shape:
        result = np.empty(shape, values.dtype)
    else:
        marked, is_open = _marks(indices.reshape(*before, 1, *after), size, axis)
        result = values.take(marked).reshape(shape)
    if size == 0:
        raise UnspecifiedResult(f"{_ONE_HOT}/zero-depth", "there are no classes", result)
    if indices.ndim == 0:
        raise UnspecifiedResult(
            f"{_ONE_HOT}/scalar", "the spec allows rank 0, but ONNX's shape inference not", result
        )
    if is_open is not None:
        message = "an index is no int64, and the spec does not say what a cast makes of it"
        raise UnspecifiedResult(f"{_ONE_HOT}/cast", message, result, is_open)
    return result


def eye_like(data: ArrayLike, dtype: Integer | DTypeLike | None = None, k: Integer = 0) -> Array:
    """Return a matrix of the shape of `data`, with 1 where column minus row is `k`.

    `dtype` is a NumPy dtype or ONNX's number for one. By default it is that of `data`.

    >>> eye_like([[7, 7, 7], [7, 7, 7]], k=1).tolist()
    [[0, 1, 0], [0, 0, 1]]
    """
    data, k = tensor(_EYE_LIKE, "data", data), integer(_EYE_LIKE, "k", k)
    if data.ndim != 2:
        raise InvalidArgument(
            f"{_EYE_LIKE}/rank", f"data has rank {data.ndim}; it must have rank 2"
        )
    require_result_size(_EYE_LIKE, data.shape)
    try:
        chosen = _DATA_TYPES[int(dtype)] if isinstance(dtype, (int, np.integer)) else dtype
        due = data.dtype if chosen is None else np.dtype(chosen)
    except (KeyError, TypeError):
        due = None
    if due is None or not is_numeric(due):
        raise InvalidArgument(
            f"{_EYE_LIKE}/dtype",
            f"dtype is {data.dtype if dtype is None else dtype}; it must be bool or a type of "
            "number that NumPy knows, as it does bfloat16 once ml_dtypes is imported",
        )
    result, (rows, columns) = np.zeros(data.shape, due), data.shape
    if -rows < k < columns:
        on = np.arange(max(-k, 0), min(rows, columns - k))
        result[on, on + k] = 1
    return result


def _marks(indices: Array, size: int, axis: int) -> tuple[Array, Array | None]:
    """Return masks of the marked elements, and of the open ones if any. `axis` has length 1."""
    classes = np.arange(size).reshape(size, *[1] * (indices.ndim - axis - 1))
    is_open = None
    if indices.dtype.kind == "f":
        with np.errstate(invalid="ignore"):  # a signalling NaN
            given = indices.astype(np.float64)
            indices = np.trunc(given)
            is_no_int64 = (indices != given) | (np.abs(given) >= 2.0**63)
        is_open = is_no_int64.repeat(size, axis) if is_no_int64.any() else None
    return (indices == classes) | (indices == classes - size), is_open


def _numbers(name: str, value: ArrayLike) -> Array:
    array = tensor(_ONE_HOT, name, value)
    if array.dtype.kind not in "iu" and dtype_name(array.dtype) not in _FLOATS:
        raise InvalidArgument(
            f"{_ONE_HOT}/index-type",
            f"{name} has dtype {array.dtype}; it must hold integers or {', '.join(_FLOATS)}",
        )
    return array


def _depth(depth: ArrayLike) -> int:
    array = _numbers("depth", depth)
    if array.shape not in ((), (1,)):
        raise InvalidArgument(
            f"{_ONE_HOT}/depth-shape", f"depth has shape {list(array.shape)}; it must be [] or [1]"
        )
    size = array.item()
    if not math.isfinite(size) or size != int(size):
        raise UnspecifiedResult(
            f"{_ONE_HOT}/cast", f"depth is {size}; the spec does not say how a cast rounds", None
        )
    if size < 0:
        raise InvalidArgument(f"{_ONE_HOT}/depth", f"depth is {size}; it must not be negative")
    return int(size)
