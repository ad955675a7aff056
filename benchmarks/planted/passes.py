"""Rewrite passes: how they are applied, the sound ones, and the pieces that others share."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from planted.graph import Graph, Node
from planted.kernels.layout import shape_window
from planted.kernels.slice import Cut

# A rewrite looks at one node and edits the graph in place, or leaves it alone.
Rewrite: TypeAlias = Callable[[Graph, Node], None]


def apply_rewrites(graph: Graph, rewrites: Mapping[str, Rewrite]) -> None:
    """Offer each node once, in order, so that no rule can loop."""
    for node in list(graph.nodes):
        if node.op in rewrites:
            rewrites[node.op](graph, node)


def fold_shape(graph: Graph, node: Node) -> None:
    shape = graph.static_shape(node.inputs[0])
    if shape is not None:
        node.become("Identity", graph.add_constant(shape_window(node, shape)))


SOUND_REWRITES: dict[str, Rewrite] = {"Shape": fold_shape}


def become_slice(graph: Graph, node: Node, data: str, cuts: Sequence[Cut]) -> None:
    columns = np.array(cuts, np.int64).reshape(-1, 4).T
    node.become("Slice", data, *map(graph.add_constant, columns))
    # The attribute form of older opsets cannot hold steps.
    node.opset = max(node.opset, 13)


def insert_slice(graph: Graph, before: Node, data: str, cuts: Sequence[Cut]) -> str:
    added = graph.insert_before(before, "Slice")
    become_slice(graph, added, data, cuts)
    return added.output


def constant_k(graph: Graph, node: Node) -> int | None:
    """Return the offset of a Trilu node, if it is known."""
    if not node.input(1):
        return 0
    k = graph.constants.get(node.inputs[1])
    return None if k is None or k.ndim else int(k)


def earlier_twin(graph: Graph, node: Node) -> Node | None:
    """Return an earlier node with the same operator and inputs, whatever its attributes."""

    def same_value(left: str, right: str) -> bool:
        if left in graph.constants and right in graph.constants:
            a, b = graph.constants[left], graph.constants[right]
            return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
        return left == right

    for other in graph.nodes[: graph.nodes.index(node)]:
        alike = other.op == node.op and len(other.inputs) == len(node.inputs)
        if alike and all(map(same_value, other.inputs, node.inputs)):
            return other
    return None
