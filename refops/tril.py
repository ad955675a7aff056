"""Tril and Triu: keep one triangle of each matrix and write zero elsewhere."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, integer, require_rank, tensor, zero_like


def tril(data: ArrayLike, k: Integer | Array = 0) -> Array:
    """On the last two axes, keep the elements whose column minus row is at most `k`.

    >>> tril([[1, 2, 3], [4, 5, 6]], k=1).tolist()
    [[1, 2, 0], [4, 5, 6]]
    """
    return keep_triangle("Tril", data, k, np.less_equal)


def triu(data: ArrayLike, k: Integer | Array = 0) -> Array:
    """On the last two axes, keep the elements whose column minus row is at least `k`.

    >>> triu([[1, 2, 3], [4, 5, 6]], k=1).tolist()
    [[0, 2, 3], [0, 0, 6]]
    """
    return keep_triangle("Triu", data, k, np.greater_equal)


def keep_triangle(op: str, data: ArrayLike, k: Integer | Array, keeps: np.ufunc) -> Array:
    """Keep an element where `keeps(column - row, k)`. The zero of strings is the empty one."""
    data, k = tensor(op, "data", data), integer(op, "k", k)
    require_rank(op, "data", data, 2)
    if data.size == 0:
        return data.copy()
    rows, columns = data.shape[-2:]
    k = min(max(k, -rows), columns)  # further out nothing changes, and row + k could overflow
    narrow = np.min_scalar_type(-2 * (rows + columns))
    kept = keeps(np.arange(columns, dtype=narrow), np.arange(k, rows + k, dtype=narrow)[:, None])
    # Select: multiplying by the mask would let NaN and infinity through.
    return np.where(kept, data, zero_like(data)).astype(data.dtype, copy=False)
