"""Scatter, which ONNX replaced with ScatterElements in opset 11."""

from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, index_tensor, require_index_type
from refops.elements import element_writes
from refops.errors import UnspecifiedResult
from refops.scatter import apply_writes, overwrite


def scatter(data: ArrayLike, indices: ArrayLike, updates: ArrayLike, axis: Integer = 0) -> Array:
    """Do as `scatter_elements` does, with no reduction and no negative index.

    >>> scatter([[1, 2, 3]], [[2, 0]], [[8, 9]], axis=1).tolist()
    [[9, 2, 8]]
    """
    op = "onnx.Scatter"
    require_index_type(op, "indices", indices, ("int64", "int32"))
    writes = element_writes(op, data, indices, updates, axis)
    if index_tensor(op, "indices", indices).min(initial=0) < 0:
        raise UnspecifiedResult(
            f"{op}/negative-index",
            "negative indices have a meaning only in ScatterElements",
            overwrite(writes),
        )
    return apply_writes(op, writes, "none")
