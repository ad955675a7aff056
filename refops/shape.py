"""Shape and Size: measure a tensor without reading its elements."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, integer, tensor


def shape(data: ArrayLike, start: Integer = 0, end: Integer | None = None) -> Array:
    """Return the lengths of the axes from `start` up to `end`, which clamp as in a Python slice.

    >>> shape([[1, 2, 3], [4, 5, 6]], start=-1).tolist()
    [3]
    """
    op = "onnx.Shape"
    first, last = integer(op, "start", start), None if end is None else integer(op, "end", end)
    return np.array(tensor(op, "data", data).shape[first:last], np.int64)


def size(data: ArrayLike) -> Array:
    """Return the number of elements, as an int64 of rank 0.

    >>> size([[1, 2, 3], [4, 5, 6]]).tolist()
    6
    """
    return np.array(tensor("onnx.Size", "data", data).size, np.int64)
