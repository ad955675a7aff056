"""Make an array of what a binding can only give as a shape and bytes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Malformed
from refops_conformance.graph.packing import stored_size, unpack


def array_from(data: bytes, shape: Sequence[int], dtype: Any) -> Any:
    dims, size = [int(dim) for dim in shape], np.dtype(dtype).itemsize
    # NumPy also bounds the other dims of an empty array.
    is_possible = min(dims, default=0) >= 0 and math.prod(filter(None, dims)) * size < 2**63
    name, count = np.dtype(dtype).name, math.prod(dims)
    due = stored_size(name, count) if count else 0  # a binding may have its own dtype of strings
    if not is_possible or due != len(data):
        raise Malformed(f"an output has the shape {dims} and {len(data)} bytes")
    return np.ndarray(dims, dtype, unpack(data, name, count))
