"""The versions of the slices, gathers and scatters, and of Trilu."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    index_tensor,
    integer,
    integers,
    is_text,
    is_typed,
    require_index_type,
    tensor,
)
from refops.dialects.onnx.versions import require_opset
from refops.dialects.onnx_schemas import NEWEST_OPSET
from refops.elements import element_writes, take_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import take_by_tuples, take_on_axis
from refops.scatter import Writes, apply_writes, choose_reduction, tuple_writes
from refops.slice import slice as slice_13
from refops.tril import keep_triangle

REDUCTION_SINCE = {"none": 11, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
_REDUCTIONS = {name: name for name in REDUCTION_SINCE}
_INDEX_TYPES = ("int64", "int32")


def slice(
    data: ArrayLike,
    starts: Integers,
    ends: Integers,
    axes: Integers | None = None,
    steps: Integers | None = None,
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """Slice 1, 10, 11 and 13. Only 13 spells out the clamp; the others are read the same way.

    >>> slice([0, 1, 2, 3], [-9], [-9], steps=[-1]).tolist()  # NumPy gives []
    [0]
    """
    op = "onnx.Slice"
    data = tensor(op, "data", data)
    if integer(op, "opset", opset) < 13:
        _require_version(op, opset, 1, data)
        if steps is not None:
            require_opset(op, "steps", opset, 10)
    result = slice_13(data, starts, ends, axes, steps)
    if data.ndim == 0:
        raise UnspecifiedResult(f"{op}/scalar", "the spec does not cover data of rank 0", result)
    if opset < 11 and axes is not None and min(integers(op, "axes", axes), default=0) < 0:
        raise UnspecifiedResult(
            f"{op}/negative-axis", "negative axes have a meaning only from opset 11", result
        )
    return result


def scatter_nd(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    reduction: str = "none",
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """ScatterND 11, 13, 16, 18 and 29.

    >>> scatter_nd([1, 2], [[0], [0]], [4, 6], "mean").tolist()
    [3, 2]
    """
    writes = scatter_nd_writes(data, indices, updates, reduction, opset)
    return reduce_writes("onnx.ScatterND", writes, reduction)


def scatter_nd_writes(
    data: ArrayLike, indices: ArrayLike, updates: ArrayLike, reduction: str, opset: int
) -> Writes:
    op = "onnx.ScatterND"
    writes = tuple_writes(op, data, indices, updates)
    _require_reduction(op, opset, writes.data, reduction)
    _require_tuple_type(op, opset, indices)
    return writes


def scatter_elements(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: Integer = 0,
    reduction: str = "none",
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """ScatterElements 11, 13, 16, 18 and 29.

    >>> scatter_elements([1, 2], [0, -2], [4, 6], reduction="add").tolist()
    [11, 2]
    """
    writes = scatter_elements_writes(data, indices, updates, axis, reduction, opset)
    return reduce_writes("onnx.ScatterElements", writes, reduction)


def scatter_elements_writes(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: Integer,
    reduction: str,
    opset: int,
) -> Writes:
    op = "onnx.ScatterElements"
    require_index_type(op, "indices", indices, _INDEX_TYPES)
    writes = element_writes(op, data, indices, updates, axis)
    _require_reduction(op, opset, writes.data, reduction)
    return writes


def reduce_writes(op: str, writes: Writes, reduction: str) -> Array:
    result = apply_writes(op, writes, reduction)
    if reduction in ("max", "min") and result.dtype == bool:
        raise UnspecifiedResult(f"{op}/bool", f"the spec gives bool no {reduction}", result)
    return result


def gather(
    data: ArrayLike, indices: ArrayLike, axis: Integer = 0, *, opset: int = NEWEST_OPSET
) -> Array:
    """Gather 1, 11 and 13.

    >>> gather([[1, 2], [3, 4]], -1, axis=1).tolist()
    [2, 4]
    """
    op = "onnx.Gather"
    require_index_type(op, "indices", indices, _INDEX_TYPES)
    result = take_on_axis(op, data, indices, axis)
    _require_version(op, opset, 1, result)
    if opset < 11 and (index_tensor(op, "indices", indices) < 0).any():
        raise UnspecifiedResult(
            f"{op}/negative-index", "negative indices have a meaning only from opset 11", result
        )
    return result


def gather_nd(
    data: ArrayLike, indices: ArrayLike, batch_dims: Integer = 0, *, opset: int = NEWEST_OPSET
) -> Array:
    """GatherND 11, 12, 13 and 29. Unlike in ScatterND, an index tuple may not be empty.

    >>> gather_nd([[1, 2], [3, 4]], [[1], [0]], batch_dims=1).tolist()
    [2, 3]
    """
    op = "onnx.GatherND"
    result = take_by_tuples(op, data, indices, batch_dims)
    _require_version(op, opset, 11, result)
    _require_tuple_type(op, opset, indices)
    if batch_dims:
        require_opset(op, "batch_dims", opset, 12)
    return result


def gather_elements(
    data: ArrayLike, indices: ArrayLike, axis: Integer = 0, *, opset: int = NEWEST_OPSET
) -> Array:
    """GatherElements 11 and 13.

    >>> gather_elements([[1, 2], [3, 4]], [[1, 0]]).tolist()
    [[3, 2]]
    """
    op = "onnx.GatherElements"
    require_index_type(op, "indices", indices, _INDEX_TYPES)
    result = take_elements(op, data, indices, axis)
    _require_version(op, opset, 11, result)
    return result


def trilu(
    data: ArrayLike, k: Integer | Array = 0, upper: Integer = 1, *, opset: int = NEWEST_OPSET
) -> Array:
    """Trilu 14.

    >>> trilu([[1, 2], [3, 4]], upper=0).tolist()
    [[1, 0], [3, 4]]
    """
    op = "onnx.Trilu"
    require_opset(op, "the operator", opset, 14)
    require_index_type(op, "k", k, ("int64",))
    if isinstance(k, np.ndarray) and k.shape == (1,):
        raise InvalidArgument(f"{op}/k-rank", "k has shape [1]; it must have rank 0")
    is_upper = upper if isinstance(upper, bool) else integer(op, "upper", upper)
    result = keep_triangle(op, data, k, np.greater_equal if is_upper else np.less_equal)
    if is_text(result):
        raise UnspecifiedResult(f"{op}/string", "the spec gives strings no zero", result)
    return result


def _require_reduction(op: str, opset: int, data: Array, reduction: str) -> None:
    _require_version(op, opset, 11, data)
    how = choose_reduction(op, reduction, _REDUCTIONS)
    require_opset(op, f"reduction {how}", opset, REDUCTION_SINCE[how])


def _require_tuple_type(op: str, opset: int, indices: ArrayLike) -> None:
    if is_typed(indices) and np.asarray(indices).dtype != np.int64:
        require_index_type(op, "indices", indices, _INDEX_TYPES)
        require_opset(op, "the index type int32", opset, 29)


def _require_version(op: str, opset: int, since: int, data: Array) -> None:
    require_opset(op, "the operator", opset, since)
    if opset < 13 and data.dtype.name == "bfloat16":
        require_opset(op, "bfloat16", opset, 13)
