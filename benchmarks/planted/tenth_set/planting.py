"""The decorators of this set, and the queries that several of its modules make."""

from planted.graph import Graph, Node
from planted.graph_faults import GraphPlanter
from planted.kernels.arguments import wrap_axes
from planted.kernels.slice import Cut, positions
from planted.shapes import constant_cuts, constant_list

_PLANTER = GraphPlanter("tenth_set")
plant, rewrite, shape_rule = _PLANTER.plant, _PLANTER.rewrite, _PLANTER.shape_rule

ARITHMETIC = ("Add", "Sub", "Mul", "Max", "Min")


def producers(graph: Graph, names: list[str], op: str) -> list[Node]:
    """Return the nodes that compute some values, or none unless all are of one operator."""
    found = [node for name in names if (node := graph.producer(name, op))]
    return found if len(found) == len(names) else []


def known_axis(graph: Graph, node: Node) -> int | None:
    """Return the non-negative axis of a node, if the rank of its first input is known."""
    shape = graph.shapes.get(node.inputs[0])
    default = 1 if node.op == "Concat" else 0
    return wrap_axes([node.attributes.get("axis", default)], len(shape))[0] if shape else None


def only_cut(graph: Graph, node: Node) -> Cut | None:
    cuts = constant_cuts(graph, node) if node.op == "Slice" else None
    return cuts[0] if cuts and len(cuts) == 1 else None


def kept_by(graph: Graph, node: Node, cut: Cut) -> range | None:
    """Return the positions that one cut of a Slice keeps, if its axis has a known size."""
    size = graph.shapes[node.inputs[0]][cut.axis]
    return None if size is None else positions(size, cut)


def new_axes(graph: Graph, node: Node) -> list[int]:
    """Return the non-negative axes of an Unsqueeze, or none if they are not known."""
    shape, axes = graph.shapes.get(node.inputs[0]), constant_list(graph, node, "axes")
    return wrap_axes(axes, len(shape) + len(axes)) if axes and shape is not None else []


def holds(graph: Graph, name: str, value: object) -> bool:
    return name in graph.constants and graph.constants[name].tolist() == value


def same_value(graph: Graph, left: str, right: str) -> bool:
    a, b = graph.constants.get(left), graph.constants.get(right)
    if a is None or b is None:
        return left == right
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
