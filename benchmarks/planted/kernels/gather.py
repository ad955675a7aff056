"""ONNX Gather, in two stages: read the arguments, then move the data."""

from collections.abc import Callable
from typing import NamedTuple

from planted.graph import Array, Site
from planted.kernels.arguments import axis_of, require_index_dtype, wrap_indices


class GatherCall(NamedTuple):
    """The arguments of Gather or GatherElements; only the axis is made non-negative."""

    site: Site
    data: Array
    indices: Array
    axis: int

    @property
    def size(self) -> int:
        return int(self.data.shape[self.axis])

    def wrapped(self) -> Array:
        return wrap_indices(self.indices, self.size)


def gather_kernel(compute: Callable[[GatherCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, indices: Array) -> Array:
        require_index_dtype(indices)
        return compute(GatherCall(site, data, indices, axis_of(site.node, data.ndim)))

    return kernel


def run_gather(call: GatherCall) -> Array:
    shape, axis = call.data.shape, call.axis
    # Flat indices keep the result an array even when it has rank 0.
    taken = call.data.take(call.wrapped().reshape(-1), axis)
    return taken.reshape(shape[:axis] + call.indices.shape + shape[axis + 1 :])
