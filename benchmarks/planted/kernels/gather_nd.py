"""ONNX GatherND, in two stages: read the arguments, then move the data."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from planted.graph import Array, Node, Site
from planted.kernels.arguments import require_tuple_dtype, wrap_indices


class GatherNDCall(NamedTuple):
    site: Site
    data: Array
    # Negative components are not yet wrapped.
    indices: Array
    batch_dims: int

    @property
    def depth(self) -> int:
        return int(self.indices.shape[-1])

    @property
    def batches(self) -> int:
        return math.prod(self.data.shape[: self.batch_dims])

    @property
    def addressed_shape(self) -> tuple[int, ...]:
        return self.data.shape[self.batch_dims : self.batch_dims + self.depth]

    @property
    def block_shape(self) -> tuple[int, ...]:
        return self.data.shape[self.batch_dims + self.depth :]

    @property
    def tuples(self) -> Array:
        """Return the indices with three axes: batch, tuple and component."""
        count = math.prod(self.indices.shape[self.batch_dims : -1])
        return self.indices.reshape(self.batches, count, self.depth)


def batch_dims_of(node: Node) -> int:
    if node.opset < 12 and "batch_dims" in node.attributes:
        raise ValueError("the opset must be 12 or later for batch_dims")
    return int(node.attributes.get("batch_dims", 0))


def gather_nd_kernel(compute: Callable[[GatherNDCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, indices: Array) -> Array:
        require_tuple_dtype(site.node, indices)
        batch_dims = batch_dims_of(site.node)
        if not 0 <= batch_dims < min(data.ndim, indices.ndim):
            raise ValueError(f"batch_dims is {batch_dims}; it must be from 0 to below both ranks")
        if data.shape[:batch_dims] != indices.shape[:batch_dims]:
            raise ValueError(f"the batches of {data.shape} and {indices.shape} must agree")
        if not 1 <= indices.shape[-1] <= data.ndim - batch_dims:
            raise ValueError(f"tuples must have 1 to {data.ndim - batch_dims} components")
        return compute(GatherNDCall(site, data, indices, batch_dims))

    return kernel


def numbers_in_batch(call: GatherNDCall) -> Array:
    """Return, by batch and tuple, the row-major number of the addressed block in its batch."""
    tuples = call.tuples
    numbers = np.zeros(tuples.shape[:2], np.int64)
    for component, size in enumerate(call.addressed_shape):
        numbers = numbers * size + wrap_indices(tuples[..., component], size)
    return numbers


def batch_starts(call: GatherNDCall) -> Array:
    """Return the number of each batch's first block, as a column."""
    return np.arange(call.batches)[:, None] * math.prod(call.addressed_shape)


def gather_numbered(call: GatherNDCall, numbers: Array) -> Array:
    """Gather blocks given by row-major number in the whole of data, one for each tuple."""
    count = call.batches * math.prod(call.addressed_shape)
    rows = call.data.reshape(count, math.prod(call.block_shape))
    return rows.take(numbers.reshape(-1), 0).reshape(call.indices.shape[:-1] + call.block_shape)


def run_gather_nd(call: GatherNDCall) -> Array:
    return gather_numbered(call, batch_starts(call) + numbers_in_batch(call))
