"""`jax.numpy.take` and `take_along_axis`, whose `mode` is fill unless another is given."""

from typing import Any

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    axis_number,
    index_tensor,
    integer,
    require_mode,
    tensor,
)
from refops.dialects.jax.modes import numbered, placed, taken
from refops.elements import broadcast_off_axis, take_elements
from refops.errors import UnspecifiedResult
from refops.gather import take_on_axis

MODES = ("fill", "clip")


def take(
    data: ArrayLike,
    indices: ArrayLike,
    axis: Integer | None = None,
    mode: str | None = None,
    fill_value: Any = None,
) -> Array:
    """ONNX's Gather, on the flattened data if there is no `axis`.

    >>> take([[1.0, 2.0], [3.0, 4.0]], [-1, 9]).tolist()
    [4.0, nan]
    """
    op = "jax.take"
    data, axis, places = _arguments(op, data, indices, axis, mode)
    if mode == "clip" and (index_tensor(op, "indices", indices) < 0).any():
        raise UnspecifiedResult(
            f"{op}/clipped-negative",
            "in mode clip a negative index counts from the back in `at`, to which the spec "
            "points, and becomes 0 in `numpy.take`, which it says it implements",
            None,
        )
    return taken(op, data, take_on_axis(op, numbered(data.shape, [axis]), places, axis), fill_value)


def take_along_axis(
    data: ArrayLike,
    indices: ArrayLike,
    axis: Integer | None = -1,
    mode: str | None = None,
    fill_value: Any = None,
) -> Array:
    """ONNX's GatherElements, but data and indices broadcast on the other axes.

    >>> take_along_axis([[1, 2, 3], [4, 5, 6]], [[9, 0]], mode="clip").tolist()
    [[3, 1], [6, 4]]
    """
    op = "jax.take_along_axis"
    data, axis, places = _arguments(op, data, indices, axis, mode)
    numbers, places = broadcast_off_axis(op, numbered(data.shape, [axis]), places, axis)
    return taken(op, data, take_elements(op, numbers, places, axis), fill_value)


def _arguments(
    op: str, data: ArrayLike, indices: ArrayLike, axis: Integer | None, mode: str | None
) -> tuple[Array, int, Array]:
    data, mode = tensor(op, "data", data), "fill" if mode is None else mode
    require_mode(op, mode, MODES)
    if axis is None:
        data, axis = data.reshape(-1), 0
    axis = axis_number(op, integer(op, "axis", axis), data.ndim)
    return data, axis, placed(op, index_tensor(op, "indices", indices), data.shape[axis], mode)
