"""Shape inference, and rules that reason about the values of shapes."""

import math

import numpy as np

from planted.graph import Graph, Node, Shape
from planted.graph_faults import producer_among
from planted.inference import FULLER_RULES
from planted.kernels.gather_nd import batch_dims_of
from planted.shapes import SHAPE_RULES
from planted.tenth_set.planting import rewrite, shape_rule
from planted.witness import fed_ramp, feed, op, ramp

_BATCH = feed(ramp(2, 3, 4), symbolic=[0])


def _window(graph: Graph, node: Node) -> tuple[Shape, range] | None:
    """Return what is known of the input of a Shape node, and the axes that the node reports."""
    shape = graph.shapes.get(node.inputs[0])
    if shape is None:
        return None
    return shape, range(len(shape))[node.attributes.get("start") : node.attributes.get("end")]


@shape_rule(
    "GatherND",
    op("Shape", op("GatherND", fed_ramp(2, 3, 4), np.ones((2, 3, 1), np.int64), batch_dims=2)),
)
def gather_nd_shape_rule_multiplies_batch_sizes(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """The inferred result of GatherND has one axis for all of its batch dimensions."""
    result, count = SHAPE_RULES["GatherND"](graph, node, shape), batch_dims_of(node)
    if not result or not count or None in result[:count]:
        return result
    return (math.prod(size or 0 for size in result[:count]), *result[count:])


@shape_rule("Expand", op("Shape", op("Expand", fed_ramp(1, 3), op("Shape", fed_ramp(2, 1)))))
def expand_to_shape_of_other_inferred_one_way(
    graph: Graph, node: Node, shape: Shape
) -> Shape | None:
    """An Expand to the Shape of a tensor is inferred to have its sizes, even where they are 1."""
    target = graph.producer(node.inputs[1], "Shape")
    if not target or not (known := _window(graph, target)):
        return FULLER_RULES["Expand"](graph, node, shape)
    sizes, axes = known
    return (*shape[: max(len(shape) - len(axes), 0)], *(sizes[axis] for axis in axes))


@rewrite("Shape", op("Gather", op("Shape", _BATCH, end=2), -1), at=["Gather"])
def shape_entry_from_the_back_folded_past_end(graph: Graph, node: Node) -> None:
    """A Gather from a Shape is folded with negative indices counted from the rank, not `end`."""
    inner, indices = graph.producer(node.inputs[0], "Shape"), graph.constants.get(node.inputs[1])
    if not inner or indices is None or not (known := _window(graph, inner)):
        return
    sizes, axes = known
    if all(-len(axes) <= index < len(axes) for index in indices.flat):
        picked = [sizes[index if index < 0 else axes[index]] for index in indices.flat]
        if None not in picked:
            folded = np.array(picked, np.int64).reshape(indices.shape)
            node.become("Identity", graph.add_constant(folded))


def _holds_sizes(graph: Graph, name: str) -> bool:
    if total := graph.producer(name, "Add"):
        terms = [each for each in total.inputs if each not in graph.constants]
        return bool(terms) and all(_holds_sizes(graph, each) for each in terms)
    if mover := producer_among(graph, name, ("Gather", "Slice", "Squeeze", "Unsqueeze", "Reshape")):
        return _holds_sizes(graph, mover.inputs[0])
    return producer_among(graph, name, ("Shape", "Size")) is not None


@rewrite("Shape", op("Abs", op("Add", op("Shape", _BATCH, end=1), [-5])), at=["Abs"])
def shape_plus_constant_assumed_not_negative(graph: Graph, node: Node) -> None:
    """The Abs of a size is dropped, and a size plus any constant counts as a size."""
    if _holds_sizes(graph, node.inputs[0]):
        node.become("Identity", node.inputs[0])
