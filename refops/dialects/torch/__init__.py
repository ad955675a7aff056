"""PyTorch, as its CPU kernels behave where its documentation is silent."""

from refops.dialects.torch.indexed import gather, index_select, scatter, scatter_reduce
from refops.dialects.torch.layout import flip, narrow, roll, slice_scatter, tril, triu
from refops.dialects.torch.subscripts import getitem, index_put, setitem

__all__ = [
    "flip",
    "gather",
    "getitem",
    "index_put",
    "index_select",
    "narrow",
    "roll",
    "scatter",
    "scatter_reduce",
    "setitem",
    "slice_scatter",
    "tril",
    "triu",
]
