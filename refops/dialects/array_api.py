"""The Python array API standard, 2024.12. It asks for a part of NumPy, and leaves the rest open."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    broadcast_exactly,
    index_tensor,
    integer,
    tensor,
    values_like,
)
from refops.elements import broadcast_off_axis, take_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import take_on_axis
from refops.indexing import positions, read
from refops.scatter import Writes, overwrite
from refops.subscript import (
    Entry,
    Index,
    Subscript,
    axes_taken,
    first_axes_of,
    has_ellipsis,
    is_mask,
    read_index,
    resolve,
)

__all__ = ["getitem", "setitem", "take", "take_along_axis"]


def getitem(data: ArrayLike, index: Index) -> Array:
    """`data[index]`, for the subscripts that the standard defines.

    >>> getitem([[1, 2, 3], [4, 5, 6]], np.s_[::-1, 0]).tolist()
    [4, 1]
    """
    op = "array_api.getitem"
    data = tensor(op, "data", data)
    return read(subscript_in(op, data.shape, index), data)


def setitem(data: ArrayLike, index: Index, value: ArrayLike) -> Array:
    """Return a copy after `data[index] = value`. The standard has no None or index array here.

    >>> setitem([1, 2, 3, 4], np.s_[::-2], [8, 9]).tolist()
    [1, 9, 3, 8]
    """
    op = "array_api.setitem"
    values, data = values_like(op, "value", value, data), tensor(op, "data", data)
    subscript = subscript_in(op, data.shape, index, assigns=True)
    values = broadcast_exactly(op, "value", values, subscript.shape)
    return overwrite(Writes(data, positions(subscript, data.shape).reshape(-1), values.reshape(-1)))


def take(data: ArrayLike, indices: ArrayLike, *, axis: Integer | None = None) -> Array:
    """Take the listed positions of one axis. Only a vector may go without `axis`.

    >>> take([[1, 2, 3], [4, 5, 6]], [-1, 0], axis=1).tolist()
    [[3, 1], [6, 4]]
    """
    op = "array_api.take"
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    if axis is None and data.ndim != 1:
        raise InvalidArgument(f"{op}/axis", f"data has rank {data.ndim}, so axis must be given")
    if indices.ndim != 1:
        raise InvalidArgument(
            f"{op}/indices-rank", f"indices has rank {indices.ndim}; it must be a list"
        )
    axis = axis_number(op, integer(op, "axis", axis or 0), data.ndim)
    _require_in_range(op, indices, data.shape[axis])
    return take_on_axis(op, data, indices, axis)


def take_along_axis(data: ArrayLike, indices: ArrayLike, *, axis: Integer = -1) -> Array:
    """ONNX's GatherElements, but data and indices broadcast on the other axes.

    >>> take_along_axis([[1, 2, 3], [4, 5, 6]], [[2, 0]]).tolist()
    [[3, 1], [6, 4]]
    """
    op = "array_api.take_along_axis"
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    _require_in_range(op, indices, data.shape[axis])
    return take_elements(op, *broadcast_off_axis(op, data, indices, axis), axis)


def subscript_in(op: str, shape: tuple[int, ...], index: Index, assigns: bool = False) -> Subscript:
    items, entries = index if isinstance(index, tuple) else (index,), read_index(op, index, shape)
    for what in _left_open(items, entries, len(shape), assigns):
        raise UnspecifiedResult(f"{op}/subscript", f"the standard does not define {what}", None)
    for item, entry, axis in zip(items, entries, first_axes_of(op, shape, entries), strict=True):
        if isinstance(item, slice):
            _require_bounds(op, item, shape[axis])
        elif isinstance(entry, (int, np.ndarray)) and not is_mask(entry):
            _require_in_range(op, np.asarray(entry), shape[axis])
    return resolve(op, shape, entries)


def _left_open(
    items: Sequence[object], entries: Sequence[Entry], rank: int, assigns: bool
) -> Iterator[str]:
    arrays = [entry for entry in entries if isinstance(entry, np.ndarray)]
    if any(isinstance(item, (bool, list, tuple)) for item in items):
        yield "a list, True or False as an index"
    if any(map(is_mask, arrays)):
        if len(entries) > 1:
            yield "a mask beside another item"
        return
    if assigns and (arrays or any(entry is None for entry in entries)):
        yield "an assignment through None or an index array"
    if arrays and not all(isinstance(entry, (int, np.ndarray)) for entry in entries):
        yield "an index array beside a slice, None or `...`"
    if any(isinstance(item, np.ndarray) and item.ndim and item.dtype != np.int64 for item in items):
        yield "an index array that is not of the default dtype, int64"
    if sum(map(axes_taken, entries)) < rank and not has_ellipsis(entries):
        yield "a subscript that leaves axes out without `...`"


def _require_bounds(op: str, item: slice, size: int) -> None:
    """The spec allows a backward start of `size` too, but its formula would read that position."""
    last = max(size - 1, 0)
    starts, stops = (-size, size), (-size, size)
    if item.step is not None and item.step < 0:
        starts, stops = (-size, last), (-size - 1, last)
    for bound, (low, high) in ((item.start, starts), (item.stop, stops)):
        if bound is not None and not low <= bound <= high:
            raise UnspecifiedResult(
                f"{op}/clipping",
                f"a slice has the bound {bound}; the standard defines it from {low} to {high}",
                None,
            )


def _require_in_range(op: str, indices: Array, size: int) -> None:
    if indices.size and not -size <= int(indices.min()) <= int(indices.max()) < size:
        message = "an index is out of range, and the standard asks for no check"
        raise UnspecifiedResult(f"{op}/out-of-range", message, None)
