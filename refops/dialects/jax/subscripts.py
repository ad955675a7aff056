"""`data[index]` and `data.at[index]`: NumPy's subscripts, with modes for what is out of range."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, broadcast_exactly, require_mode, tensor, values_like
from refops.dialects.jax.modes import MODES, OUTSIDE, numbered, placed, taken
from refops.errors import InvalidArgument, InvalidType, UnspecifiedResult
from refops.indexing import read
from refops.scatter import Writes, apply_writes
from refops.subscript import Index, first_axes_of, is_mask, read_index, resolve

REDUCTIONS = {"set": "none", "add": "add", "multiply": "mul", "min": "min", "max": "max"}


def getitem(data: ArrayLike, index: Index) -> Array:
    """`data[index]` as in NumPy. An index out of range raises nothing, and has no one answer.

    >>> getitem([[1, 2, 3], [4, 5, 6]], np.s_[::-1, [0, -1]]).tolist()
    [[4, 6], [1, 3]]
    """
    return _get("jax.getitem", data, index, None, None)


def at_get(data: ArrayLike, index: Index, mode: str | None = None, fill_value: Any = None) -> Array:
    """`data.at[index].get()`. `mode` is clip, or fill or drop, which read `fill_value`.

    >>> at_get([1, 2, 3], np.array([7, -1]), "fill", fill_value=0).tolist()
    [0, 3]
    """
    return _get("jax.at_get", data, index, mode, fill_value)


def at_set(data: ArrayLike, index: Index, value: ArrayLike, mode: str | None = None) -> Array:
    """`data.at[index].set(value)`. `mode` is clip, or drop or fill, which write nothing.

    >>> at_set([1, 2, 3], np.array([7, 0]), [8, 9], "clip").tolist()
    [9, 2, 8]
    """
    return _update("set", data, index, value, mode)


def at_add(data: ArrayLike, index: Index, value: ArrayLike, mode: str | None = None) -> Array:
    """`data.at[index].add(value)`. Unlike in NumPy's `+=`, every duplicate counts.

    >>> at_add([1, 2, 3], np.array([0, 0, 7]), 10, "drop").tolist()
    [21, 2, 3]
    """
    return _update("add", data, index, value, mode)


def at_multiply(data: ArrayLike, index: Index, value: ArrayLike, mode: str | None = None) -> Array:
    """`data.at[index].multiply(value)`.

    >>> at_multiply([1, 2, 3], np.s_[1:], 2).tolist()
    [1, 4, 6]
    """
    return _update("multiply", data, index, value, mode)


def at_min(data: ArrayLike, index: Index, value: ArrayLike, mode: str | None = None) -> Array:
    """`data.at[index].min(value)`.

    >>> at_min([1, 2, 3], ..., 2).tolist()
    [1, 2, 2]
    """
    return _update("min", data, index, value, mode)


def at_max(data: ArrayLike, index: Index, value: ArrayLike, mode: str | None = None) -> Array:
    """`data.at[index].max(value)`.

    >>> at_max([1, 2, 3], ..., 2).tolist()
    [2, 2, 3]
    """
    return _update("max", data, index, value, mode)


def _get(op: str, data: ArrayLike, index: Index, mode: str | None, fill_value: Any) -> Array:
    data = tensor(op, "data", data)
    return taken(op, data, positions_in(op, data.shape, index, mode), fill_value)


def _update(how: str, data: ArrayLike, index: Index, value: ArrayLike, mode: str | None) -> Array:
    op = f"jax.at_{how}"
    return apply_writes(op, at_writes(op, data, index, value, mode), REDUCTIONS[how])


def at_writes(op: str, data: ArrayLike, index: Index, value: ArrayLike, mode: str | None) -> Writes:
    values, data = values_like(op, "value", value, data), tensor(op, "data", data)
    targets = positions_in(op, data.shape, index, mode)
    try:
        values = broadcast_exactly(op, "value", values, targets.shape)
    except InvalidArgument as invalid:
        if targets.size:
            raise
        message = f"{invalid.message}, but nothing is written, so it need not be checked"
        raise UnspecifiedResult(f"{op}/unused-value", message, None) from None
    is_inside = targets != OUTSIDE
    return Writes(data, targets[is_inside], values[is_inside])


def positions_in(op: str, shape: tuple[int, ...], index: Index, mode: str | None) -> Array:
    """Return, for each element of the result, its flat position in the data, or OUTSIDE."""
    mode = "promise_in_bounds" if mode is None else mode
    require_mode(op, mode, MODES)
    if isinstance(index, list):
        raise InvalidType(f"{op}/list", "the subscript is a list; it must be an array or a tuple")
    entries, indexed = read_index(op, index, shape), []
    for position, axis in enumerate(first_axes_of(op, shape, entries)):
        entry = entries[position]
        if isinstance(entry, (int, np.ndarray)) and not is_mask(entry):
            places = placed(op, np.asarray(entry), shape[axis], mode)
            entries[position] = places if places.ndim else int(places)
            indexed.append(axis)
    numbers = numbered(shape, indexed)
    return read(resolve(op, numbers.shape, entries), numbers)
