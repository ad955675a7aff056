"""ScatterNDUpdate-3 and -15, ScatterUpdate-3 and ScatterElementsUpdate-12."""

import reprlib

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    index_tensor,
    is_typed,
    refuse_negative,
    require_index_type,
    tensor,
    values_like,
)
from refops.dialects.openvino.inputs import axis_input, refuse_bool, require_numbers
from refops.elements import element_writes
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import take_on_axis
from refops.scatter import (
    Writes,
    apply_writes,
    choose_reduction,
    tuple_writes,
    without_initial_values,
)

_REDUCTIONS = {"none": "none", "sum": "add", "prod": "mul", "min": "min", "max": "max"}
_TUPLE_REDUCTIONS = _REDUCTIONS | {"sub": "sub"}
_ELEMENT_REDUCTIONS = _REDUCTIONS | {"mean": "mean"}


def scatter_nd_update_3(data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Array:
    """ScatterNDUpdate-3: no reduction and no negative index.

    >>> scatter_nd_update_3([1, 2, 3], [[0]], [9]).tolist()
    [9, 2, 3]
    """
    refuse_negative("openvino.ScatterNDUpdate", indices)
    return scatter_nd_update_15(data, indices, updates)


def scatter_nd_update_15(
    data: ArrayLike, indices: ArrayLike, updates: ArrayLike, reduction: str = "none"
) -> Array:
    """ScatterNDUpdate-15. For bool, sum is OR, sub is XOR and prod is AND.

    >>> scatter_nd_update_15([1, 2, 3], [[-1]], [9], "sub").tolist()
    [1, 2, -6]
    """
    op = "openvino.ScatterNDUpdate"
    how = choose_reduction(op, reduction, _TUPLE_REDUCTIONS)
    require_index_type(op, "indices", indices, ("int32", "int64"))
    given = tensor(op, "updates", updates)
    scalar_is_due = index_tensor(op, "indices", indices).shape == (tensor(op, "data", data).ndim,)
    if scalar_is_due and given.size == 1:
        updates = given.reshape(()) if isinstance(updates, np.ndarray) else given.item()
    return apply_writes(op, tuple_writes(op, data, indices, updates), how)


def scatter_update(
    data: ArrayLike, indices: ArrayLike, updates: ArrayLike, axis: ArrayLike
) -> Array:
    """ScatterUpdate-3: write `updates` where Gather would read. No index is negative.

    >>> scatter_update([[1, 2, 3], [4, 5, 6]], [2], [[8], [9]], 1).tolist()
    [[1, 2, 8], [4, 5, 9]]
    """
    op = "openvino.ScatterUpdate"
    values, data = values_like(op, "updates", updates, data), tensor(op, "data", data)
    require_numbers(op, data)
    refuse_negative(op, indices)
    positions = np.arange(data.size).reshape(data.shape)
    targets = take_on_axis(op, positions, indices, axis_input(op, axis))
    # A list cannot spell the axes that follow an empty one.
    if values.shape != targets.shape and (is_typed(updates) or values.size or targets.size):
        raise InvalidArgument(
            f"{op}/updates-shape",
            f"updates has shape {list(values.shape)}; it must be {list(targets.shape)}",
        )
    result = apply_writes(op, Writes(data, targets.reshape(-1), values.reshape(-1)), "none")
    refuse_bool(op, result)
    return result


def scatter_elements_update(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: ArrayLike,
    reduction: str = "none",
    use_init_val: bool | Integer = True,
) -> Array:
    """ScatterElementsUpdate-12. Without `use_init_val`, only the updates are reduced.

    >>> scatter_elements_update([1, 2], [0, -2], [4, 6], 0, "sum", use_init_val=False).tolist()
    [10, 2]
    """
    op = "openvino.ScatterElementsUpdate"
    how = choose_reduction(op, reduction, _ELEMENT_REDUCTIONS)
    writes = scatter_elements_update_writes(data, indices, updates, axis, reduction, use_init_val)
    result = apply_writes(op, writes, how)
    if how in ("min", "max") and result.dtype == bool:
        raise UnspecifiedResult(f"{op}/bool", f"the spec gives bool no {how}", result)
    if how == "mean":
        crowded = np.bincount(writes.targets, minlength=result.size) > 1
        if crowded.any():
            raise UnspecifiedResult(
                f"{op}/mean-of-many",
                "a mean has more than two terms, which the spec's formula averages pair by pair "
                "and its prose all at once",
                result,
                crowded.reshape(result.shape),
            )
    return result


def scatter_elements_update_writes(
    data: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: ArrayLike,
    reduction: str = "none",
    use_init_val: bool | Integer = True,
) -> Writes:
    """Return writes that give the result when they are reduced together with their data."""
    op = "openvino.ScatterElementsUpdate"
    how = choose_reduction(op, reduction, _ELEMENT_REDUCTIONS)
    if not isinstance(use_init_val, (int, np.integer, np.bool_)) or use_init_val not in (0, 1):
        raise InvalidArgument(
            f"{op}/use-init-val",
            f"use_init_val is {reprlib.repr(use_init_val)}; it must be true or false",
        )
    writes = element_writes(op, data, indices, updates, axis_input(op, axis))
    return writes if use_init_val or how == "none" else without_initial_values(writes, how)
