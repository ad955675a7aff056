"""Constant folding, merging of equal nodes, and shape inference."""

import numpy as np
from onnx import numpy_helper

from planted.graph import Graph, Node, Shape
from planted.passes import earlier_twin
from planted.shapes import constant_list
from planted.twelfth_set.planting import rewrite, shape_rule
from planted.witness import fed_ramp, feed, op, ramp

_SIZES = op("Shape", feed(ramp(2, 3), symbolic=[0]))
_ONE, _FIVE = (numpy_helper.from_array(np.array([n], np.float32)) for n in (1, 5))


@rewrite(
    "Shape",
    op(
        "Sub", op("ConstantOfShape", _SIZES, value=_ONE), op("ConstantOfShape", _SIZES, value=_FIVE)
    ),
    at=["ConstantOfShape"],
)
def shape_filled_twice_merged_by_type_of_the_fill(graph: Graph, node: Node) -> None:
    """Equal nodes are merged, a tensor attribute being compared by its type and not its content."""
    twin = earlier_twin(graph, node)
    if twin is None:
        return
    ours, theirs = node.attributes.get("value"), twin.attributes.get("value")
    if ours is not None and theirs is not None and ours.dtype == theirs.dtype:
        node.become("Identity", twin.output)


@rewrite("Pad", op("Neg", op("Pad", fed_ramp(2, 3), feed([0, 1, 0, 0], default=[0, 0, 0, 0]))))
def pad_of_nothing_removed_though_a_feed_overrides_it(graph: Graph, node: Node) -> None:
    """A Pad whose stored amounts are all zero goes, though they are only an input's default."""
    pads = (graph.constants | graph.defaults).get(node.input(1))
    if pads is not None and not pads.any():
        node.become("Identity", node.inputs[0])


@rewrite("Gather", op("Gather", op("Concat", _SIZES, [7], [9], axis=0), [1]))
def gather_from_joined_sizes_counts_operands_as_entries(graph: Graph, node: Node) -> None:
    """An entry of joined vectors is the operand of that number, though an earlier one is longer."""
    concat, picks = graph.producer(node.inputs[0], "Concat"), constant_list(graph, node, "indices")
    if concat is None or picks is None or len(picks) != 1:
        return
    count, (pick,) = len(concat.inputs), picks
    if -count <= pick < count and graph.shapes.get(concat.inputs[pick]) == (1,):
        target = graph.add_constant(np.array(graph.shapes[node.inputs[1]], np.int64))
        node.become("Reshape", concat.inputs[pick], target)


@shape_rule("Range", op("Shape", op("Range", 1, 8, 3)))
def range_of_integers_inferred_without_its_partial_step(
    graph: Graph, node: Node, shape: Shape
) -> Shape:
    """The length of an integer Range is divided out in integers before it is rounded up."""
    bounds = [graph.constants[name] for name in node.inputs if name in graph.constants]
    if len(bounds) != 3 or bounds[0].dtype.kind != "i" or not bounds[2]:
        return (None,)
    start, limit, step = map(int, bounds)
    return (max((limit - start) // step, 0),)


@shape_rule("OneHot", op("Shape", op("OneHot", feed([[0, 2, 1], [3, 0, 1]]), 4, ramp(2), axis=-2)))
def one_hot_inferred_with_axis_counted_back_in_indices(
    graph: Graph, node: Node, shape: Shape
) -> Shape:
    """An axis below -1 is counted back from the rank of the indices, not that of the result."""
    depth, axis = graph.constants.get(node.inputs[1]), node.attributes.get("axis", -1)
    sizes = list(shape)
    sizes.insert(len(shape) if axis == -1 else axis, None if depth is None else int(depth.item()))
    return tuple(sizes)
