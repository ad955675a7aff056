"""ONNX GatherElements, in two stages: read the arguments, then move the data."""

from collections.abc import Callable

from planted.graph import Array, Site
from planted.kernels.arguments import axis_of
from planted.kernels.element_offsets import element_offsets, require_element_indices
from planted.kernels.gather import GatherCall


def gather_elements_kernel(compute: Callable[[GatherCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, indices: Array) -> Array:
        axis = axis_of(site.node, data.ndim)
        require_element_indices(data, indices, axis)
        return compute(GatherCall(site, data, indices, axis))

    return kernel


def run_gather_elements(call: GatherCall) -> Array:
    return call.data.take(element_offsets(call.data.shape, call.indices, call.axis))
