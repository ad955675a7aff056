"""ONNX ScatterElements: read the arguments, then run a ScatterND on the flattened data."""

from collections.abc import Callable
from typing import NamedTuple

from planted.graph import Array, Site
from planted.kernels.arguments import axis_of, require_one_dtype
from planted.kernels.call import Call
from planted.kernels.element_offsets import element_offsets, require_element_indices
from planted.kernels.scatter_nd import ScatterCall, read_reduction, run_scatter


class ScatterElementsCall(NamedTuple):
    site: Site
    data: Array
    # Negative indices are not yet wrapped; the axis is.
    indices: Array
    updates: Array
    axis: int
    reduction: str

    def offsets(self) -> Array:
        return element_offsets(self.data.shape, self.indices, self.axis)


def scatter_elements_kernel(
    compute: Callable[[ScatterElementsCall], Array],
) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, indices: Array, updates: Array) -> Array:
        axis, reduction = axis_of(site.node, data.ndim), read_reduction(site.node, data)
        require_element_indices(data, indices, axis)
        require_one_dtype(data, updates)
        if updates.shape != indices.shape:
            raise ValueError(f"updates have shape {updates.shape}, not {indices.shape}")
        return compute(ScatterElementsCall(site, data, indices, updates, axis, reduction))

    return kernel


def scatter_at(call: ScatterElementsCall, offsets: Array, updates: Array) -> Array:
    """Scatter to elements given by row-major offset, in place of the call's own updates."""
    data, tuples, blocks = call.data.reshape(-1), offsets.reshape(-1, 1), updates.reshape(-1)
    flat = ScatterCall(call.site, data, tuples, blocks, call.reduction, blocks.shape)
    return run_scatter(flat).reshape(call.data.shape)


def run_scatter_elements(call: ScatterElementsCall) -> Array:
    return scatter_at(call, call.offsets(), call.updates)


def deprecated_scatter(call: Call) -> Array:
    return scatter_elements_kernel(run_scatter_elements)(call.site, *call.inputs)
