"""Roll-7, Pad-12 and VariadicSplit-1, which move whole runs of elements and take no indices."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    axis_number,
    index_tensor,
    integers,
    require_index_type,
    require_mode,
    require_rank,
    tensor,
    values_like,
)
from refops.dialects.openvino.inputs import axis_input, refuse_bool, require_numbers
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.padding import pad_axes
from refops.parts import require_part_count, split_axis
from refops.roll import roll_axes

_PAD = "openvino.Pad"
_PAD_MODES = ("constant", "edge", "reflect", "symmetric")


def roll(data: ArrayLike, shift: ArrayLike, axes: ArrayLike) -> Array:
    """Roll-7: shift toward the back, and bring what falls off round to the front.

    >>> roll([1, 2, 3, 4], shift=[2, -1], axes=[0, -1]).tolist()
    [4, 1, 2, 3]
    """
    op = "openvino.Roll"
    data = tensor(op, "data", data)
    shifts, listed = _scalar_or_list(op, "shift", shift), _scalar_or_list(op, "axes", axes)
    is_paired = shifts.shape in ((), listed.shape)
    if not (is_paired or (shifts.size == 1 and listed.size > 1)):
        raise InvalidArgument(
            f"{op}/lengths",
            f"shift has shape {list(shifts.shape)}; it must be a scalar or have the shape of axes, "
            f"{list(listed.shape)}",
        )
    result = roll_axes(op, data, np.broadcast(listed, shifts))
    if not is_paired:
        raise UnspecifiedResult(
            f"{op}/one-shift",
            "shift has shape [1] for several axes, which the spec forbids and its example shows",
            result,
        )
    return result


def _scalar_or_list(op: str, name: str, value: ArrayLike) -> Array:
    require_index_type(op, name, value, ("int32", "int64"))
    array = index_tensor(op, name, value)
    if array.ndim > 1:
        raise InvalidArgument(
            f"{op}/{name}-rank", f"{name} has rank {array.ndim}; it must have rank 0 or 1"
        )
    return array


def variadic_split(data: ArrayLike, axis: ArrayLike, split_lengths: Integers) -> tuple[Array, ...]:
    """VariadicSplit-1. One length may be -1, for what the others leave.

    >>> [part.tolist() for part in variadic_split([1, 2, 3, 4], 0, [1, -1, 0])]
    [[1], [2, 3, 4], []]
    """
    op = "openvino.VariadicSplit"
    data, lengths = tensor(op, "data", data), integers(op, "split_lengths", split_lengths)
    require_rank(op, "data", data, 1)
    axis = axis_number(op, axis_input(op, axis), data.ndim)
    require_part_count(op, len(lengths))
    if lengths.count(-1) == 1:
        others = sum(lengths) + 1
        lengths[lengths.index(-1)] = max(data.shape[axis] - others, 0)
    return split_axis(op, data, axis, lengths)


def pad(
    data: ArrayLike,
    pads_begin: Integers,
    pads_end: Integers,
    pad_value: ArrayLike | None = None,
    *,
    pad_mode: str,
) -> Array:
    """Pad-12. Unlike in ONNX, the padding is made first, so it may mirror what is then removed.

    >>> pad([1, 2, 3], [2], [-1], pad_mode="reflect").tolist()
    [3, 2, 1, 2]
    """
    value = None if pad_value is None else values_like(_PAD, "pad_value", pad_value, data)
    data = tensor(_PAD, "data", data)
    require_numbers(_PAD, data)
    require_mode(_PAD, pad_mode, _PAD_MODES)
    if value is not None and value.ndim:
        raise InvalidArgument(
            f"{_PAD}/value-shape", f"pad_value has shape {list(value.shape)}; it must be a scalar"
        )
    begins = _amounts("pads_begin", pads_begin, data.shape, pad_mode)
    ends = _amounts("pads_end", pads_end, data.shape, pad_mode)
    axes = list(zip(data.shape, begins, ends, strict=True))
    # A length below 0 becomes 0, where ONNX refuses it.
    result = pad_axes(_PAD, data, begins, [max(e, -n - b) for n, b, e in axes], pad_mode, value)
    refuse_bool(_PAD, result)
    if pad_mode != "constant" and value is not None:
        raise UnspecifiedResult(
            f"{_PAD}/unused-value",
            f"in mode {pad_mode}, the spec says both that pad_value has no effect "
            "and that it should not be given",
            result,
        )
    if pad_mode != "constant" and result.size and any(min(b, e) < -n for n, b, e in axes):
        raise UnspecifiedResult(
            f"{_PAD}/removes-past-axis",
            "an amount removes more than the axis has, and the spec does not say "
            "if it goes on into the padding",
            result,
        )
    return result


def _amounts(name: str, pads: Integers, shape: tuple[int, ...], mode: str) -> list[int]:
    amounts = integers(_PAD, name, pads)
    if len(amounts) != len(shape):
        raise InvalidArgument(
            f"{_PAD}/lengths", f"{name} has {len(amounts)} entries; it must have {len(shape)}"
        )
    for amount, size in zip(amounts, shape, strict=True):
        most = {"reflect": size - 1, "symmetric": size}.get(mode, amount)
        if amount > most:
            raise InvalidArgument(
                f"{_PAD}/mirror-past-axis",
                f"{name} has {amount} for an axis of {size}; mode {mode} allows at most {most}",
            )
    return amounts
