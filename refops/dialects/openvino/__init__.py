"""OpenVINO. A function takes the inputs of its operation in their order, then the attributes."""

from refops.dialects.openvino.gathers import gather, gather_elements, gather_nd
from refops.dialects.openvino.layout import pad, roll, variadic_split
from refops.dialects.openvino.scatters import (
    scatter_elements_update,
    scatter_nd_update_3,
    scatter_nd_update_15,
    scatter_update,
)
from refops.dialects.openvino.scatters import (
    scatter_elements_update_writes as scatter_elements_update_writes,
)
from refops.dialects.openvino.slices import slice, slice_scatter, strided_slice

__all__ = [
    "gather",
    "gather_elements",
    "gather_nd",
    "pad",
    "roll",
    "scatter_elements_update",
    "scatter_nd_update_3",
    "scatter_nd_update_15",
    "scatter_update",
    "slice",
    "slice_scatter",
    "strided_slice",
    "variadic_split",
]
