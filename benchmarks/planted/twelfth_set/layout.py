"""Rules that merge, move or cancel changes of layout."""

import numpy as np

from planted.eleventh_set.planting import transposed
from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, producer_among
from planted.kernels.layout import permutation
from planted.twelfth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op, ramp

_BOX = fed_ramp(2, 3, 4)


@rewrite("Transpose", op("Neg", op("Transpose", feed(ramp(2, 3), symbolic=[0]), perm=[1, 0])))
def transpose_made_reshape_as_unknown_size_is_below_two(graph: Graph, node: Node) -> None:
    """A Transpose that keeps all sizes above 1 in order is a Reshape, an unknown size being -1."""
    shape = graph.shapes.get(node.inputs[0])
    if not shape or 0 in shape or shape.count(None) > 1:
        return
    sizes, perm = np.array([size or -1 for size in shape], np.int64), permutation(node, len(shape))
    long_axes = [axis for axis in perm if sizes[axis] > 1]
    if long_axes == sorted(long_axes):
        node.become("Reshape", node.inputs[0], graph.add_constant(sizes[perm]))


@rewrite("Squeeze", op("Squeeze", op("Unsqueeze", fed_ramp(3, 1), [0])))
def squeeze_of_all_ones_taken_to_undo_only_an_unsqueeze(graph: Graph, node: Node) -> None:
    """A Squeeze without axes cancels the Unsqueeze before it, so older axes of size 1 survive."""
    inner = graph.producer(node.inputs[0], "Unsqueeze")
    if inner and not node.input(1) and "axes" not in node.attributes:
        node.become("Identity", inner.inputs[0])


@rewrite("Tile", op("Tile", op("Transpose", _BOX, perm=[1, 2, 0]), [2, 1, 1]))
def tile_before_transpose_gathers_repeats_by_the_order(graph: Graph, node: Node) -> None:
    """A Tile moves before a Transpose, its repeats put through the order and not its inverse."""
    source = transposed(graph, node.inputs[0])
    if source is None or node.opset < 6:
        return
    data, perm = source
    order = graph.add_constant(np.array(perm, np.int64))
    repeats = graph.insert_before(node, "Gather", node.inputs[1], order)
    node.become(
        "Transpose", graph.insert_before(node, "Tile", data, repeats.output).output, perm=perm
    )


@rewrite("Reshape", op("Reshape", op("Flatten", _BOX, axis=2), [0, -1, 2]))
def reshape_skips_earlier_view_whose_sizes_it_copies(graph: Graph, node: Node) -> None:
    """A Reshape reads past an earlier change of shape, so a 0 copies a size of the wrong tensor."""
    if inner := producer_among(graph, node.inputs[0], RESHAPES):
        node.inputs[0] = inner.inputs[0]


@rewrite("Expand", op("Expand", op("Expand", fed_ramp(1, 1), [3, 1]), [1, 4]))
def expands_merged_to_last_target_though_it_has_ones(graph: Graph, node: Node) -> None:
    """An Expand replaces an earlier one of no higher rank, though a 1 in it keeps a grown size."""
    inner = graph.producer(node.inputs[0], "Expand")
    if inner is None:
        return
    first, second = graph.static_shape(inner.inputs[1]), graph.static_shape(node.inputs[1])
    if first and second and first <= second:
        node.inputs[0] = inner.inputs[0]


@rewrite(
    "DepthToSpace",
    op(
        "DepthToSpace",
        op("SpaceToDepth", fed_ramp(1, 2, 2, 4), blocksize=2),
        blocksize=2,
        mode="CRD",
    ),
    at=["DepthToSpace", "SpaceToDepth"],
)
def depth_to_space_and_its_inverse_cancelled_by_block_alone(graph: Graph, node: Node) -> None:
    """Opposite block moves of one block size cancel, though they order the channels differently."""
    opposite = "SpaceToDepth" if node.op == "DepthToSpace" else "DepthToSpace"
    inner = graph.producer(node.inputs[0], opposite)
    if inner and inner.attributes["blocksize"] == node.attributes["blocksize"]:
        node.become("Identity", inner.inputs[0])
