"""The decorators of this set, and the queries and edits that its modules share."""

from planted.graph import Graph, Node
from planted.graph_faults import GraphPlanter
from planted.kernels.layout import permutation

_PLANTER = GraphPlanter("eleventh_set")
plant, rewrite, shape_rule = _PLANTER.plant, _PLANTER.rewrite, _PLANTER.shape_rule


def axis_in(graph: Graph, node: Node) -> int | None:
    """Return the axis of a node, made non-negative, if the rank of its first input is known."""
    shape = graph.shapes.get(node.inputs[0])
    default = 1 if node.op == "Concat" else 0
    return int(node.attributes.get("axis", default) % len(shape)) if shape else None


def producers(graph: Graph, names: list[str], op: str) -> list[Node]:
    """Return the node behind each value, or nothing unless all are of the given operator."""
    found = [node for name in names if (node := graph.producer(name, op))]
    return found if len(found) == len(names) else []


def transposed(graph: Graph, name: str) -> tuple[str, list[int]] | None:
    """Return the data and the permutation of the Transpose that computes a value."""
    node = graph.producer(name, "Transpose")
    if node is None or node.inputs[0] not in graph.shapes:
        return None
    return node.inputs[0], permutation(node, len(graph.shapes[node.inputs[0]]))


def take_over(graph: Graph, node: Node, position: int, source: str) -> None:
    """Have one of the outputs of a node copied from a value that exists before the node."""
    names = list(node.outputs)
    if names[position]:
        graph.insert_before(node, "Identity", source).output = names[position]
        names[position] = ""
        node.output, node.more_outputs = names[0], tuple(names[1:])
