"""PyTorch's subscripts: NumPy's, but no step is negative, and integers are applied first."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, broadcast_value, require_index_type, tensor, values_like
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.indexing import positions, read
from refops.scatter import Writes, apply_writes
from refops.strided_slice import Span
from refops.subscript import (
    Entry,
    Index,
    Subscript,
    is_mask,
    read_index,
    require_exact_masks,
    resolve,
)


def getitem(data: ArrayLike, index: Index) -> Array:
    """`data[index]`. Unlike in NumPy, an integer never sends an array's axes to the front.

    >>> getitem(np.zeros((4, 5, 6)), np.s_[1, :, [2, 0]]).shape  # NumPy gives (2, 5)
    (5, 2)
    """
    op = "torch.getitem"
    data = tensor(op, "data", data)
    return read(subscript_in(op, data.shape, index), data)


def setitem(data: ArrayLike, index: Index, value: ArrayLike) -> Array:
    """Return a copy after `data[index] = value`. Of duplicate indices any may win.

    >>> setitem([1, 2, 3, 4], np.s_[1::2], [8, 9]).tolist()
    [1, 8, 3, 9]
    """
    op = "torch.setitem"
    return apply_writes(op, _writes(op, data, index, value), "none")


def index_put(
    data: ArrayLike, indices: Sequence[ArrayLike], values: ArrayLike, accumulate: bool = False
) -> Array:
    """Return a copy after `data[*indices] = values`, or with `accumulate` after adding each.

    >>> index_put([1, 2, 3], [[0, 0]], [10, 20], accumulate=True).tolist()
    [31, 2, 3]
    """
    writes = index_put_writes(data, indices, values)
    return apply_writes("torch.index_put", writes, "add" if accumulate else "none")


def index_put_writes(data: ArrayLike, indices: Sequence[ArrayLike], values: ArrayLike) -> Writes:
    op = "torch.index_put"
    if not isinstance(indices, (list, tuple)) or not indices:
        raise InvalidArgument(f"{op}/indices", "indices must be a list of one or more tensors")
    arrays = tuple(tensor(op, "indices", each) for each in indices)
    writes = _writes(op, data, arrays, values)
    if np.ndim(values) > len(subscript_in(op, writes.data.shape, arrays).shape):
        raise UnspecifiedResult(
            f"{op}/surplus-axes",
            "values has more axes than it is written to, which `data[indices] = values` takes "
            "and the function, said to be the same, mostly refuses",
            None,
        )
    return writes


def _writes(op: str, data: ArrayLike, index: Index, value: ArrayLike) -> Writes:
    values, data = values_like(op, "value", value, data), tensor(op, "data", data)
    subscript = subscript_in(op, data.shape, index)
    values = broadcast_value(op, "value", values, subscript.shape)
    return Writes(data, positions(subscript, data.shape).reshape(-1), values.reshape(-1))


def subscript_in(op: str, shape: tuple[int, ...], index: Index) -> Subscript:
    entries = read_index(op, index, shape)
    for item in index if isinstance(index, tuple) else (index,):
        if isinstance(item, np.ndarray) and item.dtype == np.uint8:
            message = "an index of uint8 is taken for a mask, which is deprecated"
            raise UnspecifiedResult(f"{op}/byte-mask", message, None)
        if isinstance(item, np.ndarray) and item.ndim and not is_mask(item):
            require_index_type(op, "an index", item, ("int64", "int32"))
    if isinstance(index, list) and np.ndim(index) > 1:
        message = "a list of lists is taken for a tuple, which is deprecated"
        raise UnspecifiedResult(f"{op}/nested-list", message, None)
    require_exact_masks(op, shape, entries)
    for entry in entries:
        if isinstance(entry, Span) and entry.step < 0:
            raise InvalidArgument(
                f"{op}/step", f"a slice has step {entry.step}; it must be positive"
            )
    subscript = _resolved(op, shape, entries)
    axes = subscript.axes
    # What counts is whether the arrays are next to each other once the integers are applied.
    return subscript._replace(place=axes[0] if axes and axes[-1] - axes[0] < len(axes) else 0)


def _resolved(op: str, shape: tuple[int, ...], entries: Sequence[Entry]) -> Subscript:
    try:
        return resolve(op, shape, entries)
    except InvalidArgument as invalid:
        # With each array's indices at 0, only what is wrong besides them is raised.
        at_zero = [e * 0 if isinstance(e, np.ndarray) and not is_mask(e) else e for e in entries]
        if 0 in resolve(op, shape, at_zero).shape:
            message = f"{invalid.message}, but nothing is selected, so it need not be checked"
            raise UnspecifiedResult(f"{op}/unused-index", message, None) from None
        raise
