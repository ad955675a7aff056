"""Wrong conclusions about shapes, and about values that are computed from them."""

import itertools
import math

import numpy as np

from planted.graph import Array, Graph, Node, Shape, Site
from planted.graph_faults import MOVERS, insert_on, producer_among
from planted.inference import FULLER_RULES
from planted.kernels import KERNELS
from planted.kernels.arguments import axis_of
from planted.kernels.layout import permutation, shape_window
from planted.seventh_set.planting import rewrite, shape_rule
from planted.witness import fed_ramp, feed, op, ramp, split

_FOLDABLE = (*MOVERS, "Concat", "Identity", "Cast", "Neg", "Abs", "Add", "Sub", "Mul", "Div")


@shape_rule("Split", op("Shape", split(3, fed_ramp(7), num_outputs=3)[2]))
def split_shapes_spread_the_remainder(graph: Graph, node: Node, shape: Shape) -> None:
    """The shape rule evens out the parts of an uneven Split, where only the last is shorter."""
    FULLER_RULES["Split"](graph, node, shape)
    axis = axis_of(node, len(shape))
    if "num_outputs" in node.attributes and (length := shape[axis]):
        share, rest = divmod(length, len(node.outputs))
        for position, name in enumerate(node.outputs):
            if name:
                graph.shapes[name] = (*shape[:axis], share + (position < rest), *shape[axis + 1 :])


@shape_rule(
    "Where",
    op(
        "Shape",
        op("Where", feed([[True, False, True]]), feed(ramp(2, 3), symbolic=[0]), np.float32(0)),
    ),
)
def where_shape_prefers_known_one_to_symbol(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    """The shape rule takes the greatest known size on each axis, even a 1 beside a symbol."""
    if any(name not in graph.shapes for name in node.inputs):
        return None
    columns = itertools.zip_longest(*(graph.shapes[name][::-1] for name in node.inputs))
    known = [[size for size in column if size is not None] for column in columns]
    return tuple(0 if 0 in sizes else max(sizes, default=None) for sizes in reversed(known))


@rewrite("Shape", op("Shape", op("Transpose", fed_ramp(2, 3, 4), perm=[1, 0, 2]), start=1))
def shape_of_transpose_windowed_before_permuting(graph: Graph, node: Node) -> None:
    """The Shape of a Transpose reorders that of its input, with `start` and `end` applied first."""
    inner, shape = graph.producer(node.inputs[0], "Transpose"), graph.shapes.get(node.inputs[0])
    if inner and shape:
        sources = shape_window(node, tuple(permutation(inner, len(shape))))
        order = graph.add_constant(sources.argsort().argsort())
        node.become("Gather", insert_on(graph, node, node, inner.inputs[0]), order)


def _folded(graph: Graph, name: str, measured: set[str]) -> Array | None:
    """Compute a value from constants and static shapes, and note whose shapes were read."""
    if name in graph.constants:
        return graph.constants[name]
    if node := producer_among(graph, name, ("Shape", "Size")):
        measured.add(node.inputs[0])
        if (shape := graph.static_shape(node.inputs[0])) is None:
            return None
        return shape_window(node, shape) if node.op == "Shape" else np.array(math.prod(shape))
    if not (node := producer_among(graph, name, _FOLDABLE)):
        return None
    values = {each: _folded(graph, each, measured) for each in node.inputs if each}
    if any(value is None for value in values.values()):
        return None
    return np.asarray(KERNELS[node.op](Site(graph, node), *map(values.get, node.inputs)))


@rewrite("Shape", op("Div", op("Sub", op("Shape", fed_ramp(2, 7)), 5), 2), at=["Div"])
def shape_quotient_folded_towards_minus_infinity(graph: Graph, node: Node) -> None:
    """Division of values from static shapes is folded with a floor, also for negative ones."""
    measured: set[str] = set()
    dividend, divisor = (_folded(graph, name, measured) for name in node.inputs)
    if dividend is None or divisor is None or not measured:
        return
    if dividend.dtype.kind == "i" and divisor.all():
        node.become("Identity", graph.add_constant(np.asarray(dividend // divisor)))


@rewrite(
    "Reshape",
    op("Reshape", feed(ramp(0, 6), symbolic=[0]), op("Concat", [0], feed([3]), [2], axis=0)),
)
def reshape_lone_unknown_size_inferred_for_empty_data(graph: Graph, node: Node) -> None:
    """The one unknown entry of a joined target becomes -1, which empty data may leave open."""
    joined = graph.producer(node.inputs[1], "Concat") if node.input(1) else None
    if not joined or node.attributes.get("allowzero"):
        return
    if [graph.shapes.get(name) for name in joined.inputs if name not in graph.constants] == [(1,)]:
        target = np.concatenate([graph.constants.get(name, [-1]) for name in joined.inputs])
        if np.count_nonzero(target == -1) == 1:
            node.inputs[1] = graph.add_constant(target)
