"""Padding without a framework: what lies at each position before, on and after an axis."""

from collections.abc import Sequence

import numpy as np

from refops.arguments import Array, require_result_size, room_for, zero_like
from refops.errors import InvalidArgument, UnspecifiedResult

MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def pad_axes(
    op: str,
    data: Array,
    begins: Sequence[int],
    ends: Sequence[int],
    mode: str,
    fill: Array | None = None,
) -> Array:
    """Continue each axis without end, and keep the positions from `-begin` to `size + end`.

    So a negative amount removes elements after the padding is made. `mode` is one of MODES, and
    `fill` has rank 0 and the dtype of `data`, or is None for zero.

    >>> pad_axes("Pad", np.array([1, 2, 3]), [4], [-1], "symmetric").tolist()
    [3, 3, 2, 1, 1, 2]
    """
    shape = padded_shape(op, data.shape, begins, ends)
    if mode == "constant":
        return _surround(data, begins, shape, zero_like(data) if fill is None else fill)
    if any(new and not old for old, new in zip(data.shape, shape, strict=True)):
        raise UnspecifiedResult(
            f"{op}/empty-axis", f"mode {mode} finds nothing to repeat on an empty axis", None
        )
    if 0 in shape:
        return np.empty(shape, data.dtype)
    result = data
    # Axes that shrink go first, so that no step is larger than both the data and the result.
    for axis in sorted(range(data.ndim), key=lambda axis: begins[axis] + ends[axis]):
        if begins[axis] or ends[axis]:
            result = result.take(_sources(data.shape[axis], -begins[axis], shape[axis], mode), axis)
    return data.copy() if result is data else result


def padded_shape(
    op: str, old: Sequence[int], begins: Sequence[int], ends: Sequence[int]
) -> list[int]:
    shape = [size + begin + end for size, begin, end in zip(old, begins, ends, strict=True)]
    if shape and min(shape) < 0:
        raise InvalidArgument(
            f"{op}/negative-length",
            f"the pads turn shape {list(old)} into {shape}; a length must be 0 or more",
        )
    require_result_size(op, shape)
    return shape


def _sources(size: int, first: int, count: int, mode: str) -> Array:
    """Return the element that each of `count` positions from `first` repeats."""
    if mode == "edge":
        first = min(max(first, -count), size)  # further out nothing changes
        return np.minimum(np.maximum(np.arange(first, first + count), 0), size - 1)
    period = {"wrap": size, "reflect": max(2 * size - 2, 1), "symmetric": 2 * size}[mode]
    first %= period
    phase: Array = np.arange(first, first + count) % period
    if mode == "wrap":
        return phase
    # The second half of a period runs backwards. Only symmetric shows the border twice.
    sources: Array = np.minimum(phase, (period if mode == "reflect" else period - 1) - phase)
    return sources


def _surround(data: Array, begins: Sequence[int], shape: list[int], fill: Array) -> Array:
    dtype = room_for(data, fill).dtype if data.dtype.kind in "SU" else data.dtype
    result = np.empty(shape, dtype)
    result[...] = fill
    sources, targets = [], []
    for size, begin, length in zip(data.shape, begins, shape, strict=True):
        low, high = max(begin, 0), min(begin + size, length)
        if low >= high:
            return result
        sources.append(slice(low - begin, high - begin))
        targets.append(slice(low, high))
    result[tuple(targets)] = data[tuple(sources)]
    return result
