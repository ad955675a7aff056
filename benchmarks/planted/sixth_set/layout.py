"""Rules over the operators that reshape, transpose and broadcast."""

from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, become_on, insert_on, producer_among
from planted.kernels.layout import permutation
from planted.shapes import constant_list
from planted.sixth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op

_SWAPPED = op("Transpose", fed_ramp(2, 3, 4), perm=[1, 0, 2])
_MASK = feed([True, False, True])


@rewrite(
    "Transpose", op("Reshape", op("Transpose", fed_ramp(3, 1, 3)), [9]), at=["Reshape", "Flatten"]
)
def transpose_before_reshape_judged_by_sizes(graph: Graph, node: Node) -> None:
    """A Transpose counts as a reshape if its sizes other than 1 keep their order, not its axes."""
    inner, target = graph.producer(node.inputs[0], "Transpose"), graph.static_shape(node.output)
    if not inner or target is None:
        return
    before, after = graph.static_shape(inner.inputs[0]), graph.static_shape(inner.output)
    if before and after and [n for n in before if n != 1] == [n for n in after if n != 1]:
        node.become("Reshape", inner.inputs[0], shape=target, allowzero=1)


@rewrite("Transpose", op("Transpose", _SWAPPED, perm=[0, 2, 1]), _SWAPPED)
def transpose_chain_fused_into_graph_output(graph: Graph, node: Node) -> None:
    """A Transpose is folded into an earlier one that no other node reads, even if it is output."""
    inner, shape = graph.producer(node.inputs[0], "Transpose"), graph.shapes.get(node.inputs[0])
    if inner and shape and len(graph.consumers(inner.output)) == 1:
        first, second = permutation(inner, len(shape)), permutation(node, len(shape))
        inner.attributes["perm"] = [first[axis] for axis in second]
        node.become("Identity", inner.output)


@rewrite("Unsqueeze", op("Unsqueeze", _SWAPPED, [-1]))
def unsqueeze_above_transpose_wraps_by_input_rank(graph: Graph, node: Node) -> None:
    """An Unsqueeze moved above a Transpose counts negative axes from the rank of its input."""
    inner, axes = graph.producer(node.inputs[0], "Transpose"), constant_list(graph, node, "axes")
    if not inner or not axes or not (rank := len(graph.shapes.get(node.inputs[0], ()))):
        return
    added = {axis + rank if axis < 0 else axis for axis in axes}
    if len(added) != len(axes) or min(added) < 0:
        return
    perm = list(range(rank + len(added)))
    old = [axis for axis in perm if axis not in added]
    for axis, source in zip(old, permutation(inner, rank), strict=True):
        perm[axis] = old[source]
    widened = graph.insert_before(node, "Unsqueeze", inner.inputs[0], axes=sorted(added))
    node.become("Transpose", widened.output, perm=perm)


@rewrite("Flatten", op("Flatten", op("Unsqueeze", fed_ramp(0, 3), [0])))
def flatten_fused_to_reshape_without_allowzero(graph: Graph, node: Node) -> None:
    """A reshape and a Flatten become one Reshape to the known shape, where a 0 copies an axis."""
    inner, target = producer_among(graph, node.inputs[0], RESHAPES), graph.static_shape(node.output)
    if inner and target:
        node.become("Reshape", inner.inputs[0], shape=target)


@rewrite(
    "SpaceToDepth",
    op("SpaceToDepth", op("Transpose", fed_ramp(1, 1, 2, 4), perm=[0, 1, 3, 2]), blocksize=2),
)
def space_to_depth_commutes_with_spatial_transpose(graph: Graph, node: Node) -> None:
    """A swap of height and width sinks below a SpaceToDepth, and each block stays unswapped."""
    inner = graph.producer(node.inputs[0], "Transpose")
    if inner and permutation(inner, 4)[:2] == [0, 1]:
        become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))


@rewrite("Expand", op("Expand", op("Expand", fed_ramp(1, 1), [3, 1]), [1, 2]))
def expand_chain_keeps_only_last_shape(graph: Graph, node: Node) -> None:
    """The first of two Expands is bypassed, though a 1 in the second keeps what it had grown."""
    inner, second = graph.producer(node.inputs[0], "Expand"), constant_list(graph, node, "shape")
    first = constant_list(graph, inner, "shape") if inner else None
    if inner and first and second and len(second) >= len(first):
        node.inputs[0] = inner.inputs[0]


@rewrite("Trilu", op("Trilu", op("Expand", fed_ramp(1, 3), [2, 3, 3])))
def trilu_above_expand_of_matrix_axes(graph: Graph, node: Node) -> None:
    """A Trilu moves above an Expand as if that grew only batch axes, and not rows or columns."""
    inner = graph.producer(node.inputs[0], "Expand")
    if inner and len(graph.shapes.get(inner.inputs[0], ())) >= 2:
        become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))


@rewrite("Where", op("Where", _MASK, op("Where", _MASK, fed_ramp(3), fed_ramp(2, 3)), fed_ramp(1)))
def where_nested_on_one_mask_loses_broadcast(graph: Graph, node: Node) -> None:
    """An inner Where on the same mask gives way to its live arm, though the other set the shape."""
    for arm in (1, 2):
        inner = graph.producer(node.inputs[arm], "Where")
        if inner and inner.inputs[0] == node.inputs[0]:
            node.inputs[arm] = inner.inputs[arm]
