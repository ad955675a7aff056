"""Pad and CenterCropPad, as the newest versions of the ONNX operators define them."""

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    axis_number,
    dtype_name,
    int64_list,
    integers,
    is_text,
    require_equal_lengths,
    require_index_type,
    require_mode,
    shape_argument,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.padding import pad_axes, padded_shape

_PAD = "onnx.Pad"
_MODES = ("constant", "reflect", "edge", "wrap")
_INDEX_TYPES = ("int64", "int32")


def pad(
    data: ArrayLike,
    pads: Integers,
    constant_value: ArrayLike | None = None,
    axes: Integers | None = None,
    mode: str = "constant",
) -> Array:
    """Add elements at both ends of each axis, or remove them where the amount is negative.

    `pads` has the amount at the beginning of each axis, and then the amount at each end.

    >>> pad([1, 2, 3], [2, 1], mode="reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    array, amounts = tensor(_PAD, "data", data), int64_list(_PAD, "pads", pads)
    require_mode(_PAD, mode, _MODES)
    require_index_type(_PAD, "axes", axes, _INDEX_TYPES)
    on = _listed_axes(_PAD, axes, array.ndim)
    if len(amounts) != 2 * len(on):
        raise InvalidArgument(
            f"{_PAD}/lengths", f"pads has {len(amounts)} entries; it must have {2 * len(on)}"
        )
    value = None if constant_value is None else _constant(constant_value, data, mode)
    _refuse_repeats(_PAD, on)
    begins, ends = [0] * array.ndim, [0] * array.ndim
    for i, axis in enumerate(on):
        begins[axis], ends[axis] = amounts[i], amounts[len(on) + i]
    if mode != "constant" and min(amounts, default=0) < 0:
        array, begins, ends = _remove_first(array, begins, ends)
    result = pad_axes(_PAD, array, begins, ends, mode, None if value is None else value.reshape(()))
    _refuse_scalar(_PAD, result)
    if mode == "reflect":
        _refuse_second_reflection(array.shape, begins, ends, result)
    if value is not None and value.ndim:
        raise UnspecifiedResult(
            f"{_PAD}/one-element",
            "constant_value has shape [1]; the spec asks for a scalar",
            result,
        )
    takes_zero = mode == "constant" and value is None and max(amounts, default=0) > 0
    if takes_zero and dtype_name(array.dtype) == "float8_e8m0fnu":
        raise UnspecifiedResult(f"{_PAD}/no-zero", "float8_e8m0fnu has no 0 to pad with", result)
    return result


def center_crop_pad(data: ArrayLike, shape: Integers, axes: Integers | None = None) -> Array:
    """Crop each listed axis to a length, or pad it with zeros. An odd element is the end's.

    >>> center_crop_pad([[1, 2, 3, 4]], [2, 1]).tolist()
    [[2], [0]]
    """
    op = "onnx.CenterCropPad"
    data, lengths = tensor(op, "data", data), shape_argument(op, "shape", shape)
    require_index_type(op, "shape", shape, _INDEX_TYPES)
    on = _listed_axes(op, axes, data.ndim)
    require_equal_lengths(op, shape=lengths, axes=on)
    _refuse_repeats(op, on)
    begins, ends = [0] * data.ndim, [0] * data.ndim
    for axis, length in zip(on, lengths, strict=True):
        growth = length - data.shape[axis]
        begins[axis] = growth // 2 if growth >= 0 else -(-growth // 2)
        ends[axis] = growth - begins[axis]
    result = pad_axes(op, data, begins, ends, "constant")
    _refuse_scalar(op, result)
    if is_text(data) and max(ends) > 0:
        raise UnspecifiedResult(f"{op}/string", "the spec gives strings no zero", result)
    return result


def _listed_axes(op: str, axes: Integers | None, rank: int) -> list[int]:
    if axes is None:
        return list(range(rank))
    return [axis_number(op, axis, rank) for axis in integers(op, "axes", axes)]


def _constant(constant_value: ArrayLike, data: ArrayLike, mode: str) -> Array | None:
    value = values_like(_PAD, "constant_value", constant_value, data)
    if mode != "constant":
        return None
    if value.shape not in ((), (1,)):
        raise InvalidArgument(
            f"{_PAD}/value-shape",
            f"constant_value has shape {list(value.shape)}; it must be a scalar",
        )
    return value


def _refuse_repeats(op: str, axes: list[int]) -> None:
    if len(set(axes)) < len(axes):
        raise UnspecifiedResult(
            f"{op}/repeated-axis", f"axes is {axes}; a repeated axis has no defined result", None
        )


def _refuse_scalar(op: str, result: Array) -> None:
    if result.ndim == 0:
        raise UnspecifiedResult(f"{op}/scalar", "the spec does not cover data of rank 0", result)


def _remove_first(
    data: Array, begins: list[int], ends: list[int]
) -> tuple[Array, list[int], list[int]]:
    """Apply the negative amounts. The spec gives no order, but ONNX's node tests have this one."""
    padded_shape(_PAD, data.shape, begins, ends)
    kept = []
    for size, begin, end in zip(data.shape, begins, ends, strict=True):
        low, high = max(-begin, 0), size + min(end, 0)
        if low > high:
            raise UnspecifiedResult(
                f"{_PAD}/removes-past-axis",
                f"the pads remove {size + low - high} of {size} elements, and leave none to repeat",
                None,
            )
        kept.append(slice(low, high))
    return data[tuple(kept)], [max(begin, 0) for begin in begins], [max(end, 0) for end in ends]


def _refuse_second_reflection(
    shape: tuple[int, ...], begins: list[int], ends: list[int], result: Array
) -> None:
    """An example reflects again up to opset 18, but ONNX withdrew it and its reference refuses."""
    for size, added in zip(shape, map(max, begins, ends), strict=True):
        if added and added >= size:
            raise UnspecifiedResult(
                f"{_PAD}/reflect-past-axis",
                f"an amount is {added}; the mirror image of {size} elements has {size - 1}",
                result,
            )
