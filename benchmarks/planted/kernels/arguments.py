"""Checks and conversions that several kernels apply to their arguments."""

from collections.abc import Sequence

import numpy as np

from planted.graph import Array, Node

INDEX_DTYPES = (np.dtype(np.int64), np.dtype(np.int32))


def wrap_axes(axes: Sequence[int], rank: int) -> list[int]:
    wrapped = [axis % rank for axis in axes if -rank <= axis < rank]
    if len(set(wrapped)) != len(axes):
        raise ValueError(f"axes are {axes}; they must be distinct and in [{-rank}, {rank - 1}]")
    return wrapped


def axis_of(node: Node, rank: int) -> int:
    """Return the attribute `axis`, made non-negative; it defaults to 0."""
    return wrap_axes([node.attributes.get("axis", 0)], rank)[0]


def wrap_indices(indices: Array, size: int) -> Array:
    """Return a new int64 array of the positions that indices name along an axis."""
    positions = indices.astype(np.int64)
    if positions.size:
        lowest = positions.min()
        if lowest < -size or positions.max() >= size:
            raise ValueError(f"indices must be in [{-size}, {size - 1}]")
        if lowest < 0:
            np.add(positions, size, out=positions, where=positions < 0)
    return positions


def require_index_dtype(indices: Array) -> None:
    if indices.dtype not in INDEX_DTYPES:
        raise ValueError(f"indices are {indices.dtype}; they must be int32 or int64")


def require_tuple_dtype(node: Node, indices: Array) -> None:
    if indices.dtype not in (INDEX_DTYPES if node.opset >= 29 else INDEX_DTYPES[:1]):
        raise ValueError(f"indices are {indices.dtype}; they must be int64, or int32 from opset 29")


def integer_list(name: str, value: Array | None) -> list[int]:
    """Return Python integers, with which arithmetic near the int64 limits cannot wrap."""
    if value is None or value.ndim != 1 or value.dtype not in INDEX_DTYPES:
        raise ValueError(f"{name} is {value!r}; it must be a 1-D tensor of int32 or int64")
    entries: list[int] = value.tolist()
    return entries


def whole_numbers(name: str, value: Array) -> list[int]:
    """Read integers from a tensor of floats, the form that version 1 of some operators takes."""
    if value.ndim > 1 or (value % 1 != 0).any():
        raise ValueError(f"{name} is {value!r}; it must hold whole numbers")
    return [int(entry) for entry in value.flat]


def require_one_dtype(first: Array, *others: Array) -> None:
    for other in others:
        if other.dtype != first.dtype:
            raise ValueError(f"inputs are {first.dtype} and {other.dtype}; they must agree")


def zeros_like(array: Array, shape: Sequence[int] | None = None) -> Array:
    """Return zeros in row-major order; the zero of strings is the empty string."""
    shape = array.shape if shape is None else shape
    return np.full(shape, "", object) if array.dtype.kind == "O" else np.zeros(shape, array.dtype)
