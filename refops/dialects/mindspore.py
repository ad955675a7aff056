"""MindSpore. Values are NumPy's and TensorFlow's; what it refuses comes from its own tests."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    Mask,
    is_float,
    is_text,
    is_typed,
    refuse_negative,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument, InvalidIndex, InvalidType
from refops.indexing import assignment, read
from refops.scatter import apply_writes, overwrite, tuple_writes
from refops.selection import python_clamp
from refops.strided_slice import read_masks, refuse_masked_shrink, select_items, tensorflow_items
from refops.subscript import Entry, Index, read_index, resolve
from refops.tril import keep_triangle

__all__ = ["assign", "getitem", "iterate", "scatter_nd_update", "setitem", "strided_slice", "tril"]


def getitem(data: ArrayLike, index: Index) -> Array:
    """`data[index]` as in NumPy, except that a list may not stand beside an index tensor.

    >>> getitem([[1, 2, 3], [4, 5, 6]], np.s_[::-1, np.array([0, -1])]).tolist()
    [[4, 6], [1, 3]]
    """
    op = "mindspore.getitem"
    data = tensor(op, "data", data)
    return read(resolve(op, data.shape, _read_index(op, index, data.shape)), data)


def setitem(data: ArrayLike, index: Index, value: Any) -> Array:
    """Return a copy after `data[index] = value`. A backward slice must select something.

    >>> setitem([1, 2, 3, 4], np.s_[-1:1:-1], (8, 9)).tolist()
    [1, 2, 9, 8]
    """
    op = "mindspore.setitem"
    data = tensor(op, "data", data)
    entries = _read_index(op, index, data.shape)
    for axis, kept in enumerate(resolve(op, data.shape, entries).selection.ranges):
        if kept.step < 0 and not kept:
            raise InvalidIndex(
                f"{op}/empty-backward-slice",
                f"the slice on axis {axis} has step {kept.step} and selects nothing; "
                "it must start behind its end",
            )
    return overwrite(assignment(op, data, entries, value))


def _read_index(op: str, index: Index, shape: tuple[int, ...]) -> list[Entry]:
    items = index if isinstance(index, tuple) else ()
    has_list = any(isinstance(item, (list, tuple)) for item in items)
    if has_list and any(isinstance(item, np.ndarray) for item in items):
        raise InvalidType(
            f"{op}/list-beside-tensor",
            "the subscript has both a list and a tensor; the list must be a tensor too",
        )
    return read_index(op, index, shape)


def iterate(data: ArrayLike) -> list[Array]:
    """Return what `for item in data` yields: one tensor per position of the first axis.

    >>> [item.tolist() for item in iterate([[1, 2], [3, 4]])]
    [[1, 2], [3, 4]]
    """
    op = "mindspore.iterate"
    data = tensor(op, "data", data)
    if data.ndim == 0:
        raise InvalidType(f"{op}/rank", "data has rank 0; it must have rank 1 or more")
    return [getitem(data, position) for position in range(len(data))]


def tril(data: ArrayLike, diagonal: Integer | Array = 0) -> Array:
    """Tril: the lower triangle of ONNX Trilu.

    >>> tril([[1, 2], [3, 4]], diagonal=-1).tolist()
    [[0, 0], [3, 0]]
    """
    return keep_triangle("mindspore.Tril", data, diagonal, np.less_equal)


def assign(variable: ArrayLike, value: ArrayLike) -> Array:
    """Assign: return the variable's new contents. The value is cast, but does not broadcast.

    >>> assign(np.float32([0]), np.float16([0.1])).tolist()
    [0.0999755859375]
    """
    op = "mindspore.Assign"
    variable = tensor(op, "variable", variable)
    values = _implicit_cast(op, "value", value, variable)
    if values.shape != variable.shape:
        raise InvalidArgument(
            f"{op}/value-shape",
            f"value has shape {list(values.shape)}; it must be {list(variable.shape)}",
        )
    return values.copy()


def scatter_nd_update(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """ScatterNdUpdate: ONNX ScatterND with the cast of Assign, and no negative index.

    >>> scatter_nd_update(np.float32([1, 2, 3]), [[2]], np.int32([9])).tolist()
    [1.0, 2.0, 9.0]
    """
    op = "mindspore.ScatterNdUpdate"
    data = tensor(op, "data", data)
    values = _implicit_cast(op, "updates", updates, data)
    refuse_negative(op, indices)
    return apply_writes(op, tuple_writes(op, data, indices, values), "none")


def _implicit_cast(op: str, name: str, value: ArrayLike, parameter: Array) -> Array:
    """Both sides go to the higher of their types, but a parameter cannot change its own."""
    if not is_typed(value):
        try:
            return values_like(op, name, value, parameter)
        except InvalidArgument as invalid:
            raise InvalidType(invalid.rule, invalid.message) from None
    array, due = np.asarray(value), parameter.dtype
    if is_text(array) or is_text(parameter):
        if is_text(array) and is_text(parameter):
            return array
    # Unlike in NumPy, every integer type ranks below every float type.
    elif np.can_cast(array.dtype, due) or (array.dtype.kind in "iu" and is_float(due)):
        with np.errstate(over="ignore"):
            return array.astype(due)
    raise InvalidType(
        f"{op}/dtype",
        f"{name} has dtype {array.dtype}; it must be the parameter's, {due}, or a lower type",
    )


def strided_slice(
    data: ArrayLike,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> Array:
    """StridedSlice: TensorFlow's rule, except that a shrink under `begin_mask` is unspecified.

    >>> strided_slice([1, 2, 3, 4], [-1], [0], [-2]).tolist()
    [4, 2]
    """
    op = "mindspore.StridedSlice"
    data = tensor(op, "data", data)
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    items = tensorflow_items(begin, end, strides, *masks, op=op)
    result = select_items(op, data.shape, items, python_clamp).take(data)
    refuse_masked_shrink(op, data.shape, items, read_masks(op, *masks).begin_mask, result)
    return result
