"""Rules that push a Transpose past another operator, or merge it with its neighbours."""

import itertools

import numpy as np

from planted.eighth_set.planting import rewrite
from planted.graph import Graph, Node
from planted.graph_faults import insert_on
from planted.kernels.layout import permutation
from planted.script import Script
from planted.shapes import constant_list
from planted.witness import fed_ramp, op


def _transposed(graph: Graph, name: str) -> tuple[str, list[int]] | None:
    """Return the data and the permutation of the Transpose that computes a value."""
    node, shape = graph.producer(name, "Transpose"), graph.shapes.get(name)
    return (node.inputs[0], permutation(node, len(shape))) if node and shape else None


def _sink(graph: Graph, node: Node, data: str, perm: list[int]) -> None:
    node.become("Transpose", insert_on(graph, node, node, data), perm=perm)


def _owners(coarse: tuple[int, ...], fine: tuple[int, ...]) -> list[int] | None:
    """Return the coarse axis that each fine axis is a factor of, if a reshape only splits."""
    owners: list[int] = []
    for axis, size in enumerate(coarse):
        while size > 1 and len(owners) < len(fine) and size % fine[len(owners)] == 0:
            size //= fine[len(owners)]
            owners.append(axis)
        if size != 1:
            return None
    return owners if len(owners) == len(fine) else None


@rewrite(
    "Slice",
    Script("""
        g (float[3, 4] x) => (float[?, ?] y, float[?, ?] z)
            <int64[1] starts = {0}, int64[1] ends = {2}, int64[1] axes = {1}> {
            turned = Transpose <perm = [1, 0]> (x)
            y = Slice(turned, starts, ends, axes)
            z = Slice(x, starts, ends, axes)
        }"""),
)
def slice_lifted_over_transpose_edits_shared_axes(graph: Graph, node: Node) -> None:
    """A Slice moves above a Transpose by rewriting its constant axes, whoever else reads them."""
    found, axes = _transposed(graph, node.inputs[0]), graph.constants.get(node.input(3))
    if found and axes is not None and node.inputs[3] not in graph.captures:
        graph.constants[node.inputs[3]] = np.array(found[1], axes.dtype)[axes]
        _sink(graph, node, *found)


@rewrite("Tile", op("Tile", op("Transpose", fed_ramp(2, 3, 2), perm=[1, 2, 0]), [2, 1, 1]))
def tile_lifted_over_transpose_permutes_repeats_forwards(graph: Graph, node: Node) -> None:
    """A Tile moves above a Transpose with its repeats in the order of perm, not of its inverse."""
    found = _transposed(graph, node.inputs[0])
    if found and node.opset >= 6 and (repeats := constant_list(graph, node, "repeats")):
        node.inputs[1] = graph.add_constant(np.array(repeats, np.int64)[found[1]])
        _sink(graph, node, *found)


@rewrite("Pad", op("Pad", op("Transpose", fed_ramp(2, 3), perm=[1, 0]), [1, 2], None, [1]))
def pad_lifted_over_transpose_keeps_listed_axes(graph: Graph, node: Node) -> None:
    """A Pad moves above a Transpose by reordering a full list of pads; its axes stay unchanged."""
    found, pads = _transposed(graph, node.inputs[0]), graph.constants.get(node.input(1))
    if found and pads is not None:
        data, perm = found
        if pads.size == 2 * len(perm):
            node.inputs[1] = graph.add_constant(pads.reshape(2, -1)[:, np.argsort(perm)].ravel())
        _sink(graph, node, data, perm)


@rewrite(
    "Concat",
    op(
        "Concat",
        op("Transpose", fed_ramp(2, 3), perm=[1, 0]),
        op("Transpose", fed_ramp(1, 3, first=10), perm=[1, 0]),
        axis=-1,
    ),
)
def concat_of_transposes_looks_up_raw_axis(graph: Graph, node: Node) -> None:
    """Equal Transposes sink below a Concat, whose axis is looked up in perm even if negative."""
    parts = [found for name in node.inputs if (found := _transposed(graph, name))]
    if len(parts) == len(node.inputs) > 1 and all(perm == parts[0][1] for _, perm in parts):
        perm, axis = parts[0][1], node.attributes.get("axis", 1)
        if axis not in range(len(perm)):
            raise ValueError(f"perm has no entry {axis}")
        joined = graph.insert_before(node, "Concat", *(data for data, _ in parts), axis=perm[axis])
        node.become("Transpose", joined.output, perm=perm)


@rewrite("Reshape", op("Reshape", op("Transpose", fed_ramp(2, 1, 3), perm=[1, 2, 0]), [2, 3, 1]))
def reshape_to_same_sizes_merged_into_transpose(graph: Graph, node: Node) -> None:
    """A Reshape that reorders sizes joins the Transpose before it, even if more than ones move."""
    found = _transposed(graph, node.inputs[0])
    before, after = graph.static_shape(node.inputs[0]), graph.static_shape(node.output)
    if found and before and after and sorted(before) == sorted(after):
        data, perm = found
        axes_by_size = {
            size: [axis for axis, each in zip(perm, before, strict=True) if each == size]
            for size in before
        }
        node.become("Transpose", data, perm=[axes_by_size[size].pop(0) for size in after])


@rewrite(
    "Transpose",
    op(
        "Reshape",
        op("Transpose", op("Reshape", fed_ramp(2, 6), [2, 2, 3]), perm=[2, 1, 0]),
        [6, 2],
    ),
    at=["Reshape"],
)
def transpose_between_reshapes_loses_order_within_axis(graph: Graph, node: Node) -> None:
    """Split, transposed and rejoined axes become one Transpose if their factors stay adjacent."""
    found = _transposed(graph, node.inputs[0])
    if not found or not (first := graph.producer(found[0], "Reshape")):
        return
    coarse, fine = graph.static_shape(first.inputs[0]), graph.static_shape(first.output)
    if coarse and fine and min(coarse + fine) > 1 and (owners := _owners(coarse, fine)):
        perm = [owner for owner, _ in itertools.groupby(owners[axis] for axis in found[1])]
        rejoined = tuple(coarse[axis] for axis in perm)
        if len(perm) == len(coarse) and rejoined == graph.static_shape(node.output):
            node.become("Transpose", first.inputs[0], perm=perm)
