"""Rules over the operators that cut, join and pad."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import become_on, insert_on
from planted.kernels.arguments import axis_of
from planted.kernels.layout import permutation
from planted.kernels.slice import Cut, positions
from planted.machine_integers import INT64_MAX, INT64_MIN
from planted.passes import become_slice, insert_slice
from planted.shapes import constant_cuts, constant_list
from planted.sixth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op, ramp, split

_VECTOR, _PAIRS = fed_ramp(6), fed_ramp(3, 2)


@rewrite("Slice", op("Slice", op("Slice", _VECTOR, [0], [4]), [-1], [INT64_MIN], [0], [-1]))
def slice_chain_fused_to_end_of_minus_one(graph: Graph, node: Node) -> None:
    """Fused Slices end one past their last position, which is -1 if they run back to the front."""
    inner = graph.producer(node.inputs[0], "Slice")
    if not inner:
        return
    match constant_cuts(graph, inner), constant_cuts(graph, node):
        case [first], [second] if first.axis == second.axis:
            kept = positions(graph.shapes[inner.inputs[0]][first.axis] or 0, first)
            if picked := positions(len(kept), second):
                step = first.step * second.step if len(picked) > 1 else 1
                end = kept[picked[-1]] + (1 if step > 0 else -1)
                fused = Cut(kept[picked[0]], end, first.axis, step)
                become_slice(graph, node, inner.inputs[0], [fused])


@rewrite("Split", op("Slice", split(2, _VECTOR, num_outputs=2)[0], [1], [100]), at=["Slice"])
def split_bypassed_by_slice_with_unclamped_end(graph: Graph, node: Node) -> None:
    """A Slice of one part of a Split reads the whole at an offset, and runs on into the next."""
    source, cuts = graph.producer(node.inputs[0], "Split"), constant_cuts(graph, node)
    if not source or not cuts or len(cuts) > 1:
        return
    (cut,) = cuts
    parts = [graph.static_shape(name) for name in source.outputs]
    if not all(parts) or cut.axis != axis_of(source, len(parts[0] or ())):
        return
    if min(cut.start, cut.end, cut.step) >= 0:
        offset = sum(p[cut.axis] for p in parts[: source.outputs.index(node.inputs[0])] if p)
        start, end = (min(bound + offset, INT64_MAX) for bound in (cut.start, cut.end))
        become_slice(graph, node, source.inputs[0], [cut._replace(start=start, end=end)])


@rewrite("Gather", op("Gather", _PAIRS, 0, axis=1), op("Gather", _PAIRS, [1], axis=1))
def gather_siblings_as_split_all_squeezed(graph: Graph, node: Node) -> None:
    """Gathers that take an axis apart become a Split and Squeezes, even for an index like [1]."""
    data, shape = node.inputs[0], graph.shapes.get(node.inputs[0])
    if not shape or (size := shape[axis := axis_of(node, len(shape))] or 0) < 2:
        return
    siblings = {
        other: int(index.item()) % size
        for other in graph.consumers(data)
        if other.op == "Gather" and other.inputs[0] == data and axis_of(other, len(shape)) == axis
        if (index := graph.constants.get(other.inputs[1])) is not None and index.shape in ((), (1,))
    }
    if len(siblings) == len(set(siblings.values())) == size:
        parts = graph.insert_before(next(iter(siblings)), "Split", data, axis=axis)
        parts.attributes["split"] = [1] * size
        parts.more_outputs = tuple(f"{parts.output}.{position}" for position in range(1, size))
        for sibling, position in siblings.items():
            sibling.become("Squeeze", parts.outputs[position], axes=[axis])


@rewrite("Gather", op("Unsqueeze", op("Gather", _PAIRS, -1), [0]), at=["Unsqueeze"])
def gather_with_axis_restored_becomes_empty_slice(graph: Graph, node: Node) -> None:
    """A scalar Gather whose axis is put back becomes the Slice i:i+1, which is empty for -1."""
    gather, axes = graph.producer(node.inputs[0], "Gather"), constant_list(graph, node, "axes")
    if not gather or not axes or not (rank := len(graph.shapes.get(gather.inputs[0], ()))):
        return
    index, axis = graph.constants.get(gather.inputs[1]), axis_of(gather, rank)
    if index is not None and index.ndim == 0 and [each % rank for each in axes] == [axis]:
        become_slice(graph, node, gather.inputs[0], [Cut(int(index), int(index) + 1, axis, 1)])


@rewrite(
    "Concat", op("Concat", _VECTOR, op("Slice", feed(ramp(4), symbolic=[0]), [1], [-1]), axis=0)
)
def concat_drops_slice_that_only_looks_empty(graph: Graph, node: Node) -> None:
    """On a symbolic axis a Slice with start >= end is dropped as empty, even if end is negative."""

    def is_empty(name: str) -> bool:
        piece = graph.producer(name, "Slice")
        if not piece or not (cuts := constant_cuts(graph, piece)):
            return False
        shape = graph.shapes[piece.inputs[0]]
        axis = node.attributes.get("axis", 1) % len(shape)
        return shape[axis] is None and any(
            cut.axis == axis and cut.step > 0 and cut.start >= cut.end for cut in cuts
        )

    node.inputs = [name for name in node.inputs if not is_empty(name)] or node.inputs


@rewrite("Pad", op("Pad", op("Pad", _VECTOR, [-2, 0]), [1, 1]))
def pad_after_crop_summed_restores_data(graph: Graph, node: Node) -> None:
    """Two constant Pads add up their amounts, so what the first cropped shows in place of fill."""
    inner = graph.producer(node.inputs[0], "Pad")
    if not inner or inner.input(2) != node.input(2) or inner.input(3) or node.input(3):
        return
    first, second = (graph.constants.get(each.input(1)) for each in (inner, node))
    modes = {each.attributes.get("mode", "constant") for each in (inner, node)}
    if first is not None and second is not None and modes == {"constant"}:
        node.inputs[:2] = inner.inputs[0], graph.add_constant(first + second)


@rewrite("Pad", op("Pad", op("Transpose", _PAIRS), [1, 0], None, [1]))
def pad_above_transpose_keeps_listed_axes(graph: Graph, node: Node) -> None:
    """A Pad moved above a Transpose has full amounts permuted, but a list of axes left as it is."""
    inner, shape = graph.producer(node.inputs[0], "Transpose"), graph.shapes.get(node.inputs[0])
    pads = graph.constants.get(node.input(1))
    if not inner or not shape or pads is None:
        return
    if not node.input(3):
        back = np.argsort(permutation(inner, len(shape)))
        node.inputs[1] = graph.add_constant(pads.reshape(2, -1)[:, back].reshape(-1))
    become_on(node, inner, insert_on(graph, node, node, inner.inputs[0]))


@rewrite(
    "DepthToSpace",
    op("Slice", op("DepthToSpace", fed_ramp(1, 4, 2, 2), blocksize=2), [1], [3], [2]),
    at=["Slice"],
)
def depth_to_space_crop_hoisted_off_the_grid(graph: Graph, node: Node) -> None:
    """A crop whose length is whole blocks moves above a DepthToSpace, wherever it starts."""
    inner, shape = graph.producer(node.inputs[0], "DepthToSpace"), graph.shapes.get(node.inputs[0])
    if not inner or not shape or not (cuts := constant_cuts(graph, node)):
        return
    block, moved = inner.attributes["blocksize"], []
    for cut in cuts:
        kept = positions(shape[cut.axis] or 0, cut)
        if cut.axis < 2 or cut.step != 1 or not kept or len(kept) % block:
            return
        moved.append(cut._replace(start=kept.start // block, end=kept.stop // block))
    become_on(node, inner, insert_slice(graph, node, inner.inputs[0], moved))
