"""Supporting operators that move elements without computing on them."""

import numpy as np

from planted.graph import Array, Node, Site
from planted.kernels.arguments import integer_list, require_one_dtype, wrap_axes, zeros_like


def identity(site: Site, data: Array) -> Array:
    return data.copy()


def permutation(node: Node, rank: int) -> list[int]:
    perm = list(node.attributes.get("perm", reversed(range(rank))))
    if sorted(perm) != list(range(rank)):
        raise ValueError(f"perm is {perm}; it must be a permutation of {rank} axes")
    return perm


def transpose(site: Site, data: Array) -> Array:
    return data.transpose(permutation(site.node, data.ndim)).copy()


def reshape(site: Site, data: Array, shape: Array) -> Array:
    sizes = integer_list("shape", shape)
    copies_zeros = not site.node.attributes.get("allowzero", 0)
    if min(sizes, default=0) < -1 or (copies_zeros and 0 in sizes[data.ndim :]):
        raise ValueError(f"cannot reshape {data.shape} to {sizes}")
    if copies_zeros:
        sizes = [size or data.shape[axis] for axis, size in enumerate(sizes)]
    return data.copy().reshape(sizes)


def concat(site: Site, *parts: Array) -> Array:
    if "" in site.node.inputs:
        raise ValueError("Concat has no optional inputs to skip")
    require_one_dtype(*parts)
    return np.concatenate(parts, site.node.attributes["axis"])


def pad(
    site: Site,
    data: Array,
    pads: Array | None = None,
    value: Array | None = None,
    axes: Array | None = None,
) -> Array:
    attributes = site.node.attributes
    if attributes.get("mode", "constant") != "constant":
        raise NotImplementedError("Pad is supported in constant mode only")
    if site.node.opset < 11:
        amounts = attributes.get("pads", [])
        value = np.array(attributes.get("value", 0), data.dtype)
    else:
        amounts = integer_list("pads", pads)
    listed = range(data.ndim) if axes is None else integer_list("axes", axes)
    if len(amounts) != 2 * len(listed):
        raise ValueError(f"pads are {amounts}; there must be two for each of {len(listed)} axes")
    shape = list(data.shape)
    source, target = [slice(None)] * data.ndim, [slice(None)] * data.ndim
    for entry, axis in enumerate(wrap_axes(listed, data.ndim)):
        before, after = amounts[entry], amounts[entry + len(listed)]
        shape[axis] += before + after
        # A negative amount crops.
        skipped, offset = max(-before, 0), max(before, 0)
        kept = max(data.shape[axis] - skipped - max(-after, 0), 0)
        source[axis], target[axis] = slice(skipped, skipped + kept), slice(offset, offset + kept)
    output = zeros_like(data, shape)
    if value is not None:
        require_one_dtype(data, value)
        output[...] = value.reshape(())
    output[tuple(target)] = data[tuple(source)]
    return output


def _listed_axes(node: Node, axes: Array | None) -> list[int] | None:
    if node.opset >= 13:
        return None if axes is None else integer_list("axes", axes)
    if axes is not None:
        raise ValueError(f"before opset 13, {node.op} takes axes as an attribute")
    return node.attributes.get("axes")


def squeeze(site: Site, data: Array, axes: Array | None = None) -> Array:
    listed = _listed_axes(site.node, axes)
    return data.squeeze(None if listed is None else tuple(wrap_axes(listed, data.ndim))).copy()


def unsqueeze(site: Site, data: Array, axes: Array | None = None) -> Array:
    listed = _listed_axes(site.node, axes)
    if listed is None:
        raise ValueError("Unsqueeze needs axes")
    return np.expand_dims(data, wrap_axes(listed, data.ndim + len(listed))).copy()


def shape_window(node: Node, shape: tuple[int, ...]) -> Array:
    # Python's slicing wraps and clamps just as the attributes of Shape do.
    return np.array(shape[node.attributes.get("start") : node.attributes.get("end")], np.int64)


def shape_of(site: Site, data: Array) -> Array:
    return shape_window(site.node, data.shape)


def expand(site: Site, data: Array, shape: Array) -> Array:
    target = np.broadcast_shapes(data.shape, tuple(integer_list("shape", shape)))
    return np.broadcast_to(data, target).copy()
