"""Roll-7, Pad-12 and VariadicSplit-1, which move whole runs of elements and take no indices."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, axis_number, index_tensor, require_index_type, tensor
from refops.errors import InvalidArgument, UnspecifiedResult


def roll(data: ArrayLike, shift: ArrayLike, axes: ArrayLike) -> Array:
    """Roll-7: shift toward the back, and bring what falls off round to the front.

    >>> roll([1, 2, 3, 4], shift=[2, -1], axes=[0, -1]).tolist()
    [4, 1, 2, 3]
    """
    op = "openvino.Roll"
    data = tensor(op, "data", data)
    shifts, listed = _scalar_or_list(op, "shift", shift), _scalar_or_list(op, "axes", axes)
    is_paired = shifts.shape in ((), listed.shape)
    if not (is_paired or (shifts.size == 1 and listed.size > 1)):
        raise InvalidArgument(
            f"{op}/lengths",
            f"shift has shape {list(shifts.shape)}; it must be a scalar or have the shape of axes, "
            f"{list(listed.shape)}",
        )
    totals = [0] * data.ndim
    for axis, places in np.broadcast(listed, shifts):
        totals[axis_number(op, int(axis), data.ndim)] += int(places)
    result = data.copy()
    for axis, (size, total) in enumerate(zip(data.shape, totals, strict=True)):
        if result.size and total % size:
            result = result.take((np.arange(size) - total % size) % size, axis)
    if not is_paired:
        raise UnspecifiedResult(
            f"{op}/one-shift",
            "shift has shape [1] for several axes, which the text forbids and its example shows",
            result,
        )
    return result


def _scalar_or_list(op: str, name: str, value: ArrayLike) -> Array:
    require_index_type(op, name, value, ("int32", "int64"))
    array = index_tensor(op, name, value)
    if array.ndim > 1:
        raise InvalidArgument(
            f"{op}/{name}-rank", f"{name} has rank {array.ndim}; it must have rank 0 or 1"
        )
    return array
