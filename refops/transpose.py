"""Transpose, and DepthToSpace and SpaceToDepth, which transpose the blocks of an image."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    integer,
    integers,
    require_mode,
    require_result_size,
    tensor,
)
from refops.errors import InvalidArgument


def transpose(data: ArrayLike, perm: Integers | None = None) -> Array:
    """Axis i of the result is axis `perm[i]` of `data`. By default the axes are reversed.

    >>> transpose([[1, 2, 3], [4, 5, 6]]).tolist()
    [[1, 4], [2, 5], [3, 6]]
    """
    op = "onnx.Transpose"
    data = tensor(op, "data", data)
    axes = list(range(data.ndim))
    order = axes[::-1] if perm is None else integers(op, "perm", perm)
    if sorted(order) != axes:
        raise InvalidArgument(f"{op}/perm", f"perm is {order}; it must be an order of {axes}")
    require_result_size(op, data.shape)
    return data.transpose(order).copy()


def depth_to_space(data: ArrayLike, blocksize: Integer, mode: str = "DCR") -> Array:
    """Spread the channels of an NCHW tensor over square blocks of pixels.

    In mode DCR the place in the block changes slowest along the channels, and in CRD fastest.

    >>> depth_to_space([[[[1]], [[2]], [[3]], [[4]]]], 2).tolist()
    [[[[1, 2], [3, 4]]]]
    """
    op = "onnx.DepthToSpace"
    data, block = _image_and_block(op, data, blocksize, mode)
    batch, channels, height, width = data.shape
    depth = _blocks_in(op, "the channel axis", channels, block * block)
    shape = (batch, depth, height * block, width * block)
    require_result_size(op, shape)
    if data.size == 0:
        return np.empty(shape, data.dtype)
    if mode == "DCR":
        blocks = data.reshape(batch, block, block, depth, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = data.reshape(batch, depth, block, block, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.copy().reshape(shape)


def space_to_depth(data: ArrayLike, blocksize: Integer, mode: str = "DCR") -> Array:
    """Undo `depth_to_space` of the same mode.

    >>> space_to_depth([[[[1, 2], [3, 4]]]], 2).tolist()
    [[[[1]], [[2]], [[3]], [[4]]]]
    """
    op = "onnx.SpaceToDepth"
    data, block = _image_and_block(op, data, blocksize, mode)
    batch, channels, height, width = data.shape
    rows = _blocks_in(op, "the height", height, block)
    columns = _blocks_in(op, "the width", width, block)
    shape = (batch, channels * block * block, rows, columns)
    require_result_size(op, shape)
    if data.size == 0:
        return np.empty(shape, data.dtype)
    blocks = data.reshape(batch, channels, rows, block, columns, block)
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    return blocks.transpose(order).copy().reshape(shape)


def _image_and_block(op: str, data: ArrayLike, blocksize: Integer, mode: str) -> tuple[Array, int]:
    data, block = tensor(op, "data", data), integer(op, "blocksize", blocksize)
    require_mode(op, mode, ("DCR", "CRD"))
    if data.ndim != 4:
        raise InvalidArgument(f"{op}/rank", f"data has rank {data.ndim}; it must have rank 4")
    if block < 1:
        raise InvalidArgument(f"{op}/blocksize", f"blocksize is {block}; it must be 1 or more")
    return data, block


def _blocks_in(op: str, name: str, size: int, block: int) -> int:
    if size % block:
        raise InvalidArgument(
            f"{op}/uneven", f"{name} has length {size}; it must be a multiple of {block}"
        )
    return size // block
