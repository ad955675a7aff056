"""Reshape, Flatten, Squeeze and Unsqueeze: the same elements, in order, under another shape."""

import math

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    axis_number,
    int64_list,
    integer,
    require_result_size,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult

_RESHAPE = "onnx.Reshape"


def reshape(data: ArrayLike, shape: Integers, allowzero: Integer = 0) -> Array:
    """A length of -1 is worked out. One of 0 is copied from `data`, unless `allowzero` is 1.

    >>> reshape([[1, 2], [3, 4]], [0, 1, -1]).tolist()
    [[[1, 2]], [[3, 4]]]
    """
    data, given = tensor(_RESHAPE, "data", data), int64_list(_RESHAPE, "shape", shape)
    if not isinstance(allowzero, bool):
        allowzero = integer(_RESHAPE, "allowzero", allowzero)
    if min(given, default=0) < -1 or given.count(-1) > 1:
        raise InvalidArgument(
            f"{_RESHAPE}/shape", f"shape is {given}; one length may be -1, and no other negative"
        )
    lengths = _read_zeros(data.shape, given, allowzero) if 0 in given else list(given)
    if -1 in lengths:
        others = -math.prod(lengths)
        if others == 0:  # a copied 0, so data is empty too
            raise UnspecifiedResult(
                f"{_RESHAPE}/any-length", f"shape is {given}; beside a 0, any length fits -1", None
            )
        lengths[lengths.index(-1)] = data.size // others
    if math.prod(lengths) != data.size:
        raise InvalidArgument(
            f"{_RESHAPE}/count",
            f"shape is {given}; it must hold the {data.size} elements of shape {list(data.shape)}",
        )
    return _with_shape(_RESHAPE, data, lengths)


def flatten(data: ArrayLike, axis: Integer = 1) -> Array:
    """Return a matrix: the axes before `axis` make its rows, and the others its columns.

    >>> flatten([[1, 2], [3, 4]], axis=0).tolist()
    [[1, 2, 3, 4]]
    """
    op = "onnx.Flatten"
    data, axis = tensor(op, "data", data), integer(op, "axis", axis)
    if abs(axis) > data.ndim:
        raise InvalidArgument(
            f"{op}/axis", f"axis is {axis}; it must be in [{-data.ndim}, {data.ndim}]"
        )
    return _with_shape(op, data, [math.prod(data.shape[:axis]), math.prod(data.shape[axis:])])


def squeeze(data: ArrayLike, axes: Integers | None = None) -> Array:
    """Remove the listed axes, which must have length 1. With no list, remove all that do.

    >>> squeeze([[[1], [2]]], [-1]).tolist()
    [[1, 2]]
    """
    op = "onnx.Squeeze"
    data = tensor(op, "data", data)
    if axes is None:
        return _with_shape(op, data, [size for size in data.shape if size != 1])
    on = [axis_number(op, axis, data.ndim) for axis in int64_list(op, "axes", axes)]
    for axis in on:
        if data.shape[axis] != 1:
            raise InvalidArgument(
                f"{op}/length", f"axis {axis} has length {data.shape[axis]}; it must have length 1"
            )
    result = _with_shape(op, data, [size for i, size in enumerate(data.shape) if i not in on])
    if len(set(on)) < len(on):
        raise UnspecifiedResult(
            f"{op}/repeated-axis", f"axes is {on}; a repeated axis has no defined result", result
        )
    return result


def unsqueeze(data: ArrayLike, axes: Integers) -> Array:
    """Insert axes of length 1. `axes` says where they are in the result.

    >>> unsqueeze([1, 2], [-1, 0]).tolist()
    [[[1], [2]]]
    """
    op = "onnx.Unsqueeze"
    data, listed = tensor(op, "data", data), int64_list(op, "axes", axes)
    on = {axis_number(op, axis, data.ndim + len(listed)) for axis in listed}
    if len(on) < len(listed):
        raise InvalidArgument(f"{op}/repeated-axis", f"axes is {listed}; no axis may come twice")
    shape = list(data.shape)
    for axis in sorted(on):
        shape.insert(axis, 1)
    return _with_shape(op, data, shape)


def _read_zeros(old: tuple[int, ...], given: list[int], allowzero: Integer) -> list[int]:
    if allowzero not in (0, 1):
        raise UnspecifiedResult(
            f"{_RESHAPE}/allowzero", f"allowzero is {allowzero}; the spec covers 0 and 1", None
        )
    if allowzero:
        if -1 in given:
            raise InvalidArgument(
                f"{_RESHAPE}/shape", f"shape is {given}; with allowzero it may not have 0 and -1"
            )
        return given
    if 0 in given[len(old) :]:
        raise InvalidArgument(
            f"{_RESHAPE}/zero", f"shape is {given}; a 0 must be on one of data's {len(old)} axes"
        )
    return [length or old[axis] for axis, length in enumerate(given)]


def _with_shape(op: str, data: Array, shape: list[int]) -> Array:
    require_result_size(op, shape)
    return data.copy().reshape(shape)
