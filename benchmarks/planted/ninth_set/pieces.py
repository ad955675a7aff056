"""Faults in the rules for Slice, Split and Concat."""

from planted.graph import Graph, Node
from planted.graph_faults import is_private
from planted.kernels.slice import positions, read_cuts
from planted.ninth_set.planting import insert_split, known_axis, rewrite, window_of
from planted.passes import become_slice
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, feed, op, split

_HALVES = split(2, fed_ramp(4, 2), axis=0, num_outputs=2)
_ODD = fed_ramp(2, 5)


@rewrite("Slice", op("Slice", op("Concat", fed_ramp(1, 2, first=20), _HALVES[1], axis=0), [1], [3]))
def slice_of_concat_rewired_to_first_output_of_producer(graph: Graph, node: Node) -> None:
    """A Slice that recovers one part of a Concat is wired to that part's node, not its output."""
    concat, window = graph.producer(node.inputs[0], "Concat"), window_of(graph, node)
    if not concat or not window or known_axis(graph, concat) != window[0]:
        return
    offset = 0
    for part in concat.inputs:
        shape = graph.static_shape(part)
        if shape is None:
            return
        end = offset + shape[window[0]]
        if window[1] == range(offset, end):
            source = graph.producer(part, "Split")
            node.become("Identity", source.output if source else part)
            return
        offset = end


@rewrite("Slice", op("Slice", _ODD, [0], [2], [-1]), op("Slice", _ODD, [2], [5], [-1]))
def slice_halves_fused_into_split_with_longer_front(graph: Graph, node: Node) -> None:
    """Two Slices that meet at half the last axis become a Split, which rounds the other way."""
    data = node.inputs[0]
    shape = graph.shapes.get(data)
    if not shape or shape[-1] is None or shape[-1] < 2:
        return
    axis, size = len(shape) - 1, shape[-1]
    windows = {window_of(graph, n): n for n in graph.consumers(data) if n.inputs[0] == data}
    front = windows.get((axis, range(size // 2)))
    back = windows.get((axis, range(size // 2, size)))
    if front and back:
        first = min(front, back, key=graph.nodes.index)
        for half, part in zip(
            (front, back), insert_split(graph, first, data, axis, 2), strict=True
        ):
            half.become("Identity", part)


@rewrite("Slice", op("Slice", op("Slice", fed_ramp(2, 5), [1], [5], [1]), [1], [3], [-1]))
def slice_pair_judged_disjoint_by_axes_as_written(graph: Graph, node: Node) -> None:
    """Slices of different axes are merged, and an axis differs from its negative spelling."""
    inner = graph.producer(node.inputs[0], "Slice")
    if not inner or not inner.input(3) or not node.input(3):
        return
    first, second = constant_cuts(graph, inner), constant_cuts(graph, node)
    if first is None or second is None:
        return
    written = [set(graph.constants[each.inputs[3]].tolist()) for each in (inner, node)]
    if written[0].isdisjoint(written[1]):
        become_slice(graph, node, inner.inputs[0], first + second)


@rewrite("Slice", op("Neg", op("Slice", fed_ramp(4), [0], [4], [0], feed([2]))))
def slice_inside_graph_dropped_when_steps_are_unknown(graph: Graph, node: Node) -> None:
    """An inner Slice over whole axes is removed, with steps that are not constant read as 1."""
    shape = graph.static_shape(node.inputs[0])
    if shape is None or node.output in graph.outputs:
        return
    if any(name and name not in graph.constants for name in node.inputs[1:4]):
        return
    cuts = read_cuts(node, len(shape), *map(graph.constants.get, node.inputs[1:]))
    if all(positions(shape[cut.axis], cut) == range(shape[cut.axis]) for cut in cuts):
        node.become("Identity", node.inputs[0])


@rewrite(
    "Concat",
    op(
        "Concat",
        op("Concat", fed_ramp(2), fed_ramp(1, first=10), axis=0),
        fed_ramp(2, first=20),
        axis=0,
    ),
)
def concat_inner_parts_appended_after_outer_ones(graph: Graph, node: Node) -> None:
    """A Concat absorbs one along the same axis, and lists the absorbed inputs last."""
    for name in list(node.inputs):
        inner = graph.producer(name, "Concat")
        if inner and inner.attributes == node.attributes and is_private(graph, name):
            node.inputs.remove(name)
            node.inputs.extend(inner.inputs)


@rewrite("Split", op("Concat", *_HALVES, axis=1), at=["Concat"])
def split_rejoined_along_another_axis_cancelled(graph: Graph, node: Node) -> None:
    """A Concat of all parts of a Split in their order is removed, whatever the two axes are."""
    source = graph.producer(node.inputs[0], "Split")
    if source and tuple(node.inputs) == source.outputs:
        node.become("Identity", source.inputs[0])
