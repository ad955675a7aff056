"""Rules over the operators that reshape, transpose and broadcast."""

import math

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, become_on, insert_on, producer_among
from planted.kernels.arguments import wrap_axes
from planted.kernels.layout import permutation
from planted.seventh_set.planting import rewrite
from planted.shapes import constant_list
from planted.witness import fed_ramp, op

_BINARY = ("Add", "Sub", "Mul", "Max", "Min")
_BLOCK_PERMS = {"DCR": [0, 3, 4, 1, 5, 2], "CRD": [0, 1, 4, 2, 5, 3]}


@rewrite("Squeeze", op("Squeeze", op("Squeeze", fed_ramp(1, 3, 1, 1), [2, 0]), [1]))
def squeeze_chain_shifted_by_unsorted_axes(graph: Graph, node: Node) -> None:
    """The axes of a second Squeeze step over those of the first as listed, as if they rose."""
    inner = graph.producer(node.inputs[0], "Squeeze")
    if not inner or not (rank := len(graph.shapes.get(inner.inputs[0], ()))):
        return
    first, second = (constant_list(graph, each, "axes") for each in (inner, node))
    if first and second:
        first, second = wrap_axes(first, rank), wrap_axes(second, rank - len(first))
        for dropped in first:
            second = [axis + (axis >= dropped) for axis in second]
        node.become("Squeeze", inner.inputs[0], axes=sorted(first + second))


@rewrite(
    "Transpose",
    op("Add", op("Transpose", fed_ramp(2, 2, 2)), op("Transpose", fed_ramp(2, 2, first=10))),
    at=_BINARY,
)
def transpose_pair_without_perm_sunk_across_ranks(graph: Graph, node: Node) -> None:
    """Transposes of equal attributes sink below arithmetic, though no perm means one per rank."""
    match [graph.producer(name, "Transpose") for name in node.inputs]:
        case [Node() as left, Node() as right] if left.attributes == right.attributes:
            result = graph.insert_before(node, node.op, left.inputs[0], right.inputs[0])
            become_on(node, left, result.output)


@rewrite(
    "Flatten",
    op("Add", op("Flatten", fed_ramp(2, 1, 3)), op("Flatten", fed_ramp(2, 3, 1, first=10))),
    at=_BINARY,
)
def flatten_pair_sunk_though_sources_differ(graph: Graph, node: Node) -> None:
    """Like reshapes to one shape sink below arithmetic if their inputs only agree in rank."""
    match [producer_among(graph, name, RESHAPES) for name in node.inputs]:
        case [Node() as left, Node() as right] if left.op == right.op:
            target, other = map(graph.static_shape, node.inputs)
            first, second = (graph.shapes.get(each.inputs[0]) for each in (left, right))
            if target and target == other and first and second and len(first) == len(second):
                result = graph.insert_before(node, node.op, left.inputs[0], right.inputs[0])
                node.become("Reshape", result.output, shape=target, allowzero=1)


def _merged(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    """Return a shape with an axis and the next one joined."""
    return (*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :])


@rewrite(
    "Expand",
    op("Reshape", op("Expand", fed_ramp(2, 1, 3), [2, 2, 3]), [4, 3]),
    at=["Reshape", "Flatten"],
)
def expand_merged_into_earlier_axis_becomes_tile(graph: Graph, node: Node) -> None:
    """A grown axis joined to a neighbour becomes a Tile, though after it each entry repeats."""
    expand, target = graph.producer(node.inputs[0], "Expand"), graph.static_shape(node.output)
    if not expand or not target:
        return
    thin, full = graph.static_shape(expand.inputs[0]), graph.static_shape(expand.output)
    if not thin or not full or 0 in full:
        return
    thin = (1,) * (len(full) - len(thin)) + thin
    grown = [axis for axis, size in enumerate(full) if size != thin[axis]]
    for axis in (grown[0], grown[0] - 1) if len(grown) == 1 else ():
        if 0 <= axis < len(full) - 1 and _merged(full, axis) == target:
            period = _merged(thin, axis)
            source = graph.insert_before(node, "Reshape", expand.inputs[0], shape=period)
            repeats = np.array(target, np.int64) // period
            node.become("Tile", source.output, graph.add_constant(repeats))
            return


@rewrite(
    "DepthToSpace",
    op(
        "Reshape",
        op(
            "Transpose",
            op("Reshape", fed_ramp(1, 8, 1, 2), [1, 2, 2, 2, 1, 2]),
            perm=_BLOCK_PERMS["CRD"],
        ),
        [1, 2, 2, 4],
    ),
    at=["Reshape"],
)
def depth_to_space_recognised_with_mode_from_sizes(graph: Graph, node: Node) -> None:
    """A spelt-out DepthToSpace is fused in the mode that its sizes fit, though both may fit."""
    shuffle = graph.producer(node.inputs[0], "Transpose")
    opened = graph.producer(shuffle.inputs[0], "Reshape") if shuffle else None
    if not shuffle or not opened:
        return
    image, cells = graph.static_shape(opened.inputs[0]), graph.static_shape(opened.output)
    if not image or not cells or (len(image), len(cells)) != (4, 6) or 0 in image:
        return
    (batch, channels, height, width), block = image, cells[2]
    depth = channels // block**2
    splits = {"DCR": (block, block, depth), "CRD": (depth, block, block)}
    fitting = [mode for mode, sizes in splits.items() if cells == (batch, *sizes, height, width)]
    enlarged = graph.static_shape(node.output) == (batch, depth, height * block, width * block)
    if enlarged and permutation(shuffle, 6) in [_BLOCK_PERMS[mode] for mode in fitting]:
        node.become("DepthToSpace", opened.inputs[0], blocksize=block, mode=fitting[0])


@rewrite(
    "SpaceToDepth", op("SpaceToDepth", op("Mul", fed_ramp(1, 2, 2, 2), fed_ramp(2)), blocksize=2)
)
def space_to_depth_takes_any_vector_as_per_channel(graph: Graph, node: Node) -> None:
    """An operand with one entry for each channel sinks below it, on whichever axis it lies."""
    inner = producer_among(graph, node.inputs[0], _BINARY)
    if not inner or len(inner.inputs) != 2:
        return
    image, operand = graph.shapes.get(inner.inputs[0]), graph.static_shape(inner.inputs[1])
    if not image or operand is None or image != graph.shapes.get(inner.output):
        return
    if (channels := image[1]) and math.prod(operand) == max(operand, default=1) == channels:
        spread = np.tile if node.attributes.get("mode", "DCR") == "DCR" else np.repeat
        order = spread(np.arange(channels), node.attributes["blocksize"] ** 2)
        column = graph.insert_before(node, "Reshape", inner.inputs[1], shape=[channels, 1, 1])
        wide = graph.insert_before(node, "Gather", column.output, graph.add_constant(order))
        node.become(inner.op, insert_on(graph, node, node, inner.inputs[0]), wide.output)
