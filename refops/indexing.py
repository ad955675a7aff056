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
    return read(resolve("getitem", data.shape, read_index("getitem", index, data.shape)), data)


def setitem(data: ArrayLike, index: Index, value: Any) -> Array:
    """Return a copy of `data` after `data[index] = value`. Of duplicate indices the last wins.

    >>> setitem([[1, 2, 3], [4, 5, 6]], np.s_[:, [0, 0]], (8, 9)).tolist()
    [[9, 2, 3], [9, 5, 6]]
    """
    data = tensor("setitem", "data", data)
    return overwrite(assignment("setitem", data, read_index("setitem", index, data.shape), value))


def result_shape(shape: Integers, index: Index) -> tuple[int, ...]:
    """Return the shape of `data[index]` for data of this shape, however large.

    >>> result_shape((10**12, 5, 6), np.s_[1:, None, ..., [0, 2]])
    (999999999999, 1, 5, 2)
    """
    op = "getitem"
    dims = shape_argument(op, "shape", shape)
    return resolve(op, dims, read_index(op, index, dims)).shape


def read(subscript: Subscript, data: Array) -> Array:
    view = subscript.selection.take(data)
    if not subscript.arrays:
        return view
    turned = view.transpose(*subscript.axes, *subscript.other_axes)
    # One flat list of tuples, since the arrays may already have the greatest rank.
    columns = [np.broadcast_to(array, subscript.picked).ravel() for array in subscript.arrays]
    blocks = take_by_tuples("getitem", turned, np.stack(columns, axis=-1), 0)
    blocks = blocks.reshape(subscript.picked + blocks.shape[1:])
    return blocks.transpose(subscript.result_order()).copy()


def positions(subscript: Subscript, shape: tuple[int, ...]) -> Array:
    """Return, for each element of the result, its flat position in the data."""
    return read(subscript, np.arange(math.prod(shape)).reshape(shape))


def assignment(op: str, data: Array, entries: Sequence[Entry], value: Any) -> Writes:
    """Check an assignment, and return what it writes where, in order."""
    subscript = resolve(op, data.shape, entries)
    if _is_one_element(data.shape, entries):
        values = _element(op, value, data.dtype)
    else:
        values = _converted(op, value, data.dtype, is_number=not subscript.arrays)
        if not (subscript.arrays or is_typed(value)):  # only an array may have surplus 1s
            most = len(subscript.shape)
            _require_rank_at_most(op, values.shape, most, "this slice", InvalidArgument)
    values = fitted(op, values, data.shape, entries, subscript)
    return Writes(data, positions(subscript, data.shape).reshape(-1), values.reshape(-1))


def fitted(
    op: str, values: Array, shape: tuple[int, ...], entries: Sequence[Entry], subscript: Subscript
) -> Array:
    """Broadcast a value to its target. Two kinds of target take no surplus axes of length 1."""
    if _is_one_element(shape, entries):
        _require_rank_at_most(op, values.shape, 0, "one element", InvalidType)
    elif len(entries) == 1 and is_mask(entries[0]) and np.asarray(entries[0]).shape == shape:
        _require_rank_at_most(op, values.shape, 1, "a mask of the whole tensor", InvalidType)
    elif subscript.arrays and 0 in values.shape[-len(subscript.shape) :]:
        # NumPy drops surplus axes by a reshape, which an empty value survives at any length.
        values = values.reshape(values.shape[-len(subscript.shape) :])
    return broadcast_value(op, "value", values, subscript.shape)


def _is_one_element(shape: tuple[int, ...], entries: Sequence[Entry]) -> bool:
    return len(entries) == len(shape) and all(isinstance(entry, int) for entry in entries)


def _require_rank_at_most(
    op: str, shape: tuple[int, ...], most: int, target: str, error: type[InvalidArgument]
) -> None:
    if len(shape) > most:
        raise error(
            f"{op}/value-shape",
            f"value has shape {list(shape)}; {target} takes at most rank {most}",
        )


def _element(op: str, value: Any, dtype: np.dtype[Any]) -> Array:
    """NumPy calls `bool`, `int` or `float` on the value, and only the first takes a sequence."""
    if dtype.kind == "b" and not (isinstance(value, np.ndarray) and value.size != 1):
        return np.asarray(bool(value))
    try:
        return _converted(op, value, dtype, is_number=True)
    except InvalidArgument as invalid:
        raise InvalidType(invalid.rule, invalid.message) from None


def _converted(op: str, value: Any, dtype: np.dtype[Any], is_number: bool) -> Array:
    """An array is cast whatever is lost. A Python number must be in range.

    `is_number` says that a NumPy scalar counts as a number, as it does without index arrays.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            if is_number and isinstance(value, np.generic):
                return np.asarray([value], dtype).reshape(())
            return np.asarray(value, dtype)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise (InvalidType if isinstance(error, TypeError) else InvalidArgument)(
            f"{op}/value",
            f"value is {reprlib.repr(value)}; it must make an array of {dtype} ({error})",
        ) from None
