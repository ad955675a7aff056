"""Rules over the operators that cut, join and pad."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import MOVERS, become_on, insert_on
from planted.kernels.slice import Cut, positions
from planted.passes import become_slice, insert_slice
from planted.seventh_set.planting import rewrite
from planted.shapes import constant_cuts, constant_list
from planted.witness import fed_ramp, op

_VECTOR, _PAIR, _MATRIX = fed_ramp(6), fed_ramp(2, first=10), fed_ramp(3, 4)


def _joined_axis(concat: Node, rank: int) -> int:
    return int(concat.attributes.get("axis", 1) % rank)


@rewrite(
    "Concat",
    op(
        "Concat", op("Concat", _VECTOR, _PAIR, axis=0), op("Concat", _PAIR, _VECTOR, axis=0), axis=0
    ),
)
def concat_nested_spliced_at_stale_position(graph: Graph, node: Node) -> None:
    """Inner Concats are spliced in where they were listed, though an earlier splice moved them."""
    rank = len(graph.shapes.get(node.output, ()))
    for position, name in enumerate(list(node.inputs)):
        inner = graph.producer(name, "Concat")
        if inner and rank and _joined_axis(inner, rank) == _joined_axis(node, rank):
            node.inputs[position : position + 1] = inner.inputs


@rewrite(
    "Concat",
    op(
        "Concat",
        op("Slice", _VECTOR, [0], [3], [0], [2]),
        op("Slice", _VECTOR, [3], [6], [0], [2]),
        axis=0,
    ),
)
def concat_of_abutting_slices_loses_stride_phase(graph: Graph, node: Node) -> None:
    """Slices of one step that meet end to start become one, though the step may skip the joint."""

    def merged(left: str, right: str) -> str | None:
        head, tail = graph.producer(left, "Slice"), graph.producer(right, "Slice")
        if not head or not tail or head.inputs[0] != tail.inputs[0]:
            return None
        match constant_cuts(graph, head), constant_cuts(graph, tail):
            case [first], [second] if first.step == second.step:
                shape = graph.shapes[head.inputs[0]]
                axis = _joined_axis(node, len(shape))
                front, back = (positions(shape[axis] or 0, cut) for cut in (first, second))
                meet = front and back and front.stop == back.start
                if meet and first.axis == second.axis == axis:
                    whole = first._replace(end=second.end)
                    return insert_slice(graph, node, head.inputs[0], [whole])
        return None

    pieces = node.inputs[:1]
    for name in node.inputs[1:]:
        if both := merged(pieces[-1], name):
            pieces[-1] = both
        else:
            pieces.append(name)
    node.inputs = pieces


def _cuts_as_written(graph: Graph, node: Node) -> list[Cut]:
    """Return the constant cuts of a Slice with their axes still negative where they were."""
    cuts = constant_cuts(graph, node) or []
    axes = node.attributes.get("axes", graph.constants.get(node.input(3), range(len(cuts))))
    return [cut._replace(axis=int(axis)) for cut, axis in zip(cuts, axes, strict=False)]


@rewrite("Slice", op("Slice", op("Slice", _MATRIX, [1], [4], [1]), [0], [2], [-1]))
def slice_chain_joined_on_two_names_of_one_axis(graph: Graph, node: Node) -> None:
    """Slices of different axes join their lists, with a negative axis unlike any positive one."""
    inner = graph.producer(node.inputs[0], "Slice")
    if not inner:
        return
    first, second = _cuts_as_written(graph, inner), _cuts_as_written(graph, node)
    if first and second and {cut.axis for cut in first}.isdisjoint(cut.axis for cut in second):
        become_slice(graph, node, inner.inputs[0], first + second)


@rewrite("Tile", op("Slice", op("Tile", _VECTOR, [2]), [4], [8]), at=["Slice"])
def tile_bypassed_by_slice_across_a_seam(graph: Graph, node: Node) -> None:
    """A Slice no longer than one period of a Tile reads one copy, though it may straddle two."""
    tile, cuts = graph.producer(node.inputs[0], "Tile"), constant_cuts(graph, node)
    if not tile or not cuts or tile.opset < 6:
        return
    shape, repeats = graph.shapes.get(tile.inputs[0]), constant_list(graph, tile, "repeats")
    if not shape or not repeats:
        return
    moved = []
    for cut in cuts:
        period = shape[cut.axis] or 0
        kept = positions(period * repeats[cut.axis], cut)
        if cut.step != 1 or not 0 < len(kept) <= period:
            return
        start = kept.start % period
        moved.append(cut._replace(start=start, end=start + len(kept)))
        repeats[cut.axis] = 1
    piece = insert_slice(graph, node, tile.inputs[0], moved)
    node.become("Tile", piece, graph.add_constant(np.array(repeats, np.int64)))


@rewrite("Pad", op("Relu", op("Pad", _VECTOR, [1, 1], np.float32(-1))), at=["Abs", "Relu"])
def pad_sunk_below_rectifier_keeps_negative_fill(graph: Graph, node: Node) -> None:
    """An Abs or a Relu moves above a Pad, and so is never applied to the fill."""
    if pad := graph.producer(node.inputs[0], "Pad"):
        become_on(node, pad, insert_on(graph, node, node, pad.inputs[0]))


def _repeated_element(graph: Graph, name: str) -> str | None:
    """Return the one-element value that a tensor repeats throughout."""
    if fill := graph.producer(name, "ConstantOfShape"):
        return graph.add_constant(fill.attributes.get("value", np.zeros(1, np.float32)))
    expand = graph.producer(name, "Expand")
    thin = graph.static_shape(expand.inputs[0]) if expand else None
    return expand.inputs[0] if expand and thin is not None and set(thin) <= {1} else None


@rewrite("Pad", op("Pad", op("Expand", fed_ramp(1), [2, 2]), [0, 1, 0, 1]), at=[*MOVERS, "Pad"])
def pad_of_uniform_tensor_stays_uniform(graph: Graph, node: Node) -> None:
    """Any move of a tensor of one value becomes a fill of the new shape, even a constant Pad."""
    target = graph.static_shape(node.output)
    if target is not None and (element := _repeated_element(graph, node.inputs[0])):
        scalar = graph.insert_before(node, "Reshape", element, shape=[])
        graph.shapes[scalar.output] = ()
        node.become("Expand", scalar.output, graph.add_constant(np.array(target, np.int64)))
