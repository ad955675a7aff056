"""`data[index]` and `data[index] = value` as NumPy defines them, from our own operators."""

import math
import reprlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integers, broadcast_value, is_typed, shape_argument, tensor
from refops.errors import InvalidArgument, InvalidType
from refops.gather import take_by_tuples
from refops.scatter import Writes, overwrite
from refops.subscript import Entry, Index, Subscript, is_mask, read_index, resolve


def getitem(data: ArrayLike, index: Index) -> Array:
    """Return `data[index]` as a new array.

    >>> getitem([[1, 2, 3], [4, 5, 6]], np.s_[::-1, [0, -1]]).tolist()
    [[4, 6], [1, 3]]
    """
    data = tensor("getitem", "data", data)
    return read(resolve("getitem", data.shape, read_index("getitem", index)), data)


def setitem(data: ArrayLike, index: Index, value: Any) -> Array:
    """Return a copy of `data` after `data[index] = value`. Of duplicate indices the last wins.

    >>> setitem([[1, 2, 3], [4, 5, 6]], np.s_[:, [0, 0]], (8, 9)).tolist()
    [[9, 2, 3], [9, 5, 6]]
    """
    data = tensor("setitem", "data", data)
    return overwrite(assignment("setitem", data, read_index("setitem", index), value))


def result_shape(shape: Integers, index: Index) -> tuple[int, ...]:
    """Return the shape of `data[index]` for data of this shape, however large.

    >>> result_shape((10**12, 5, 6), np.s_[1:, None, ..., [0, 2]])
    (999999999999, 1, 5, 2)
    """
    op = "getitem"
    return resolve(op, shape_argument(op, "shape", shape), read_index(op, index)).shape


def read(subscript: Subscript, data: Array) -> Array:
    view = subscript.selection.take(data)
    if not subscript.arrays:
        return view
    turned = view.transpose(*subscript.axes, *subscript.other_axes)
    blocks = take_by_tuples("getitem", turned, subscript.tuples(), 0)
    return blocks.transpose(subscript.result_order()).copy()


def positions(subscript: Subscript, shape: tuple[int, ...]) -> Array:
    """Return, for each element of the result, its flat position in the data."""
    return read(subscript, np.arange(math.prod(shape)).reshape(shape))


def assignment(op: str, data: Array, entries: Sequence[Entry], value: Any) -> Writes:
    """Check an assignment, and return what it writes where, in order."""
    subscript = resolve(op, data.shape, entries)
    values = _converted(op, value, data)
    if len(entries) == 1 and is_mask(entries[0]) and np.asarray(entries[0]).shape == data.shape:
        _require_rank_at_most(op, values, 1, "a mask of the whole tensor", InvalidType)
    elif len(entries) == data.ndim and all(isinstance(entry, int) for entry in entries):
        _require_rank_at_most(op, values, 0, "one element", InvalidArgument)
    elif not subscript.arrays and not is_typed(value):  # only an array may have surplus 1s
        _require_rank_at_most(op, values, len(subscript.shape), "this slice", InvalidArgument)
    values = broadcast_value(op, "value", values, subscript.shape)
    return Writes(data, positions(subscript, data.shape).reshape(-1), values.reshape(-1))


def _require_rank_at_most(
    op: str, values: Array, most: int, target: str, error: type[InvalidArgument]
) -> None:
    if values.ndim > most:
        raise error(
            f"{op}/value-shape",
            f"value has shape {list(values.shape)}; {target} takes at most rank {most}",
        )


def _converted(op: str, value: Any, data: Array) -> Array:
    """An array is cast whatever is lost. A Python number must be in range."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(value, data.dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise (InvalidType if isinstance(error, TypeError) else InvalidArgument)(
            f"{op}/value",
            f"value is {reprlib.repr(value)}; it must make an array of {data.dtype} ({error})",
        ) from None
