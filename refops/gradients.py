"""Gradients. Indexing is linear, so each is the adjoint: <f(x), dy> equals <x, grad(dy)>."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integers, Mask, is_numeric, shape_argument, tensor
from refops.errors import InvalidArgument
from refops.indexing import fitted, positions
from refops.scatter import Writes, apply_writes, overwrite
from refops.selection import python_clamp
from refops.strided_slice import select_items, tensorflow_items
from refops.subscript import Index, read_index, resolve


def strided_slice_grad(
    shape: Integers,
    begin: Integers,
    end: Integers,
    strides: Integers | None,
    dy: ArrayLike,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> Array:
    """TensorFlow's StridedSliceGrad: zeros of `shape`, with `dy` where the slice was taken.

    >>> strided_slice_grad([4], [3], [0], [-2], [7, 8]).tolist()
    [0, 8, 0, 7]
    """
    op = "tensorflow.StridedSliceGrad"
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    dims, items = shape_argument(op, "shape", shape), tensorflow_items(begin, end, strides, *masks)
    selection = select_items(op, dims, items, python_clamp)
    dy = _incoming(op, dy, selection.shape)
    return selection.put(_zeros(op, dims, dy.dtype), dy)


def getitem_grad(shape: Integers, index: Index, dy: ArrayLike) -> Array:
    """Return the gradient for data of `shape`. An element that is read twice gets the sum.

    >>> getitem_grad([3], [2, 0, 2], [1, 10, 100]).tolist()
    [10, 0, 101]
    """
    op = "getitem_grad"
    dims = shape_argument(op, "shape", shape)
    subscript = resolve(op, dims, read_index(op, index, dims))
    dy = _incoming(op, dy, subscript.shape)
    return _sum_into(op, _zeros(op, dims, dy.dtype), positions(subscript, dims), dy)


def setitem_grad(index: Index, value_shape: Integers, dy: ArrayLike) -> tuple[Array, Array]:
    """Return the gradients for the data and for the value. What is overwritten gets none.

    >>> [each.tolist() for each in setitem_grad([2, 0, 2], [3], [1, 10, 100])]
    [[0, 10, 0], [0, 1, 100]]
    """
    op = "setitem_grad"
    dy, dims = tensor(op, "dy", dy), shape_argument(op, "value_shape", value_shape)
    entries = read_index(op, index, dy.shape)
    subscript, zeros = resolve(op, dy.shape, entries), _zeros(op, dims, dy.dtype)
    numbered = np.arange(zeros.size).reshape(dims)
    sent = fitted(op, numbered, dy.shape, entries, subscript).reshape(-1)
    targets = positions(subscript, dy.shape).reshape(-1)
    # For each element of the result, the element of the value that ends up there.
    sources = overwrite(Writes(np.full(dy.shape, -1), targets, sent))
    kept = sources < 0
    for_value = _sum_into(op, zeros, sources[~kept], dy[~kept])
    return np.where(kept, dy, np.zeros_like(dy)), for_value


def _incoming(op: str, dy: ArrayLike, due: tuple[int, ...]) -> Array:
    dy = tensor(op, "dy", dy)
    if dy.shape != due:
        raise InvalidArgument(
            f"{op}/dy-shape", f"dy has shape {list(dy.shape)}; it must be {list(due)}"
        )
    return dy


def _zeros(op: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    try:
        return np.zeros(shape, dtype)
    except (ValueError, MemoryError):
        raise InvalidArgument(
            f"{op}/shape", f"the gradient has shape {list(shape)}; it must fit in an array"
        ) from None


def _sum_into(op: str, zeros: Array, targets: Array, terms: Array) -> Array:
    if terms.dtype == bool or not is_numeric(terms.dtype):
        raise InvalidArgument(f"{op}/dtype", f"dy has dtype {terms.dtype}; it must hold numbers")
    return apply_writes(op, Writes(zeros, targets.reshape(-1), terms.reshape(-1)), "add")
