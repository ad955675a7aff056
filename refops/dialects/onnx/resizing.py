"""The versions of the operators that cut, join, pad or repeat a tensor."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, Integers, axis_number, int64_list, integer, values_like
from refops.broadcast import expand as newest_expand
from refops.broadcast import tile as newest_tile
from refops.dialects.onnx.versions import checked_data, doubt_negative_axis, require_opset
from refops.dialects.onnx_schemas import NEWEST_OPSET
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.pad import center_crop_pad as newest_center_crop_pad
from refops.pad import pad as newest_pad
from refops.parts import equal_lengths
from refops.split import concat as newest_concat
from refops.split import concat_inputs
from refops.split import split as newest_split


def split(
    data: ArrayLike,
    split: Integers | None = None,
    axis: Integer = 0,
    num_outputs: Integer | None = None,
    *,
    outputs: Integer | None = None,
    opset: int = NEWEST_OPSET,
) -> tuple[Array, ...]:
    """Split 1, 2, 11, 13 and 18. `outputs` is how many the node has, if that is known.

    >>> [part.tolist() for part in split([1, 2, 3, 4], outputs=2, opset=13)]
    [[1, 2], [3, 4]]
    """
    op = "onnx.Split"
    data = checked_data(op, opset, data)
    count = None if outputs is None else integer(op, "outputs", outputs)
    if num_outputs is not None:
        require_opset(op, "num_outputs", opset, 18)
    elif split is None and opset < 18:
        if count is None:
            raise InvalidArgument(f"{op}/outputs", "without split, outputs must be given")
        size = data.shape[axis_number(op, integer(op, "axis", axis), data.ndim)]
        split = equal_lengths(op, size, count)
    parts = newest_split(data, split, axis, num_outputs)
    if count is not None and count != len(parts):
        raise InvalidArgument(
            f"{op}/outputs", f"the node has {count} outputs; it must have {len(parts)}"
        )
    doubt_negative_axis(op, opset, axis, None)
    return parts


def concat(
    inputs: Sequence[ArrayLike], axis: Integer | None = None, *, opset: int = NEWEST_OPSET
) -> Array:
    """Concat 1, 4, 11 and 13. Only the first has a default for `axis`, which is 1.

    >>> concat([[1, 2], [3]], 0).tolist()
    [1, 2, 3]
    """
    op = "onnx.Concat"
    arrays = concat_inputs(op, inputs)
    checked_data(op, opset, arrays[0])
    if axis is None and opset >= 4:
        raise InvalidArgument(f"{op}/axis", "there is no axis; from opset 4 it must be given")
    result = newest_concat(arrays, 1 if axis is None else axis)
    doubt_negative_axis(op, opset, axis, result)
    return result


def pad(
    data: ArrayLike,
    pads: Integers,
    constant_value: ArrayLike | None = None,
    axes: Integers | None = None,
    mode: str = "constant",
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """Pad 1, 2, 11, 13, 18, 19, 21, 23, 24 and 25.

    >>> pad([1, 2, 3], [4, 0], mode="wrap").tolist()
    [3, 1, 2, 3, 1, 2, 3]
    """
    op = "onnx.Pad"
    array = checked_data(op, opset, data)
    if axes is not None:
        require_opset(op, "axes", opset, 18)
    if isinstance(mode, str) and mode == "wrap":
        require_opset(op, "mode wrap", opset, 19)
    if opset < 11 and constant_value is not None:
        constant_value = _float_attribute(op, constant_value, array)
    if opset < 2:
        _doubt_first_pad(op, int64_list(op, "pads", pads))
    return newest_pad(data, pads, constant_value, axes, mode)


def center_crop_pad(
    data: ArrayLike, shape: Integers, axes: Integers | None = None, *, opset: int = NEWEST_OPSET
) -> Array:
    """CenterCropPad 18.

    >>> center_crop_pad([1, 2], [5]).tolist()
    [0, 1, 2, 0, 0]
    """
    return newest_center_crop_pad(checked_data("onnx.CenterCropPad", opset, data), shape, axes)


def tile(data: ArrayLike, repeats: Integers, *, opset: int = NEWEST_OPSET) -> Array:
    """Tile 6 and 13. Tile 1 has other inputs, and no result that fits its text.

    >>> tile([1, 2], [2]).tolist()
    [1, 2, 1, 2]
    """
    op = "onnx.Tile"
    data = checked_data(op, opset, data)
    if opset < 6:
        raise UnspecifiedResult(
            f"{op}/version-1", "the spec repeats the input, yet has the output keep its shape", None
        )
    return newest_tile(data, repeats)


def expand(data: ArrayLike, shape: Integers, *, opset: int = NEWEST_OPSET) -> Array:
    """Expand 8 and 13.

    >>> expand([7], [3]).tolist()
    [7, 7, 7]
    """
    return newest_expand(checked_data("onnx.Expand", opset, data), shape)


def _float_attribute(op: str, value: ArrayLike, data: Array) -> Array:
    """Before opset 11 the constant is stored as a float32, whatever the dtype of the data."""
    if not (isinstance(value, (np.ndarray, np.generic)) and value.dtype == np.float32):
        value = values_like(op, "constant_value", value, data)
    with np.errstate(all="ignore"):
        return np.asarray(value, np.float32).astype(data.dtype)


def _doubt_first_pad(op: str, pads: list[int]) -> None:
    """Pad 1 lists all beginnings first, but its example has each end follow its beginning."""
    if min(pads, default=0) < 0 or pads != pads[::2] + pads[1::2]:
        raise UnspecifiedResult(
            f"{op}/version-1", "the spec has no negative pads, and two orders for the others", None
        )
