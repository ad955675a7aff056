"""Tensors past 2^31 elements, which exist only while a case is computed.

Elsewhere one is *abridged*: an input holds the elements that repeat to fill it, and an output a
checksum of each block.
"""

import math
import zlib

import numpy as np

from refops_conformance.graph import INFERRED, MOST_ELEMENTS, Tensor
from refops_conformance.graph.tensors import NUMPY_DTYPE, Array, dtype_name, to_array, to_tensor

MOST_HUGE_BYTES = 2**32 + 2**28  # of one tensor
HUGE_MEGABYTES = 11_000  # that one process may hold. Only one at a time does
BLOCK = MOST_ELEMENTS
_CHECKSUM = np.dtype("<u4")


def is_abridged(tensor: Tensor) -> bool:
    return len(tensor.data) < math.prod(tensor.shape) and tensor.dtype != INFERRED


def period_of(tensor: Tensor) -> Array:
    assert isinstance(tensor.data, bytes)
    return np.frombuffer(tensor.data, NUMPY_DTYPE[tensor.dtype])


def expanded(tensor: Tensor) -> Array:
    """Return an input as a writable array."""
    if not is_abridged(tensor):
        return to_array(tensor).copy()
    period, size = period_of(tensor), math.prod(tensor.shape)
    return np.tile(period, -(-size // len(period)))[:size].reshape(tensor.shape)


def abridged(array: Array) -> Tensor:
    """Return an output, without a copy of a long one."""
    if array.size <= MOST_ELEMENTS or array.dtype.hasobject:
        return to_tensor(array)
    flat = array.reshape(-1)
    blocks = (flat[first : first + BLOCK] for first in range(0, flat.size, BLOCK))
    sums = [zlib.crc32(np.ascontiguousarray(block).view(np.uint8).data) for block in blocks]
    return Tensor(dtype_name(array), array.shape, np.array(sums, _CHECKSUM).tobytes())


def checksums(tensor: Tensor) -> Array:
    assert isinstance(tensor.data, bytes)
    return np.frombuffer(tensor.data, _CHECKSUM)
