"""What becomes of an index that is out of range."""

import math
from typing import Any

import numpy as np

from refops.arguments import Array, is_float, require_mode, values_like
from refops.errors import UnspecifiedResult

MODES = ("promise_in_bounds", "clip", "drop", "fill")
OUTSIDE = -1  # in place of the position of an element that is not there


def placed(op: str, indices: Array, size: int, mode: str) -> Array:
    """Return indices from the front. Unless it is clipped, one out of range becomes `size`."""
    require_mode(op, mode, MODES)
    if not size and indices.size:
        message = "an index is on an empty axis, where the spec names nothing to clip it to"
        raise UnspecifiedResult(f"{op}/empty-axis", message, None)
    signed = np.minimum(indices, np.uint64(size)) if indices.dtype.kind == "u" else indices
    signed = signed.astype(np.int64)
    front = signed + size * (signed < 0)
    if mode == "clip":
        return np.asarray(np.clip(front, 0, size - 1))
    is_inside = (front >= 0) & (front < size)
    if mode == "promise_in_bounds" and not is_inside.all():
        raise UnspecifiedResult(
            f"{op}/out-of-range",
            f"an index is {indices[~is_inside].flat[0]} on an axis of {size}, and without a mode "
            "the caller promises that none is out of range",
            None,
        )
    return np.where(is_inside, front, size)


def numbered(shape: tuple[int, ...], axes: list[int]) -> Array:
    """Return each element's flat position. Each of `axes` gains a last place, of OUTSIDE."""
    longer = np.full([n + (axis in axes) for axis, n in enumerate(shape)], OUTSIDE)
    longer[tuple(map(slice, shape))] = np.arange(math.prod(shape)).reshape(shape)
    return longer


def taken(op: str, data: Array, positions: Array, fill_value: Any) -> Array:
    if fill_value is not None:
        fill = values_like(op, "fill_value", fill_value, data)
    elif data.dtype.kind in "iu":
        limits = np.iinfo(data.dtype)
        fill = np.array(limits.min or limits.max, data.dtype)
    else:
        is_inexact = is_float(data.dtype) or data.dtype.kind == "c"
        fill = np.array(math.nan if is_inexact else True).astype(data.dtype)
    return np.asarray(np.append(data, fill)[positions], data.dtype)
