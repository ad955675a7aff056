"""nGraph, as read from its source."""

from numpy.typing import ArrayLike

from refops.arguments import Array, Integers, integers, require_equal_lengths, tensor
from refops.errors import InvalidArgument
from refops.selection import whole_axes

__all__ = ["slice"]


def slice(
    data: ArrayLike, lower_bounds: Integers, upper_bounds: Integers, strides: Integers | None = None
) -> Array:
    """Slice v0: one pair of bounds and one positive stride per axis. Nothing wraps or clamps.

    >>> slice([0, 1, 2, 3, 4], [1], [5], [3]).tolist()
    [1, 4]
    """
    op = "ngraph.Slice"
    data = tensor(op, "data", data)
    lows = integers(op, "lower_bounds", lower_bounds)
    highs = integers(op, "upper_bounds", upper_bounds)
    steps = [1] * len(lows) if strides is None else integers(op, "strides", strides)
    require_equal_lengths(
        op, lower_bounds=lows, upper_bounds=highs, strides=steps, **{"data's shape": data.shape}
    )
    for axis, (size, low, high, step) in enumerate(
        zip(data.shape, lows, highs, steps, strict=True)
    ):
        if not 0 <= low <= high <= size:
            raise InvalidArgument(
                f"{op}/bounds",
                f"the bounds on axis {axis} are {low} and {high}; "
                f"they must satisfy 0 <= lower <= upper <= {size}",
            )
        if step <= 0:
            raise InvalidArgument(
                f"{op}/stride", f"the stride on axis {axis} is {step}; it must be positive"
            )
    return whole_axes(list(map(range, lows, highs, steps))).take(data)
