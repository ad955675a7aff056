"""The executable specification of tensor indexing.

>>> import refops
>>> refops.strided_slice([[1, 2, 3], [4, 5, 6]], [0, -1], [0, 0], [1, -2], end_mask=0b11).tolist()
[[3, 1], [6, 4]]
"""

from refops import dialects
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.scatter import scatter_nd_update
from refops.slice import slice
from refops.strided_slice import strided_slice
from refops.tril import tril, triu

__version__ = "0.1.0"

__all__ = [
    "InvalidArgument",
    "UnspecifiedResult",
    "dialects",
    "scatter_nd_update",
    "slice",
    "strided_slice",
    "tril",
    "triu",
]
