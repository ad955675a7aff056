"""The executable specification of tensor indexing.

>>> import refops
>>> refops.strided_slice([[1, 2, 3], [4, 5, 6]], [0, -1], [0, 0], [1, -2], end_mask=0b11).tolist()
[[3, 1], [6, 4]]
"""

from refops import dialects
from refops.elements import gather_elements, scatter_elements
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.gather import gather, gather_nd
from refops.gradients import getitem_grad, setitem_grad, strided_slice_grad
from refops.indexing import getitem, result_shape, setitem
from refops.masks import index_from_masks, masks_from_index
from refops.scatter import scatter_nd_update
from refops.slice import slice
from refops.strided_slice import strided_slice
from refops.tril import tril, triu

__version__ = "0.1.0"

__all__ = [
    "InvalidArgument",
    "UnspecifiedResult",
    "dialects",
    "gather",
    "gather_elements",
    "gather_nd",
    "getitem",
    "getitem_grad",
    "index_from_masks",
    "masks_from_index",
    "result_shape",
    "scatter_elements",
    "scatter_nd_update",
    "setitem",
    "setitem_grad",
    "slice",
    "strided_slice",
    "strided_slice_grad",
    "tril",
    "triu",
]
