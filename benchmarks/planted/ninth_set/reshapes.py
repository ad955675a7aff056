"""Faults in the rules for Reshape, Flatten, Squeeze and Unsqueeze."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, is_private, producer_among
from planted.kernels.arguments import wrap_axes
from planted.ninth_set.planting import measured_axis, rewrite
from planted.shapes import constant_list
from planted.witness import fed_ramp, feed, op, ramp

_BOX = feed(ramp(2, 3, 4), symbolic=[1])
_MIDDLE = op("Unsqueeze", op("Gather", op("Shape", _BOX), 1), [0])
_TWO_COLUMNS = np.array([-1, 2])


@rewrite("Reshape", op("Unsqueeze", op("Reshape", fed_ramp(0, 6), [3, -1]), [2]), at=RESHAPES)
def reshape_chain_collapsed_to_target_with_bare_zero(graph: Graph, node: Node) -> None:
    """A chain of reshapes becomes one to the inferred shape, in which a 0 then means a copy."""
    inner = producer_among(graph, node.inputs[0], RESHAPES)
    shape = graph.static_shape(node.output)
    if inner and shape is not None and is_private(graph, inner.output):
        node.become("Reshape", inner.inputs[0], graph.add_constant(np.array(shape, np.int64)))


@rewrite("Reshape", op("Reshape", _BOX, op("Concat", [2, 4], _MIDDLE, axis=0)))
def reshape_target_position_counted_in_concat_inputs(graph: Graph, node: Node) -> None:
    """A dimension that stays in place becomes a 0, but places are counted in parts, not entries."""
    data, concat = node.inputs[0], graph.producer(node.input(1), "Concat")
    if not concat or node.attributes.get("allowzero"):
        return
    target: list[int] = []
    for place, part in enumerate(concat.inputs):
        wrapper = graph.producer(part, "Unsqueeze")
        if part in graph.constants:
            target += graph.constants[part].tolist()
        elif measured_axis(graph, wrapper.inputs[0] if wrapper else part, data) == place:
            target.append(0)
        else:
            return
    node.inputs[1] = graph.add_constant(np.array(target, np.int64))


@rewrite(
    "Reshape",
    op("Reshape", op("Reshape", fed_ramp(2, 3), [6]), _TWO_COLUMNS),
    op("Reshape", fed_ramp(4), _TWO_COLUMNS),
)
def reshape_pair_stores_resolved_target_under_shared_name(graph: Graph, node: Node) -> None:
    """Two Reshapes merge, and the target with its -1 resolved replaces a constant others read."""
    inner, shape = graph.producer(node.inputs[0], "Reshape"), graph.static_shape(node.output)
    if inner and shape and 0 not in shape and node.input(1) in graph.constants:
        graph.constants[node.inputs[1]] = np.array(shape, np.int64)
        node.inputs[0] = inner.inputs[0]


@rewrite("Flatten", op("Flatten", op("Reshape", _BOX, [-1, 2, 2])))
def flatten_as_reshape_copies_rows_from_before_the_chain(graph: Graph, node: Node) -> None:
    """A dynamic Flatten becomes a Reshape to [0, -1], and then absorbs the Reshape before it."""
    inner = graph.producer(node.inputs[0], "Reshape")
    if inner and node.attributes.get("axis", 1) == 1 and graph.static_shape(node.output) is None:
        node.become("Reshape", inner.inputs[0], graph.add_constant(np.array([0, -1], np.int64)))


def _chained_axes(graph: Graph, node: Node) -> tuple[str, list[int], list[int]] | None:
    """Return the data and both lists of axes of a node that follows another of its kind."""
    inner = graph.producer(node.inputs[0], node.op)
    if not inner:
        return None
    first, second = constant_list(graph, inner, "axes"), constant_list(graph, node, "axes")
    return (inner.inputs[0], first, second) if first and second else None


@rewrite("Squeeze", op("Squeeze", op("Squeeze", fed_ramp(1, 3, 1, 1), [-1]), [-1]))
def squeeze_pair_composed_without_wrapping_axes(graph: Graph, node: Node) -> None:
    """Two Squeezes merge by arithmetic on their axes that only holds for non-negative ones."""
    if chain := _chained_axes(graph, node):
        data, first, second = chain
        for gone in sorted(first):
            second = [axis + (axis >= gone) for axis in second]
        node.become("Squeeze", data, axes=first + second)


@rewrite("Unsqueeze", op("Unsqueeze", op("Unsqueeze", fed_ramp(2, 3), [1]), [0, 2]))
def unsqueeze_pair_shifts_earlier_axes_in_one_step(graph: Graph, node: Node) -> None:
    """Two Unsqueezes merge, missing that one insertion can push an axis past the next one."""
    chain, between = _chained_axes(graph, node), graph.shapes.get(node.inputs[0])
    if chain and between is not None:
        data, first, second = chain
        first = wrap_axes(first, len(between))
        second = wrap_axes(second, len(between) + len(second))
        moved = [axis + sum(added <= axis for added in second) for axis in first]
        node.become("Unsqueeze", data, axes=moved + second)
