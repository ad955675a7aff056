"""The versions of the operators that choose, find or replace some of a tensor's elements."""

from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, Integers, of_one_dtype
from refops.broadcast import where as newest_where
from refops.compress import compress as newest_compress
from refops.compress import non_zero as newest_non_zero
from refops.deprecated import scatter as newest_scatter
from refops.dialects.onnx.versions import checked_data, doubt_negative_axis
from refops.dialects.onnx_schemas import NEWEST_OPSET
from refops.sequences import tensor_scatter as newest_tensor_scatter


def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, *, opset: int = NEWEST_OPSET) -> Array:
    """Where 9 and 16.

    >>> where([True, False], 1, [8, 9]).tolist()
    [1, 9]
    """
    op = "onnx.Where"
    x, y = of_one_dtype(op, {"x": x, "y": y})
    return newest_where(condition, checked_data(op, opset, x, "x"), y)


def non_zero(data: ArrayLike, *, opset: int = NEWEST_OPSET) -> Array:
    """NonZero 9 and 13. A scalar has no axis, so its result has no row.

    >>> non_zero(7).shape
    (0, 1)
    """
    return newest_non_zero(checked_data("onnx.NonZero", opset, data))


def compress(
    data: ArrayLike, condition: ArrayLike, axis: Integer | None = None, *, opset: int = NEWEST_OPSET
) -> Array:
    """Compress 9, 11 and 28.

    >>> compress([[1, 2], [3, 4]], [False, True, True]).tolist()
    [2, 3]
    """
    op = "onnx.Compress"
    result = newest_compress(checked_data(op, opset, data), condition, axis)
    doubt_negative_axis(op, opset, axis, result)
    return result


def tensor_scatter(
    past_cache: ArrayLike,
    update: ArrayLike,
    write_indices: Integers | None = None,
    axis: Integer = -2,
    mode: str = "linear",
    *,
    opset: int = NEWEST_OPSET,
) -> Array:
    """TensorScatter 24.

    >>> tensor_scatter([[1, 2, 3], [4, 5, 6]], [[8], [9]], [2, 0], axis=1).tolist()
    [[1, 2, 8], [9, 5, 6]]
    """
    checked_data("onnx.TensorScatter", opset, past_cache, "past_cache")
    return newest_tensor_scatter(past_cache, update, write_indices, axis, mode)


def scatter(
    data: ArrayLike, indices: ArrayLike, updates: ArrayLike, axis: Integer = 0, *, opset: int = 10
) -> Array:
    """Scatter 9, which a model of opset 11 or later may not use.

    >>> scatter([1, 2, 3], [2], [9]).tolist()
    [1, 2, 9]
    """
    checked_data("onnx.Scatter", opset, data)
    return newest_scatter(data, indices, updates, axis)
