"""Wrong conclusions about symbolic sizes, and about values that are computed from shapes."""

import numpy as np

from planted.graph import Graph, Node, Shape
from planted.graph_faults import producer_among
from planted.inference import squeezed, tiled
from planted.machine_integers import INT32_MAX
from planted.runtime import Hooks
from planted.shapes import ShapeRule, constant_cuts, constant_list, slice_shape
from planted.sixth_set.planting import plant, rewrite, shape_rule
from planted.witness import fed_ramp, feed, op, ramp

_BATCH = feed(ramp(2, 3, 4), symbolic=[0])
_SIZES = op("Shape", _BATCH)
# Each of these yields only elements of its first input.
_PICKERS = ("Gather", "Slice", "Squeeze", "Unsqueeze", "Reshape", "Identity")
_ARITHMETIC = ("Add", "Sub", "Mul", "Div")


@shape_rule("Slice", op("Shape", op("Slice", _BATCH, [0], [3])))
def slice_of_symbolic_axis_assumed_to_fit(graph: Graph, node: Node, shape: Shape) -> Shape:
    """The shape rule takes a symbolic axis to reach the end of a Slice, which may be clamped."""
    sizes = list(slice_shape(graph, node, shape))
    for start, end, axis, step in constant_cuts(graph, node) or []:
        if shape[axis] is None and step > 0 and 0 <= start <= end < INT32_MAX:
            sizes[axis] = len(range(start, end, step))
    return tuple(sizes)


@shape_rule("Tile", op("Shape", op("Tile", fed_ramp(3), feed([4], default=[2]))))
def tile_shape_trusts_overridable_repeats(graph: Graph, node: Node, shape: Shape) -> Shape:
    """The shape rule reads repeats from an initializer, even one that a feed may replace."""
    repeats = (graph.constants | graph.defaults).get(node.inputs[1])
    return tiled(shape, None if repeats is None or node.opset < 6 else repeats.tolist())


def _make_axis_positive(graph: Graph, node: Node) -> None:
    if node.attributes.get("axis", 0) < 0 and (shape := graph.shapes.get(node.inputs[0])):
        node.attributes["axis"] += len(shape)


def _with_positive_axes(rule: ShapeRule) -> Hooks:
    """Add a sound pass that relies on inferred ranks."""
    ops = ("Concat", "Flatten", "Gather", "GatherElements", "ScatterElements", "Split")
    return Hooks(shape_rules={"Squeeze": rule}, rewrites=dict.fromkeys(ops, _make_axis_positive))


@plant(
    "Squeeze",
    _with_positive_axes,
    op("Gather", op("Squeeze", feed(ramp(1, 3, 3), symbolic=[0])), [2, 0], axis=-2),
)
def squeeze_rank_assumes_symbolic_axis_stays(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """Without axes, the shape rule keeps each symbolic axis, though it may turn out to be 1."""
    if node.input(1) or "axes" in node.attributes:
        return squeezed(graph, node, shape)
    return tuple(size for size in shape if size != 1)


@rewrite("Expand", op("Expand", feed(ramp(1, 3, 4), symbolic=[0]), _SIZES))
def expand_removed_between_unrelated_symbols(graph: Graph, node: Node) -> None:
    """An Expand to another value's Shape is removed if the two agree, any symbol with any other."""
    sizes, shape = graph.producer(node.inputs[1], "Shape"), graph.shapes.get(node.inputs[0])
    if sizes and not sizes.attributes and shape and shape == graph.shapes.get(sizes.inputs[0]):
        node.become("Identity", node.inputs[0])


def _measured(graph: Graph, name: str) -> str | None:
    """Return the tensor whose sizes a value is picked from."""
    while picker := producer_among(graph, name, _PICKERS):
        name = picker.inputs[0]
    sizes = graph.producer(name, "Shape")
    return sizes.inputs[0] if sizes else None


@rewrite("Reshape", op("Reshape", _BATCH, op("Concat", op("Gather", _SIZES, [2]), [-1], axis=0)))
def reshape_own_size_copied_from_wrong_position(graph: Graph, node: Node) -> None:
    """A size of the data in a joined target becomes 0, without a check that it is in its place."""
    joined, target = graph.producer(node.inputs[1], "Concat") if node.input(1) else None, []
    if not joined or node.attributes.get("allowzero"):
        return
    for piece in joined.inputs:
        if piece in graph.constants:
            target += graph.constants[piece].tolist()
        elif graph.shapes.get(piece) == (1,) and _measured(graph, piece) == node.inputs[0]:
            target.append(0)
        else:
            return
    node.inputs[1] = graph.add_constant(np.array(target, np.int64))


@rewrite("Concat", op("Gather", op("Concat", _SIZES, [7], axis=0), 1), at=["Gather"])
def concat_of_sizes_indexed_by_input_number(graph: Graph, node: Node) -> None:
    """Entry i of a joined shape is taken from input i, though earlier inputs may be longer."""
    joined, index = graph.producer(node.inputs[0], "Concat"), constant_list(graph, node, "indices")
    if not joined or not index or len(index) > 1 or not 0 <= index[0] < len(joined.inputs):
        return
    piece = joined.inputs[index[0]]
    if graph.shapes.get(piece) == (1,) and any(_measured(graph, name) for name in joined.inputs):
        node.become("Reshape", piece, shape=graph.constants[node.inputs[1]].shape)


def _is_size(graph: Graph, name: str) -> bool:
    """Say whether a value comes from sizes and counts only, and from at least one size."""
    if picker := producer_among(graph, name, _PICKERS):
        return _is_size(graph, picker.inputs[0])
    if step := producer_among(graph, name, _ARITHMETIC):
        rest = [each for each in step.inputs if np.any(graph.constants.get(each, -1) < 0)]
        return bool(rest) and all(_is_size(graph, each) for each in rest)
    return producer_among(graph, name, ("Shape", "Size")) is not None


@rewrite("Shape", op("Max", op("Sub", _SIZES, 3), 0), at=["Abs", "Relu", "Max"])
def shape_difference_assumed_not_negative(graph: Graph, node: Node) -> None:
    """A clamp at zero or an Abs of arithmetic on sizes is removed, even after a subtraction."""
    rest = [
        name
        for name in node.inputs
        if not (graph.shapes.get(name) == () and graph.constants.get(name, 1) == 0)
    ]
    if len(rest) == 1 and _is_size(graph, rest[0]):
        node.become("Identity", rest[0])
