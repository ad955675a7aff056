"""PyTorch's functions whose arguments are plain numbers."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    axis_number,
    integer,
    integers,
    require_equal_lengths,
    require_rank,
    tensor,
    values_like,
)
from refops.dialects.torch.subscripts import subscript_in
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.roll import roll_axes
from refops.selection import whole_axes
from refops.tril import keep_triangle


def narrow(data: ArrayLike, dim: Integer, start: Integer, length: Integer) -> Array:
    """Take `length` positions of one axis. `start` may count from the back, and nothing clamps.

    >>> narrow([1, 2, 3, 4], 0, -3, 2).tolist()
    [2, 3]
    """
    op = "torch.narrow"
    data = tensor(op, "data", data)
    axis, start, length = (
        _axis(op, data, dim),
        integer(op, "start", start),
        integer(op, "length", length),
    )
    size = data.shape[axis]
    first = start + size * (start < 0)
    if not 0 <= first <= first + length <= size:
        raise InvalidArgument(
            f"{op}/bounds",
            f"start is {start} and length is {length}; they must lie within the axis, of {size}",
        )
    ranges = list(map(range, data.shape))
    ranges[axis] = range(first, first + length)
    return whole_axes(ranges).take(data)


def slice_scatter(
    data: ArrayLike,
    src: ArrayLike,
    dim: Integer = 0,
    start: Integer | None = None,
    end: Integer | None = None,
    step: Integer = 1,
) -> Array:
    """Return a copy with `src` at `start:end:step` of one axis. `src` does not broadcast.

    >>> slice_scatter([1, 2, 3, 4], [8, 9], start=1, step=2).tolist()
    [1, 8, 3, 9]
    """
    op = "torch.slice_scatter"
    values, data = values_like(op, "src", src, data), tensor(op, "data", data)
    index = (*[slice(None)] * _axis(op, data, dim), slice(start, end, integer(op, "step", step)))
    selection = subscript_in(op, data.shape, index).selection
    if values.shape != selection.shape:
        raise InvalidArgument(
            f"{op}/src-shape",
            f"src has shape {list(values.shape)}; it must be {list(selection.shape)}",
        )
    return selection.put(data, values)


def flip(data: ArrayLike, dims: Integers) -> Array:
    """Reverse each listed axis.

    >>> flip([[1, 2], [3, 4]], [-1]).tolist()
    [[2, 1], [4, 3]]
    """
    op = "torch.flip"
    data, listed = tensor(op, "data", data), integers(op, "dims", dims)
    if listed and not data.ndim:
        raise UnspecifiedResult(f"{op}/scalar", "the spec does not cover data of rank 0", None)
    axes = {axis_number(op, dim, data.ndim) for dim in listed}
    if len(axes) < len(listed):
        raise InvalidArgument(f"{op}/repeated-axis", f"dims is {listed}; no axis may come twice")
    ranges = [range(n)[:: -1 if axis in axes else 1] for axis, n in enumerate(data.shape)]
    return whole_axes(ranges).take(data)


def roll(
    data: ArrayLike, shifts: Integer | Integers, dims: Integer | Integers | None = None
) -> Array:
    """Shift each listed axis toward the back. With no `dims`, shift the flattened tensor.

    >>> roll([[1, 2], [3, 4]], 1).tolist()
    [[4, 1], [2, 3]]
    """
    op = "torch.roll"
    data, places = tensor(op, "data", data), _one_or_more(op, "shifts", shifts)
    axes = [] if dims is None else _one_or_more(op, "dims", dims)
    require_equal_lengths(op, shifts=places, dims=axes or [0])
    if not axes:
        return roll_axes(op, data.reshape(-1), [(0, places[0])]).reshape(data.shape)
    if not data.size and not all(-data.ndim <= axis < data.ndim for axis in axes):
        message = (
            "an axis is out of range, but there is nothing to shift, so it need not be checked"
        )
        raise UnspecifiedResult(f"{op}/unused-axis", message, None)
    return roll_axes(op, data, zip(axes, places, strict=True))


def tril(data: ArrayLike, diagonal: Integer | Array = 0) -> Array:
    """The lower triangle of ONNX Trilu.

    >>> tril([[1, 2], [3, 4]]).tolist()
    [[1, 0], [3, 4]]
    """
    return keep_triangle("torch.tril", data, diagonal, np.less_equal)


def triu(data: ArrayLike, diagonal: Integer | Array = 0) -> Array:
    """The upper triangle of ONNX Trilu.

    >>> triu([[1, 2], [3, 4]], 1).tolist()
    [[0, 2], [0, 0]]
    """
    return keep_triangle("torch.triu", data, diagonal, np.greater_equal)


def _axis(op: str, data: Array, dim: Integer) -> int:
    require_rank(op, "data", data, 1)
    return axis_number(op, integer(op, "dim", dim), data.ndim)


def _one_or_more(op: str, name: str, value: Integer | Integers) -> list[int]:
    return integers(op, name, np.atleast_1d(np.asarray(value, object)).tolist())
