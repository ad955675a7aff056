"""The decorators of this set, and the queries and edits that several of its modules use."""

from collections.abc import Sequence

from planted.graph import Graph, Node
from planted.graph_faults import GraphPlanter
from planted.kernels.arguments import wrap_axes

_PLANTER = GraphPlanter("eighth_set")
plant, rewrite, shape_rule = _PLANTER.plant, _PLANTER.rewrite, _PLANTER.shape_rule

ARITHMETIC = ("Add", "Sub", "Mul", "Max", "Min")


def known_axis(graph: Graph, node: Node) -> int | None:
    """Return the attribute `axis`, made non-negative, if the rank of the data is known."""
    shape = graph.shapes.get(node.inputs[0])
    default = 1 if node.op in ("Concat", "DequantizeLinear") else 0
    return wrap_axes([node.attributes.get("axis", default)], len(shape))[0] if shape else None


def known_size(graph: Graph, name: str, axis: int) -> int | None:
    shape = graph.shapes.get(name)
    return shape[axis] if shape else None


def data_readers(graph: Graph, name: str, op: str) -> list[Node]:
    """Return the nodes of an operator whose first input is the value."""
    return [node for node in graph.nodes if node.op == op and node.inputs[0] == name]


def insert_even_split(graph: Graph, before: Node, axis: int, count: int) -> Sequence[str]:
    """Insert a Split of a node's data, and return its outputs."""
    added = graph.insert_before(before, "Split", before.inputs[0], axis=axis, num_outputs=count)
    added.more_outputs = tuple(f"{added.output}.{position}" for position in range(1, count))
    added.opset = max(added.opset, 18)
    return added.outputs
