"""ScatterND: write or combine blocks of a tensor, each addressed by a tuple of indices."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    index_tensor,
    is_float,
    is_numeric,
    is_text,
    is_typed,
    require_rank,
    room_for,
    tensor,
    values_like,
    wrap_indices,
)
from refops.errors import InvalidArgument, UnspecifiedResult

_OP = "ScatterND"
REDUCTIONS = {
    "none": "none",
    "add": "add",
    "sum": "add",
    "sub": "sub",
    "mul": "mul",
    "prod": "mul",
    "min": "min",
    "max": "max",
    "mean": "mean",
}
_NEUTRAL = {"add": -0.0, "mul": 1.0}  # 0.0 would change the sign of -0.0
_UFUNCS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


class Writes(NamedTuple):
    """A scatter without its shapes: `values[i]` goes to the flat position `targets[i]`."""

    data: Array
    targets: Array
    values: Array


def scatter_nd_update(
    data: ArrayLike, indices: ArrayLike, updates: ArrayLike, reduction: str = "none"
) -> Array:
    """Return a copy of `data` in which `updates[i]` has gone to the block `indices[i]`.

    `reduction` is none, add or sum, sub, mul or prod, min, max or mean.

    >>> scatter_nd_update([1, 2, 3], [[0], [-1], [0]], [10, 20, 30], "add").tolist()
    [41, 2, 23]
    """
    how = choose_reduction(_OP, reduction, REDUCTIONS)
    return apply_writes(_OP, tuple_writes(_OP, data, indices, updates), how)


def choose_reduction(op: str, name: str, allowed: Mapping[str, str]) -> str:
    """Return our name for the reduction that a dialect calls `name`."""
    if not isinstance(name, str) or name not in allowed:
        raise InvalidArgument(
            f"{op}/reduction", f"reduction is {name!r}; it must be one of {', '.join(allowed)}"
        )
    return allowed[name]


def tuple_writes(op: str, data: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> Writes:
    """Check the shapes and indices of a ScatterND, and return what it writes where."""
    values = values_like(op, "updates", updates, data)
    data, indices = tensor(op, "data", data), index_tensor(op, "indices", indices)
    require_rank(op, "data", data, 1)
    require_rank(op, "indices", indices, 1)
    depth = indices.shape[-1]
    if depth > data.ndim:
        raise InvalidArgument(
            f"{op}/depth",
            f"an index tuple has {depth} entries; data of rank {data.ndim} allows {data.ndim}",
        )
    due = indices.shape[:-1] + data.shape[depth:]
    # A list cannot spell the axes that follow an empty one.
    if values.shape != due and (is_typed(updates) or values.size or math.prod(due)):
        raise InvalidArgument(
            f"{op}/updates-shape",
            f"updates has shape {list(values.shape)}; with indices of shape {list(indices.shape)} "
            f"and data of shape {list(data.shape)} it must be {list(due)}",
        )
    targets = tuple_positions(op, data.shape, indices)
    return Writes(data, targets, values.reshape(-1))


def tuple_positions(op: str, shape: tuple[int, ...], indices: Array) -> Array:
    """Return the flat positions of the blocks that the tuples address, block after block."""
    depth = indices.shape[-1]
    tuples = indices.reshape(math.prod(indices.shape[:-1]), depth)
    blocks = np.zeros(len(tuples), np.int64)
    for axis in range(depth):
        blocks = blocks * shape[axis] + wrap_indices(op, tuples[:, axis], axis, shape[axis])
    block_size = math.prod(shape[depth:]) if len(blocks) else 0
    if block_size == 1:
        return blocks
    return (blocks[:, None] * block_size + np.arange(block_size)).reshape(-1)


def apply_writes(op: str, writes: Writes, reduction: str) -> Array:
    """Return the data after the writes, or say which part of that the order would decide."""
    data = writes.data
    if reduction == "none":
        return _overwrite_unambiguously(op, writes)
    if reduction == "mean":
        return _mean(op, writes)
    if is_text(data):
        result = _join_text(writes, reduction) if reduction in ("add", "min", "max") else None
        raise UnspecifiedResult(f"{op}/string", f"{reduction} has no meaning for strings", result)
    if not is_numeric(data.dtype):
        raise InvalidArgument(
            f"{op}/dtype", f"data has dtype {data.dtype}; {reduction} takes numbers"
        )
    result = _combine(writes, reduction)
    if reduction in ("min", "max"):
        _refuse_unordered(op, writes, reduction, result)
    return result


def overwrite(writes: Writes) -> Array:
    """Return the data after the writes, of which the last to each position wins."""
    data, targets, values = writes
    touched, from_the_back = np.unique(targets[::-1], return_index=True)
    result = room_for(data, values)
    result.reshape(-1)[touched] = values[::-1][from_the_back]
    return result


def _overwrite_unambiguously(op: str, writes: Writes) -> Array:
    result = overwrite(writes)
    kept, sent = result.reshape(-1)[writes.targets], writes.values.astype(result.dtype)
    # By bytes, since 0.0 equals -0.0 and NaN does not equal itself.
    if kept.tolist() == sent.tolist() if is_text(result) else kept.tobytes() == sent.tobytes():
        return result
    raise UnspecifiedResult(
        f"{op}/duplicates",
        "several updates go to one position with different values, and their order is not defined",
        result,
    )


def _combine(writes: Writes, reduction: str) -> Array:
    result = writes.data.copy()
    subtracts_truth = reduction == "sub" and result.dtype == bool
    ufunc = np.logical_xor if subtracts_truth else _UFUNCS[reduction]
    with np.errstate(all="ignore"):
        ufunc.at(result.reshape(-1), writes.targets, writes.values)
    return result


def _join_text(writes: Writes, reduction: str) -> Array:
    data, targets, values = writes
    result = _combine(Writes(data.astype(object), targets, values.astype(object)), reduction)
    return result.astype(data.dtype.kind if data.dtype.kind in "SU" else data.dtype)


def _refuse_unordered(op: str, writes: Writes, reduction: str, result: Array) -> None:
    if result.dtype.kind == "c":
        raise UnspecifiedResult(f"{op}/complex", f"complex numbers have no {reduction}", result)
    if not is_float(result.dtype):
        return
    data, targets, values = writes
    meets_nan = np.zeros(data.size, bool)
    meets_nan[targets[np.isnan(values) | np.isnan(data.reshape(-1)[targets])]] = True
    if meets_nan.any():
        raise UnspecifiedResult(
            f"{op}/nan",
            f"{reduction} meets a NaN, which some runtimes keep and others drop",
            result,
            meets_nan.reshape(data.shape),
        )


def _mean(op: str, writes: Writes) -> Array:
    """Average each addressed element with its updates. Integers round toward minus infinity."""
    data, targets, values = writes
    is_integer = data.dtype.kind in "iu"
    if not (is_integer or is_float(data.dtype)):
        raise InvalidArgument(
            f"{op}/mean-dtype", f"data has dtype {data.dtype}; mean takes integers and floats"
        )
    touched, group, counts = np.unique(targets, return_inverse=True, return_counts=True)
    result = data.copy()
    # A type in which the sum cannot overflow.
    wide = object if is_integer else np.longdouble if data.dtype == np.float64 else np.float64
    with np.errstate(all="ignore"):
        sums = result.reshape(-1)[touched].astype(wide)
        np.add.at(sums, group, values.astype(wide))
        terms = (counts + 1).astype(wide)
        result.reshape(-1)[touched] = sums // terms if is_integer else sums / terms
    return result


def without_initial_values(writes: Writes, reduction: str) -> Writes:
    """Replace each addressed element by a term that leaves the reduction to its updates.

    A lone update stays a write, since a kernel may still reduce it with a neutral element,
    and so drop a NaN or the sign of a zero.
    """
    data, targets, values = writes
    start = room_for(data, values)
    if reduction in _NEUTRAL and is_numeric(data.dtype):
        start.reshape(-1)[targets] = np.array(_NEUTRAL[reduction]).astype(data.dtype)
        return Writes(start, targets, values)
    touched, first, counts = np.unique(targets, return_index=True, return_counts=True)
    start.reshape(-1)[touched] = values[first]
    if reduction in ("min", "max"):
        return Writes(start, targets, values)
    spent = first[counts > 1] if reduction == "mean" else first
    return Writes(start, np.delete(targets, spent), np.delete(values, spent))
