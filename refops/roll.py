"""Roll: shift along axes, and bring what falls off round to the other end."""

from collections.abc import Iterable, Sequence

import numpy as np

from refops.arguments import Array, Integer, axis_number


def roll_axes(op: str, data: Array, shifts: Iterable[Sequence[Integer]]) -> Array:
    """`shifts` are pairs of an axis and its places. Those of a repeated axis add up."""
    totals = [0] * data.ndim
    for axis, places in shifts:
        totals[axis_number(op, int(axis), data.ndim)] += int(places)
    result = data.copy()
    for axis, (size, total) in enumerate(zip(data.shape, totals, strict=True)):
        if result.size and total % size:
            result = result.take((np.arange(size) - total % size) % size, axis)
    return result
