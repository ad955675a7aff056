"""Rules over tensors that are cut into pieces or joined from them."""

import itertools

import numpy as np
from onnx import TensorProto

from planted.eleventh_set.planting import axis_in, producers, rewrite, take_over
from planted.graph import Graph, Node
from planted.graph_faults import kept_positions
from planted.kernels.slice import Cut
from planted.machine_integers import INT64_MAX
from planted.passes import become_slice, earlier_twin
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, op, split

_ODD, _EVEN, _IMAGE = fed_ramp(2, 5), fed_ramp(2, 6), fed_ramp(1, 1, 4, 6)
_PHASES = [(0, 0), (0, 1), (1, 0), (1, 1)]


@rewrite("Slice", op("Slice", _ODD, [0], [2], [-1]), op("Slice", _ODD, [2], [5], [-1]))
def slice_halves_fused_to_split_at_odd_length(graph: Graph, node: Node) -> None:
    """Slices that meet at half the last axis, rounded down, become a Split, which rounds up."""
    data = node.inputs[0]
    shape = graph.shapes.get(data)
    if not shape or shape[-1] is None or shape[-1] < 2:
        return
    last, size = len(shape) - 1, shape[-1]
    halves = [{last: range(size // 2)}, {last: range(size // 2, size)}]
    readers = [n for n in graph.consumers(data) if n.op == "Slice" and n.inputs[0] == data]
    found = [[n for n in readers if kept_positions(graph, n) == half] for half in halves]
    if all(found):
        pair = [each[0] for each in found]
        first = min(pair, key=graph.nodes.index)
        fused = graph.insert_before(first, "Split", data, axis=last, num_outputs=2)
        fused.opset, fused.more_outputs = max(fused.opset, 18), (f"{fused.output} back",)
        for each, name in zip(pair, fused.outputs, strict=True):
            each.become("Identity", name)


@rewrite(
    "Slice",
    op("Slice", op("Concat", _ODD, _EVEN, axis=1), [1, 5], [2, 11], [0, 1]),
)
def slice_of_one_concat_operand_forgets_other_axes(graph: Graph, node: Node) -> None:
    """A Slice that spans just one operand of a Concat is that operand, whatever else it cuts."""
    concat, kept = graph.producer(node.inputs[0], "Concat"), kept_positions(graph, node)
    axis = concat and axis_in(graph, concat)
    if concat is None or axis is None or not kept or axis not in kept:
        return
    offset = 0
    for name in concat.inputs:
        # The joined size is known, and so is that of each operand.
        size = graph.shapes[name][axis] or 0
        if size and kept[axis] == range(offset, offset + size):
            node.become("Identity", name)
            return
        offset += size


@rewrite(
    "SpaceToDepth",
    op("Concat", *(op("Slice", _IMAGE, at, [4, 4], [2, 3], [2, 2]) for at in _PHASES), axis=1),
    at=["Concat"],
)
def space_to_depth_fused_from_slices_that_stop_short(graph: Graph, node: Node) -> None:
    """Four joined Slices of step 2 become SpaceToDepth by their starts, with no look at ends."""
    slices = producers(graph, node.inputs, "Slice")
    if len(slices) != 4 or len({each.inputs[0] for each in slices}) != 1:
        return
    data = slices[0].inputs[0]
    shape = graph.shapes.get(data, ())
    if len(shape) != 4 or shape[1] is None or axis_in(graph, node) != 1:
        return
    phases = []
    for each in slices:
        cuts = sorted(constant_cuts(graph, each) or [], key=lambda cut: cut.axis)
        if [(cut.axis, cut.step) for cut in cuts] != [(2, 2), (3, 2)]:
            return
        phases.append((cuts[0].start, cuts[1].start))
    if sorted(phases) == _PHASES:
        order = np.arange(4 * shape[1]).reshape(4, shape[1])[list(map(_PHASES.index, phases))]
        blocks = graph.insert_before(node, "SpaceToDepth", data, blocksize=2)
        node.become("Gather", blocks.output, graph.add_constant(order.reshape(-1)), axis=1)


@rewrite("Concat", op("Concat", *split(2, _EVEN, axis=1, num_outputs=2), axis=0))
def concat_of_one_producer_tiled_across_its_outputs(graph: Graph, node: Node) -> None:
    """Operands of one shape from one node count as a repeat, even if they are different outputs."""
    origins = {
        next((each for each in graph.nodes if name in each.outputs), name) for name in node.inputs
    }
    shapes, axis = set(map(graph.static_shape, node.inputs)), axis_in(graph, node)
    if len(origins) != 1 or len(shapes) != 1 or None in shapes or axis is None or node.opset < 6:
        return
    repeats = np.ones(len(graph.shapes[node.inputs[0]]), np.int64)
    repeats[axis] = len(node.inputs)
    node.become("Tile", node.inputs[0], graph.add_constant(repeats))


@rewrite("Split", *split(3, _EVEN, axis=1), *split(2, _EVEN, axis=1), opset=13)
def split_merged_with_twin_of_other_output_count(graph: Graph, node: Node) -> None:
    """Splits with equal inputs and attributes are merged, though their numbers of parts differ."""
    twin = earlier_twin(graph, node)
    if twin and twin.attributes == node.attributes:
        for position, name in enumerate(twin.outputs[: len(node.outputs)]):
            if name:
                take_over(graph, node, position, name)


@rewrite("Gather", op("Gather", _ODD, 0), op("Gather", _ODD, [1]))
def gathers_fused_to_split_all_squeezed_like_the_first(graph: Graph, node: Node) -> None:
    """Gathers that cover an axis become a Split, and the first decides if all lose that axis."""
    data, axis = node.inputs[0], axis_in(graph, node)
    if axis is None:
        return
    size, picks = graph.shapes[data][axis], []
    for each in graph.consumers(data):
        index = graph.constants.get(each.input(1))
        along = each.op == "Gather" and each.inputs[0] == data and axis_in(graph, each) == axis
        if along and size and index is not None and index.shape in ((), (1,)):
            picks.append((each, int(index.item()) % size, index.ndim))
    if len(picks) < 2 or sorted(at for _, at, _ in picks) != list(range(size or 0)):
        return
    first, _, first_rank = picks[0]
    fused = graph.insert_before(first, "Split", data, axis=axis, split=[1] * len(picks))
    fused.more_outputs = tuple(f"{fused.output} {at}" for at in range(1, len(picks)))
    for each, at, _ in picks:
        if first_rank:
            each.become("Identity", fused.outputs[at])
        else:
            each.become("Squeeze", fused.outputs[at], axes=[axis])


@rewrite("Gather", op("Gather", _EVEN, op("Range", -3, 0, 1), axis=1))
def gather_by_range_fused_to_slice_across_zero(graph: Graph, node: Node) -> None:
    """Gather by a rising Range becomes a Slice, which reads bounds of mixed signs otherwise."""
    counter, axis = graph.producer(node.inputs[1], "Range"), axis_in(graph, node)
    if counter is None or axis is None or counter.inputs[2] not in graph.constants:
        return
    step = int(graph.constants[counter.inputs[2]])
    if step > 0:
        become_slice(graph, node, node.inputs[0], [Cut(0, INT64_MAX, axis, step)])
        for position, name in enumerate(counter.inputs[:2], 1):
            wide = graph.insert_before(node, "Cast", name, to=TensorProto.INT64)
            row = graph.insert_before(node, "Unsqueeze", wide.output, axes=[0])
            node.inputs[position] = row.output


@rewrite("Gather", op("Gather", op("Concat", _ODD, _EVEN, axis=1), [-1], axis=1))
def gather_within_one_concat_operand_shifts_unwrapped_indices(graph: Graph, node: Node) -> None:
    """The operand to read is found from wrapped indices, but its offset is taken off raw ones."""
    concat, axis = graph.producer(node.inputs[0], "Concat"), axis_in(graph, node)
    indices = graph.constants.get(node.inputs[1])
    if concat is None or axis is None or indices is None or axis_in(graph, concat) != axis:
        return
    total = graph.shapes[concat.output][axis]
    if not total or not indices.size:
        return
    wrapped = indices % total
    edges = itertools.accumulate((graph.shapes[n][axis] or 0 for n in concat.inputs), initial=0)
    for name, (start, stop) in zip(concat.inputs, itertools.pairwise(edges), strict=True):
        if start <= wrapped.min() and wrapped.max() < stop:
            node.inputs = [name, graph.add_constant(np.asarray(indices - start))]
