"""Rules that remove a node because another does its work."""

from planted.graph import Graph, Node
from planted.passes import earlier_twin
from planted.shapes import constant_list
from planted.tenth_set.planting import ARITHMETIC, rewrite
from planted.witness import fed_ramp, feed, op

_MATRIX = fed_ramp(3, 3)
_NEGATED = op("Not", feed([True, False, False]))


@rewrite(
    "Trilu",
    op("Trilu", _MATRIX),
    op("Trilu", _MATRIX, upper=0),
    at=["Trilu", "Flatten", "Shape"],
)
def trilu_twin_reads_absent_attribute_as_zero(graph: Graph, node: Node) -> None:
    """Nodes on the same inputs are merged with 0 for an absent attribute, not its default."""
    if twin := earlier_twin(graph, node):
        names = {*node.attributes, *twin.attributes}
        if all(node.attributes.get(name, 0) == twin.attributes.get(name, 0) for name in names):
            node.become("Identity", twin.output)


@rewrite(
    "Expand",
    op("Mul", op("Expand", fed_ramp(3), [1, 2, 3]), fed_ramp(2, 1)),
    at=ARITHMETIC,
)
def expand_before_arithmetic_dropped_with_its_rank(graph: Graph, node: Node) -> None:
    """An Expand is dropped if the operands supply each size above 1, though it adds rank."""
    if len(node.inputs) != 2 or node.attributes:
        return
    for position, other in enumerate(reversed(node.inputs)):
        inner = graph.producer(node.inputs[position], "Expand")
        if not inner or (target := constant_list(graph, inner, "shape")) is None:
            continue
        shapes = [graph.shapes.get(name, ()) for name in (inner.inputs[0], other)]
        if all(
            size == 1 or any(len(shape) >= back and shape[-back] == size for shape in shapes)
            for back, size in enumerate(reversed(target), 1)
        ):
            node.inputs[position] = inner.inputs[0]
            return


@rewrite("Where", op("Where", _NEGATED, fed_ramp(3), fed_ramp(3, first=10)), _NEGATED, at=["Not"])
def where_swap_removes_not_that_is_an_output(graph: Graph, node: Node) -> None:
    """A Not that only Wheres read goes and their branches swap, though the graph may return it."""
    readers = graph.consumers(node.output)
    if readers and all(r.op == "Where" and node.output not in r.inputs[1:] for r in readers):
        node.become("Identity", node.inputs[0])
        for reader in readers:
            reader.inputs[1:] = reader.inputs[:0:-1]
