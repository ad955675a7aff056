"""The executable specification of tensor indexing.

>>> import refops
>>> refops.strided_slice([[1, 2, 3], [4, 5, 6]], [0, -1], [0, 0], [1, -2], end_mask=0b11).tolist()
[[3, 1], [6, 4]]
"""

from refops import dialects
from refops.broadcast import expand, tile, where
from refops.compress import compress, non_zero
from refops.deprecated import scatter
from refops.elements import gather_elements, scatter_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import gather, gather_nd
from refops.gradients import getitem_grad, setitem_grad, strided_slice_grad
from refops.indexing import getitem, result_shape, setitem
from refops.masks import index_from_masks, masks_from_index
from refops.one_hot import eye_like, one_hot
from refops.pad import center_crop_pad, pad
from refops.range import range
from refops.reshape import flatten, reshape, squeeze, unsqueeze
from refops.scatter import scatter_nd_update
from refops.sequences import reverse_sequence, tensor_scatter
from refops.shape import shape, size
from refops.slice import slice
from refops.split import concat, split
from refops.strided_slice import strided_slice
from refops.transpose import depth_to_space, space_to_depth, transpose
from refops.tril import tril, triu

__version__ = "0.1.0"

__all__ = [
    "InvalidArgument",
    "UnspecifiedResult",
    "center_crop_pad",
    "compress",
    "concat",
    "depth_to_space",
    "dialects",
    "expand",
    "eye_like",
    "flatten",
    "gather",
    "gather_elements",
    "gather_nd",
    "getitem",
    "getitem_grad",
    "index_from_masks",
    "masks_from_index",
    "non_zero",
    "one_hot",
    "pad",
    "range",
    "reshape",
    "result_shape",
    "reverse_sequence",
    "scatter",
    "scatter_elements",
    "scatter_nd_update",
    "setitem",
    "setitem_grad",
    "shape",
    "size",
    "slice",
    "space_to_depth",
    "split",
    "squeeze",
    "strided_slice",
    "strided_slice_grad",
    "tensor_scatter",
    "tile",
    "transpose",
    "tril",
    "triu",
    "unsqueeze",
    "where",
]
