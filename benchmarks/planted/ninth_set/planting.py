"""The decorators of this set, and the queries that several of its modules make."""

from planted.graph import Array, Graph, Node
from planted.graph_faults import GraphPlanter
from planted.kernels.arguments import axis_of
from planted.kernels.slice import positions
from planted.shapes import constant_cuts

_PLANTER = GraphPlanter("ninth_set")
plant, rewrite, shape_rule = _PLANTER.plant, _PLANTER.rewrite, _PLANTER.shape_rule


def known_axis(graph: Graph, node: Node) -> int | None:
    """Return the attribute `axis`, made non-negative, if the rank of the data is known."""
    shape = graph.shapes.get(node.inputs[0])
    if shape is None or (node.op == "Concat" and "axis" not in node.attributes):
        return None
    return axis_of(node, len(shape))


def window_of(graph: Graph, node: Node) -> tuple[int, range] | None:
    """Return the axis and the positions of a Slice that cuts one axis of known length."""
    cuts = constant_cuts(graph, node) if node.op == "Slice" else None
    if cuts is None or len(cuts) != 1:
        return None
    size = graph.shapes[node.inputs[0]][cuts[0].axis]
    return None if size is None else (cuts[0].axis, positions(size, cuts[0]))


def producers_of(graph: Graph, node: Node, op: str) -> list[Node]:
    """Return the producers of all inputs of a node, or nothing unless all are of one operator."""
    found = [each for name in node.inputs if (each := graph.producer(name, op))]
    return found if len(found) == len(node.inputs) else []


def measured_axis(graph: Graph, name: str, tensor: str) -> Array | None:
    """Return the index with which a value picks one dimension from the shape of a tensor."""
    gather = graph.producer(name, "Gather")
    shape = gather and graph.producer(gather.inputs[0], "Shape")
    if not gather or not shape or shape.attributes or shape.inputs != [tensor]:
        return None
    index = graph.constants.get(gather.inputs[1])
    return index if index is not None and index.size == 1 else None


def insert_split(graph: Graph, before: Node, data: str, axis: int, count: int) -> tuple[str, ...]:
    """Insert a Split into parts that are as equal as can be, and return its outputs."""
    added = graph.insert_before(before, "Split", data, axis=axis, num_outputs=count)
    added.more_outputs = tuple(f"{added.output} part {part}" for part in range(1, count))
    added.opset = max(added.opset, 18)
    return added.outputs
