"""ONNX. `opset` picks the version of the operator that is in force in a model of that opset."""

from refops.dialects.onnx.generating import eye_like, one_hot, range
from refops.dialects.onnx.indexing import REDUCTION_SINCE as REDUCTION_SINCE
from refops.dialects.onnx.indexing import (
    gather,
    gather_elements,
    gather_nd,
    scatter_elements,
    scatter_nd,
    slice,
    trilu,
)
from refops.dialects.onnx.indexing import reduce_writes as reduce_writes
from refops.dialects.onnx.indexing import scatter_elements_writes as scatter_elements_writes
from refops.dialects.onnx.indexing import scatter_nd_writes as scatter_nd_writes
from refops.dialects.onnx.layout import (
    depth_to_space,
    flatten,
    reshape,
    reverse_sequence,
    shape,
    size,
    space_to_depth,
    squeeze,
    transpose,
    unsqueeze,
)
from refops.dialects.onnx.resizing import center_crop_pad, concat, expand, pad, split, tile
from refops.dialects.onnx.selecting import compress, non_zero, scatter, tensor_scatter, where
from refops.dialects.onnx.versions import require_opset as require_opset

__all__ = [
    "center_crop_pad",
    "compress",
    "concat",
    "depth_to_space",
    "expand",
    "eye_like",
    "flatten",
    "gather",
    "gather_elements",
    "gather_nd",
    "non_zero",
    "one_hot",
    "pad",
    "range",
    "reshape",
    "reverse_sequence",
    "scatter",
    "scatter_elements",
    "scatter_nd",
    "shape",
    "size",
    "slice",
    "space_to_depth",
    "split",
    "squeeze",
    "tensor_scatter",
    "tile",
    "transpose",
    "trilu",
    "unsqueeze",
    "where",
]
