"""PyTorch's functions that take an index tensor for one axis. No index may be negative."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    index_tensor,
    integer,
    refuse_negative,
    require_index_type,
    tensor,
    values_like,
)
from refops.elements import element_writes, take_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import take_on_axis
from refops.scatter import Writes, apply_writes, choose_reduction, without_initial_values

REDUCTIONS = {"sum": "add", "prod": "mul", "mean": "mean", "amax": "max", "amin": "min"}


def index_select(data: ArrayLike, dim: Integer, index: ArrayLike) -> Array:
    """Take the listed positions of one axis. A scalar index counts as a list of one.

    >>> index_select([[1, 2, 3], [4, 5, 6]], 1, [2, 0]).tolist()
    [[3, 1], [6, 4]]
    """
    op = "torch.index_select"
    data, axis, index = _arguments(op, data, dim, index)
    if index.ndim > 1:
        raise InvalidArgument(f"{op}/index-rank", f"index has rank {index.ndim}; it must be a list")
    return take_on_axis(op, data, index.reshape(-1), axis)


def gather(data: ArrayLike, dim: Integer, index: ArrayLike) -> Array:
    """ONNX's GatherElements. An empty index may have any shape.

    >>> gather([[1, 2, 3], [4, 5, 6]], 1, [[2], [0]]).tolist()
    [[3], [4]]
    """
    op = "torch.gather"
    data, axis, index = _arguments(op, data, dim, index)
    if not index.size:
        return np.empty(index.shape, data.dtype)
    _refuse_scalar(op, "index", index)
    return take_elements(op, data, index, axis)


def scatter(data: ArrayLike, dim: Integer, index: ArrayLike, src: ArrayLike) -> Array:
    """ONNX's ScatterElements, but `src` may be larger than `index`, and its rest is not used.

    >>> scatter([1, 2, 3], 0, [2], [8, 9]).tolist()
    [1, 2, 8]
    """
    op = "torch.scatter"
    return apply_writes(op, _writes(op, data, dim, index, src), "none")


def scatter_reduce(
    data: ArrayLike,
    dim: Integer,
    index: ArrayLike,
    src: ArrayLike,
    reduce: str,
    *,
    include_self: bool = True,
) -> Array:
    """`reduce` is sum, prod, mean, amax or amin. The mean of integers is rounded down.

    >>> scatter_reduce([1, 2], 0, [0, 0], [4, 7], "mean", include_self=False).tolist()
    [5, 2]
    """
    writes = scatter_reduce_writes(data, dim, index, src, reduce, include_self)
    return apply_writes("torch.scatter_reduce", writes, REDUCTIONS[reduce])


def scatter_reduce_writes(
    data: ArrayLike, dim: Integer, index: ArrayLike, src: ArrayLike, reduce: str, include_self: bool
) -> Writes:
    op = "torch.scatter_reduce"
    how, writes = choose_reduction(op, reduce, REDUCTIONS), _writes(op, data, dim, index, src)
    return writes if include_self else without_initial_values(writes, how)


def _writes(op: str, data: ArrayLike, dim: Integer, index: ArrayLike, src: ArrayLike) -> Writes:
    values = values_like(op, "src", src, data)
    data, axis, index = _arguments(op, data, dim, index)
    if not index.size:
        return Writes(data, np.arange(0), values.reshape(-1)[:0])
    _refuse_scalar(op, "index", index)
    _refuse_scalar(op, "src", values)
    if values.ndim != index.ndim or np.greater(index.shape, values.shape).any():
        raise InvalidArgument(
            f"{op}/src-shape",
            f"src has shape {list(values.shape)}; on each axis it must be at least as long as "
            f"index, {list(index.shape)}",
        )
    return element_writes(op, data, index, values[tuple(map(slice, index.shape))], axis)


def _arguments(
    op: str, data: ArrayLike, dim: Integer, index: ArrayLike
) -> tuple[Array, int, Array]:
    require_index_type(op, "index", index, ("int64", "int32"))
    data, index = tensor(op, "data", data), index_tensor(op, "index", index)
    _refuse_scalar(op, "data", data)
    refuse_negative(op, index)
    return data, axis_number(op, integer(op, "dim", dim), data.ndim), index


def _refuse_scalar(op: str, name: str, array: Array) -> None:
    if not array.ndim:
        raise UnspecifiedResult(f"{op}/scalar", f"the spec does not cover {name} of rank 0", None)
