"""Operators that cut a tensor into pieces, or join and repeat pieces."""

import itertools

import numpy as np

from planted.graph import Array
from planted.kernels.arguments import whole_numbers, wrap_axes
from planted.kernels.call import Call


def split_sizes(call: Call) -> list[int]:
    length, count = call.data.shape[call.axis()], len(call.site.node.outputs)
    if call.opset >= 18 and call.has("split", 1) == ("num_outputs" in call.attributes):
        raise ValueError("Split must have either split or num_outputs")
    if call.attributes.get("num_outputs", count) != count:
        raise ValueError(f"num_outputs must be the number of outputs, {count}")
    if call.opset == 1 and call.optional(1) is not None:
        sizes = whole_numbers("split", call.tensor(1))
    elif call.has("split", 1):
        sizes = call.integers("split", 1)
    else:
        sizes = [-(-length // count)] * count
        if call.opset >= 18:
            sizes[-1] += length - sum(sizes)
    if len(sizes) != count or min(sizes) < 0 or sum(sizes) != length:
        raise ValueError(f"an axis of {length} cannot be split into {count} parts as {sizes}")
    return sizes


def split_by(call: Call, sizes: list[int]) -> list[Array]:
    points = list(itertools.accumulate(sizes[:-1]))
    return [part.copy() for part in np.split(call.data, points, call.axis())]


def split(call: Call) -> list[Array]:
    return split_by(call, split_sizes(call))


def concat(call: Call) -> Array:
    # Only version 1 may leave the axis out.
    return np.ascontiguousarray(np.concatenate(call.tensors(), call.axis(1)))


def tile_repeats(call: Call) -> list[int]:
    rank = call.data.ndim
    if call.opset >= 6:
        repeats = call.integers("repeats", 1)
    else:
        (tiles,) = whole_numbers("tiles", call.tensor(1))
        (axis,) = wrap_axes(whole_numbers("axis", call.tensor(2)), rank)
        repeats = [tiles if each == axis else 1 for each in range(rank)]
    if len(repeats) != rank or min(repeats, default=0) < 0:
        raise ValueError(f"repeats are {repeats}; they must be {rank} counts")
    return repeats


def tile(call: Call) -> Array:
    return np.array(np.tile(call.data, tile_repeats(call)), order="C")


def expand(call: Call) -> Array:
    target = np.broadcast_shapes(call.data.shape, tuple(call.integers("shape", 1)))
    return np.broadcast_to(call.data, target).copy()
