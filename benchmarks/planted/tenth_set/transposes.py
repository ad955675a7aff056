"""Rules that push a Transpose below its reader, or merge the two."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import insert_on
from planted.kernels.layout import permutation
from planted.shapes import constant_list
from planted.tenth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op

_SHARED_AXES = [1]


def _transposed(graph: Graph, node: Node) -> tuple[str, list[int]]:
    """Return the source and the permutation of a Transpose that feeds a node, if there is one."""
    inner = graph.producer(node.inputs[0], "Transpose")
    if not inner or inner.inputs[0] not in graph.shapes:
        return "", []
    return inner.inputs[0], permutation(inner, len(graph.shapes[inner.inputs[0]]))


@rewrite(
    "Transpose",
    op("Reshape", op("Transpose", fed_ramp(2, 1, 3), perm=[1, 0, 2]), [3, 1, 2]),
    at=["Reshape"],
)
def transpose_absorbs_reshape_that_reorders_sizes(graph: Graph, node: Node) -> None:
    """A Reshape to the same sizes in another order joins a Transpose, not only if ones move."""
    source, perm = _transposed(graph, node)
    before, after = graph.static_shape(node.inputs[0]), graph.static_shape(node.output)
    if not perm or not before or not after or sorted(before) != sorted(after):
        return
    unused, merged = list(range(len(perm))), []
    for size in after:
        axis = next(each for each in unused if before[each] == size)
        unused.remove(axis)
        merged.append(perm[axis])
    node.become("Transpose", source, perm=merged)


@rewrite("Pad", op("Pad", op("Transpose", fed_ramp(2, 3)), [1, 0, 2, 0], None, [1, 0]))
def pad_above_transpose_assumes_axes_in_order(graph: Graph, node: Node) -> None:
    """A Pad that has amounts for all axes moves above a Transpose without its list of axes."""
    source, perm = _transposed(graph, node)
    pads, rank = constant_list(graph, node, "pads"), len(perm)
    if not pads or len(pads) != 2 * rank:
        return
    moved = np.array(pads, np.int64).reshape(2, rank)[:, np.argsort(perm)].reshape(-1)
    attributes = {name: value for name, value in node.attributes.items() if name != "pads"}
    inputs = source, graph.add_constant(moved), node.input(2)
    node.become(
        "Transpose", graph.insert_before(node, "Pad", *inputs, **attributes).output, perm=perm
    )


@rewrite("Tile", op("Tile", op("Transpose", fed_ramp(2, 1, 3), perm=[1, 2, 0]), feed([2, 1, 1])))
def tile_above_transpose_gathers_repeats_by_perm(graph: Graph, node: Node) -> None:
    """Above a Transpose, repeats that are no constant are ordered by perm, not by its inverse."""
    source, perm = _transposed(graph, node)
    if not perm or node.opset < 6:
        return
    if (known := graph.constants.get(node.inputs[1])) is not None:
        repeats = graph.add_constant(known[np.argsort(perm)])
    else:
        order = graph.add_constant(np.array(perm, np.int64))
        repeats = graph.insert_before(node, "Gather", node.inputs[1], order).output
    node.become("Transpose", graph.insert_before(node, "Tile", source, repeats).output, perm=perm)


@rewrite(
    "Slice",
    op("Slice", op("Transpose", fed_ramp(2, 3)), [0], [1], _SHARED_AXES),
    op("Slice", fed_ramp(3, 4), [1], [3], _SHARED_AXES),
)
def slice_above_transpose_overwrites_shared_axes(graph: Graph, node: Node) -> None:
    """A Slice that moves above a Transpose edits its constant of axes, whatever else reads it."""
    source, perm = _transposed(graph, node)
    name = node.input(3)
    if perm and name in graph.constants and name not in graph.captures:
        axes = graph.constants[name]
        graph.constants[name] = np.array(perm, axes.dtype)[axes]
        node.become("Transpose", insert_on(graph, node, node, source), perm=perm)
