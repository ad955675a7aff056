"""The versions of the operators that measure a tensor, or rearrange all of its elements."""

from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, Integers, int64_list, integer
from refops.dialects.onnx.versions import checked_data, require_opset
from refops.dialects.onnx_schemas import NEWEST_OPSET
from refops.errors import UnspecifiedResult
from refops.reshape import flatten as newest_flatten
from refops.reshape import reshape as newest_reshape
from refops.reshape import squeeze as newest_squeeze
from refops.reshape import unsqueeze as newest_unsqueeze
from refops.sequences import reverse_sequence as newest_reverse_sequence
from refops.shape import shape as newest_shape
from refops.shape import size as newest_size
from refops.transpose import depth_to_space as newest_depth_to_space
from refops.transpose import space_to_depth as newest_space_to_depth
from refops.transpose import transpose as newest_transpose


def shape(
    data: ArrayLike, start: Integer = 0, end: Integer | None = None, *, opset: int = NEWEST_OPSET
) -> Array:
    """Shape 1, 13, 15, 19, 21, 23, 24 and 25.

    >>> shape([[1, 2, 3]], end=-1).tolist()
    [1]
    """
    op = "onnx.Shape"
    result = newest_shape(checked_data(op, opset, data), start, end)
    if start or end is not None:
        require_opset(op, "a start or an end", opset, 15)
    return result


def size(data: ArrayLike, *, opset: int = NEWEST_OPSET) -> Array:
    """Size 1, 13, 19, 21, 23, 24 and 25.

    >>> size(7).tolist()
    1
    """
    return newest_size(checked_data("onnx.Size", opset, data))


def reshape(
    data: ArrayLike, shape: Integers, allowzero: Integer = 0, *, opset: int = NEWEST_OPSET
) -> Array:
    """Reshape 1, 5, 13, 14, 19, 21, 23, 24 and 25.

    >>> reshape([[], []], [0, 5], allowzero=1).shape
    (0, 5)
    """
    op = "onnx.Reshape"
    data = checked_data(op, opset, data)
    if allowzero is True or (allowzero is not False and integer(op, "allowzero", allowzero)):
        require_opset(op, "allowzero", opset, 14)
    return newest_reshape(data, shape, allowzero)


def flatten(data: ArrayLike, axis: Integer = 1, *, opset: int = NEWEST_OPSET) -> Array:
    """Flatten 1, 9, 11, 13, 21, 23, 24 and 25.

    >>> flatten([1, 2]).tolist()
    [[1], [2]]
    """
    op = "onnx.Flatten"
    result = newest_flatten(checked_data(op, opset, data), axis)
    if axis < 0:
        require_opset(op, "a negative axis", opset, 11)
    return result


def squeeze(data: ArrayLike, axes: Integers | None = None, *, opset: int = NEWEST_OPSET) -> Array:
    """Squeeze 1, 11, 13, 21, 23, 24 and 25.

    >>> squeeze([[[1], [2]]]).tolist()
    [1, 2]
    """
    op = "onnx.Squeeze"
    data = checked_data(op, opset, data)
    if axes is not None:
        _require_negative_axes(op, opset, axes)
    result = newest_squeeze(data, axes)
    if axes is not None and 1 in data.shape:
        _doubt_empty_attribute(op, opset, axes, result)
    return result


def unsqueeze(data: ArrayLike, axes: Integers, *, opset: int = NEWEST_OPSET) -> Array:
    """Unsqueeze 1, 11, 13, 21, 23, 24 and 25.

    >>> unsqueeze([1, 2], [0]).tolist()
    [[1, 2]]
    """
    op = "onnx.Unsqueeze"
    data = checked_data(op, opset, data)
    _require_negative_axes(op, opset, axes)
    result = newest_unsqueeze(data, axes)
    _doubt_empty_attribute(op, opset, axes, result)
    return result


def transpose(data: ArrayLike, perm: Integers | None = None, *, opset: int = NEWEST_OPSET) -> Array:
    """Transpose 1, 13, 21, 23, 24 and 25.

    >>> transpose([[1, 2]], [1, 0]).tolist()
    [[1], [2]]
    """
    return newest_transpose(checked_data("onnx.Transpose", opset, data), perm)


def depth_to_space(
    data: ArrayLike, blocksize: Integer, mode: str = "DCR", *, opset: int = NEWEST_OPSET
) -> Array:
    """DepthToSpace 1, 11, 13 and 28. Version 1 names no order, and is read as DCR.

    >>> depth_to_space([[[[i]] for i in range(8)]], 2, "CRD")[0, 0].tolist()
    [[0, 1], [2, 3]]
    """
    op = "onnx.DepthToSpace"
    result = newest_depth_to_space(checked_data(op, opset, data), blocksize, mode)
    if mode == "CRD":
        require_opset(op, "mode CRD", opset, 11)
    return result


def space_to_depth(
    data: ArrayLike, blocksize: Integer, mode: str = "DCR", *, opset: int = NEWEST_OPSET
) -> Array:
    """SpaceToDepth 1, 13 and 28. Before 28 it is the reverse of DepthToSpace's default.

    >>> space_to_depth([[[[0, 1], [2, 3]], [[4, 5], [6, 7]]]], 2).ravel().tolist()
    [0, 4, 1, 5, 2, 6, 3, 7]
    """
    op = "onnx.SpaceToDepth"
    result = newest_space_to_depth(checked_data(op, opset, data), blocksize, mode)
    if mode == "CRD":
        require_opset(op, "mode CRD", opset, 28)
    return result


def reverse_sequence(
    data: ArrayLike,
    sequence_lens: Integers,
    batch_axis: Integer = 1,
    time_axis: Integer = 0,
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """ReverseSequence 10 and 28.

    >>> reverse_sequence([[1, 2], [3, 4]], [2, 0]).tolist()
    [[3, 2], [1, 4]]
    """
    data = checked_data("onnx.ReverseSequence", opset, data)
    return newest_reverse_sequence(data, sequence_lens, batch_axis, time_axis)


def _doubt_empty_attribute(op: str, opset: int, axes: Integers, result: Array) -> None:
    if opset < 13 and len(axes) == 0:
        raise UnspecifiedResult(
            f"{op}/empty-axes", "an empty attribute may count as one that is not provided", result
        )


def _require_negative_axes(op: str, opset: int, axes: Integers) -> None:
    """Version 1 asks for non-negative axes in so many words."""
    if opset < 11 and min(int64_list(op, "axes", axes), default=0) < 0:
        require_opset(op, "a negative axis", opset, 11)
