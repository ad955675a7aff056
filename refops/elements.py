"""GatherElements and ScatterElements: each index replaces one coordinate of its own position."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    index_tensor,
    integer,
    require_rank,
    tensor,
    values_like,
    wrap_indices,
)
from refops.errors import InvalidArgument
from refops.scatter import REDUCTIONS, Writes, apply_writes, choose_reduction


def gather_elements(data: ArrayLike, indices: ArrayLike, axis: Integer = 0) -> Array:
    """Return one element per index. On axis 1, `result[i, j]` is `data[i, indices[i, j]]`.

    >>> gather_elements([[1, 2, 3], [4, 5, 6]], [[2], [0]], axis=1).tolist()
    [[3], [4]]
    """
    return take_elements("GatherElements", data, indices, axis)


def scatter_elements(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: Integer = 0,
    reduction: str = "none",
) -> Array:
    """Return a copy of `data`. On axis 1, `updates[i, j]` has gone to `[i, indices[i, j]]`.

    >>> scatter_elements([[1, 2, 3], [4, 5, 6]], [[2], [0]], [[9], [8]], axis=1).tolist()
    [[1, 2, 9], [8, 5, 6]]
    """
    op = "ScatterElements"
    how = choose_reduction(op, reduction, REDUCTIONS)
    return apply_writes(op, element_writes(op, data, indices, updates, axis), how)


def take_elements(op: str, data: ArrayLike, indices: ArrayLike, axis: Integer) -> Array:
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    return data.take(element_positions(op, data, indices, axis)).reshape(indices.shape)


def broadcast_off_axis(op: str, data: Array, indices: Array, axis: int) -> tuple[Array, Array]:
    """Stretch both to one length on every axis but `axis`, as `take_along_axis` does."""
    _require_one_rank(op, data, indices)
    lengths = []
    for other, pair in enumerate(zip(data.shape, indices.shape, strict=True)):
        if other != axis and len({*pair, 1}) > 2:
            raise InvalidArgument(
                f"{op}/indices-shape",
                f"on axis {other} data has length {pair[0]} and indices {pair[1]}; "
                "they must broadcast",
            )
        lengths.append(pair if other == axis else (max({*pair} - {1}, default=1),) * 2)
    of_data, of_indices = zip(*lengths, strict=True)
    return np.broadcast_to(data, of_data), np.broadcast_to(indices, of_indices)


def _require_one_rank(op: str, data: Array, indices: Array) -> None:
    if indices.ndim != data.ndim:
        raise InvalidArgument(
            f"{op}/indices-rank",
            f"indices has rank {indices.ndim}; it must have the rank of data, {data.ndim}",
        )


def element_writes(
    op: str, data: ArrayLike, indices: ArrayLike, updates: ArrayLike, axis: Integer
) -> Writes:
    values = values_like(op, "updates", updates, data)
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    if values.shape != indices.shape:
        raise InvalidArgument(
            f"{op}/updates-shape",
            f"updates has shape {list(values.shape)}; it must be that of indices, "
            f"{list(indices.shape)}",
        )
    return Writes(data, element_positions(op, data, indices, axis), values.reshape(-1))


def element_positions(op: str, data: Array, indices: Array, axis: Integer) -> Array:
    """Return the flat position that each index addresses."""
    require_rank(op, "data", data, 1)
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    _require_one_rank(op, data, indices)
    positions: Array | int = 0
    for other, (size, count) in enumerate(zip(data.shape, indices.shape, strict=True)):
        if other == axis:
            coordinates = wrap_indices(op, indices, axis, size)
        elif count <= size:
            coordinates = np.arange(count).reshape(count, *[1] * (data.ndim - other - 1))
        else:
            raise InvalidArgument(
                f"{op}/indices-shape",
                f"on axis {other} indices has length {count}; data allows at most {size}",
            )
        positions = positions * size + coordinates
    return np.ravel(positions)
