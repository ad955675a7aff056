"""The addressing that GatherElements and ScatterElements share."""

import math
from collections.abc import Sequence

import numpy as np

from planted.graph import Array
from planted.kernels.arguments import require_index_dtype, wrap_indices


def require_element_indices(data: Array, indices: Array, axis: int) -> None:
    require_index_dtype(indices)
    if indices.ndim != data.ndim or any(
        indices.shape[other] > data.shape[other] for other in range(data.ndim) if other != axis
    ):
        raise ValueError(f"indices {indices.shape} must fit data {data.shape} off axis {axis}")


def row_major_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def strided_offsets(positions: Array, axis: int, strides: Sequence[int]) -> Array:
    """Return flat offsets: `positions` along the axis, each entry's own coordinate elsewhere."""
    offsets = positions * strides[axis]
    for other, size in enumerate(positions.shape):
        if other != axis and size > 1 and positions.size:
            trailing = (1,) * (positions.ndim - other - 1)
            offsets += (np.arange(size) * strides[other]).reshape(size, *trailing)
    return offsets


def element_offsets(shape: Sequence[int], indices: Array, axis: int) -> Array:
    """Return the row-major offset of the element that each index addresses."""
    return strided_offsets(wrap_indices(indices, shape[axis]), axis, row_major_strides(shape))
