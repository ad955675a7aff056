"""Slice, as version 13 of the ONNX operator defines it."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    axis_number,
    integers,
    require_equal_lengths,
    require_index_type,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.selection import Selection, whole_axes, zero_clamp

_OP = "onnx.Slice"
_INDEX_TYPES = (np.dtype("int64"), np.dtype("int32"))


def slice(
    data: ArrayLike,
    starts: Integers,
    ends: Integers,
    axes: Integers | None = None,
    steps: Integers | None = None,
) -> Array:
    """Walk each listed axis from its start up to, but not including, its end.

    Negative bounds and axes count from the back, and bounds past either end are clamped.

    >>> slice([[1, 2, 3], [4, 5, 6]], starts=[-1], ends=[-9], axes=[1], steps=[-2]).tolist()
    [[3, 1], [6, 4]]
    """
    data = tensor(_OP, "data", data)
    first, last = integers(_OP, "starts", starts), integers(_OP, "ends", ends)
    on = list(range(len(first))) if axes is None else integers(_OP, "axes", axes)
    by = [1] * len(first) if steps is None else integers(_OP, "steps", steps)
    _require_one_index_type(starts, ends, axes, steps)
    result = select_axes(_OP, data.shape, first, last, on, by).take(data)
    if len(on) > 1 and repeats_an_axis(on, data.ndim):
        raise UnspecifiedResult(
            f"{_OP}/repeated-axis", f"axes is {on}; a repeated axis has no defined result", result
        )
    return result


def select_axes(
    op: str,
    shape: tuple[int, ...],
    starts: list[int],
    ends: list[int],
    axes: list[int],
    steps: list[int],
) -> Selection:
    """Apply the zero clamp on each listed axis, and keep the other axes whole."""
    if not len(starts) == len(ends) == len(axes) == len(steps):
        require_equal_lengths(op, starts=starts, ends=ends, axes=axes, steps=steps)
    ranges = list(map(range, shape))
    for start, end, listed, step in zip(starts, ends, axes, steps, strict=True):
        axis = axis_number(op, listed, len(shape))
        if step == 0:
            raise InvalidArgument(
                f"{op}/step", f"the step on axis {listed} is 0; it must be positive or negative"
            )
        ranges[axis] = zero_clamp(shape[axis], start, end, step)
    return whole_axes(ranges)


def repeats_an_axis(axes: list[int], rank: int) -> bool:
    return len({axis % rank for axis in axes}) < len(axes)


def _require_one_index_type(*lists: Integers | None) -> None:
    dtypes = [values.dtype for values in lists if isinstance(values, np.ndarray)]
    if not dtypes or (dtypes.count(dtypes[0]) == len(dtypes) and dtypes[0] in _INDEX_TYPES):
        return
    for name, values in zip(("starts", "ends", "axes", "steps"), lists, strict=True):
        require_index_type(_OP, name, values, ("int32", "int64"))
    raise InvalidArgument(
        f"{_OP}/index-type", "the lists mix int32 and int64; they must all have one of the two"
    )
