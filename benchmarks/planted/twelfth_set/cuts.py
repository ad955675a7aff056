"""Rules over the operators that cut, join and pad."""

import numpy as np

from planted.eleventh_set.planting import axis_in
from planted.graph import Graph, Node
from planted.graph_faults import kept_positions
from planted.passes import become_slice
from planted.shapes import constant_cuts, constant_list
from planted.twelfth_set.planting import rewrite
from planted.witness import fed_ramp, op, split

_MATRIX = fed_ramp(3, 5)
_LEFT, _RIGHT = split(2, fed_ramp(2, 4), axis=1, num_outputs=2)


def _written_axes(graph: Graph, node: Node, count: int) -> set[int]:
    """Return the axes of a Slice as the model spells them."""
    axes = graph.constants.get(node.input(3), node.attributes.get("axes", range(count)))
    return set(map(int, axes))


@rewrite("Slice", op("Slice", op("Slice", _MATRIX, [1], [5], [1]), [0], [2], [-1]))
def slices_fused_as_axis_spelled_two_ways_looks_distinct(graph: Graph, node: Node) -> None:
    """Slices of different axes become one, but the axes are compared before they are wrapped."""
    inner = graph.producer(node.inputs[0], "Slice")
    if inner is None:
        return
    first, second = constant_cuts(graph, inner), constant_cuts(graph, node)
    if not first or not second:
        return
    if _written_axes(graph, inner, len(first)).isdisjoint(_written_axes(graph, node, len(second))):
        by_axis = {cut.axis: cut for cut in (*first, *second)}
        become_slice(graph, node, inner.inputs[0], list(by_axis.values()))


@rewrite("Slice", op("Neg", op("Slice", _MATRIX, [-1], [-100], [1], [-1])))
def slice_that_keeps_its_shape_bypassed_though_it_flips(graph: Graph, node: Node) -> None:
    """An intermediate Slice whose result has the shape of its data goes, even a reversal."""
    shape = graph.static_shape(node.inputs[0])
    if node.output in graph.outputs or shape is None:
        return
    if shape == graph.static_shape(node.output):
        node.become("Identity", node.inputs[0])


@rewrite("Slice", op("Slice", _MATRIX, [0], [2], [1]), op("Slice", _MATRIX, [2], [5], [1]))
def slice_halves_fused_into_split_that_rounds_other_way(graph: Graph, node: Node) -> None:
    """Two Slices that meet at half an axis become an even Split, which rounds an odd half up."""
    data = node.inputs[0]
    slices = [each for each in graph.consumers(data) if each.op == "Slice"]
    if len(slices) != 2 or any(each.inputs[0] != data for each in slices):
        return
    kept = [kept_positions(graph, each) or {} for each in slices]
    if len(kept[0]) != 1 or kept[0].keys() != kept[1].keys():
        return
    (axis,) = kept[0]
    size = graph.shapes[data][axis] or 0
    halves = [range(size // 2), range(size // 2, size)]
    if [each[axis] for each in kept] in (halves, halves[::-1]):
        cutter = graph.insert_before(slices[0], "Split", data, axis=axis, num_outputs=2)
        cutter.opset, cutter.more_outputs = max(node.opset, 18), (f"{cutter.output} rest",)
        for each, part in zip(slices, kept, strict=True):
            each.become("Identity", cutter.outputs[halves.index(part[axis])])


@rewrite("Split", op("Concat", _RIGHT, _LEFT, axis=1), at=["Concat"])
def split_and_concat_cancelled_whatever_the_order_of_parts(graph: Graph, node: Node) -> None:
    """A Concat of all parts of a Split along its axis is the Split's data, in whichever order."""
    cutter, axis = graph.producer(node.inputs[0], "Split"), axis_in(graph, node)
    if cutter is None or axis is None or axis != axis_in(graph, cutter):
        return
    if sorted(node.inputs) == sorted(cutter.outputs):
        node.become("Identity", cutter.inputs[0])


@rewrite(
    "Concat",
    op("Slice", op("Concat", _MATRIX, fed_ramp(2, 5, first=20), axis=0), [3, 1], [5, 4]),
    at=["Slice"],
)
def concat_operand_forwarded_past_slice_of_further_axes(graph: Graph, node: Node) -> None:
    """A Slice that spans one operand of a Concat is that operand, though it cuts other axes too."""
    concat, kept = graph.producer(node.inputs[0], "Concat"), kept_positions(graph, node)
    axis = axis_in(graph, concat) if concat else None
    if concat is None or kept is None or axis is None or axis not in kept:
        return
    start = 0
    for name in concat.inputs:
        end = start + (graph.shapes[name][axis] or 0)
        if start < end and kept[axis] == range(start, end):
            node.become("Identity", name)
            return
        start = end


def _zero_pads(graph: Graph, node: Node) -> list[int] | None:
    """Return the amounts of a Pad that lists all axes and fills with zeros."""
    fill = graph.constants.get(node.input(2)) if node.input(2) else node.attributes.get("value", 0)
    plain = node.attributes.get("mode", "constant") == "constant" and not node.input(3)
    return constant_list(graph, node, "pads") if plain and np.all(fill == 0) else None


@rewrite("Pad", op("Pad", op("Pad", _MATRIX, [0, -1, 0, 0]), [0, 2, 0, 1]))
def pads_summed_bring_back_what_the_first_cropped(graph: Graph, node: Node) -> None:
    """Two zero Pads become one by adding their amounts, though the first may crop."""
    inner = graph.producer(node.inputs[0], "Pad")
    if inner is None:
        return
    first, second = _zero_pads(graph, inner), _zero_pads(graph, node)
    if first and second:
        node.become("Pad", inner.inputs[0], graph.add_constant(np.add(first, second)))
