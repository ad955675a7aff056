"""Operators that read or change the shape of a tensor and keep its elements."""

import math

import numpy as np

from planted.graph import Array, Node, Site
from planted.kernels.arguments import wrap_axes
from planted.kernels.call import Call


def identity(site: Site, data: Array) -> Array:
    return data.copy()


def permutation(node: Node, rank: int) -> list[int]:
    perm = list(node.attributes.get("perm", reversed(range(rank))))
    if sorted(perm) != list(range(rank)):
        raise ValueError(f"perm is {perm}; it must be a permutation of {rank} axes")
    return perm


def transpose(call: Call) -> Array:
    return call.data.transpose(permutation(call.site.node, call.data.ndim)).copy()


def reshape(call: Call) -> Array:
    data, sizes = call.data, call.integers("shape", 1)
    copies_zeros = not call.attributes.get("allowzero", 0)
    if min(sizes, default=0) < -1 or (copies_zeros and 0 in sizes[data.ndim :]):
        raise ValueError(f"cannot reshape {data.shape} to {sizes}")
    if copies_zeros:
        sizes = [size or data.shape[axis] for axis, size in enumerate(sizes)]
    return data.copy().reshape(sizes)


def flatten(call: Call) -> Array:
    data, axis = call.data, call.attributes.get("axis", 1)
    lowest = -data.ndim if call.opset >= 11 else 0
    if not lowest <= axis <= data.ndim:
        raise ValueError(f"axis is {axis}; it must be in [{lowest}, {data.ndim}]")
    return data.copy().reshape(math.prod(data.shape[:axis]), math.prod(data.shape[axis:]))


def _listed_axes(call: Call) -> list[int]:
    axes = call.integers("axes", 1)
    if call.opset < 11 and min(axes, default=0) < 0:
        raise ValueError(f"axes are {axes}; before opset 11 they must not be negative")
    return axes


def squeeze(call: Call) -> Array:
    if not call.has("axes", 1):
        return call.data.squeeze().copy()
    return call.data.squeeze(tuple(wrap_axes(_listed_axes(call), call.data.ndim))).copy()


def unsqueeze(call: Call) -> Array:
    axes = _listed_axes(call)
    return np.expand_dims(call.data, wrap_axes(axes, call.data.ndim + len(axes))).copy()


def shape_window(node: Node, shape: tuple[int, ...]) -> Array:
    # Python's slicing wraps and clamps just as the attributes of Shape do.
    return np.array(shape[node.attributes.get("start") : node.attributes.get("end")], np.int64)


def shape_of(call: Call) -> Array:
    return shape_window(call.site.node, call.data.shape)


def size_of(call: Call) -> Array:
    return np.array(call.data.size, np.int64)
