"""Rules that merge nodes which only look alike, or change a value that others still read."""

import numpy as np

from planted.graph import Graph, Node
from planted.passes import earlier_twin
from planted.seventh_set.planting import rewrite
from planted.witness import fed_ramp, feed, op, split

_VECTOR, _INVERTED = fed_ramp(6), op("Not", feed([True, False, False]))


@rewrite("Split", split(3, _VECTOR)[0], split(2, _VECTOR)[1], opset=13)
def split_twins_merged_across_output_counts(graph: Graph, node: Node) -> None:
    """A Split reuses a twin with enough outputs, though before opset 18 their count sets sizes."""
    twin = earlier_twin(graph, node)
    if not twin or twin.attributes != node.attributes or len(twin.outputs) < len(node.outputs):
        return
    if all(twin.outputs) and all(node.outputs):
        position = graph.nodes.index(node)
        graph.nodes[position : position + 1] = [
            Node("Identity", [source], part, {}, node.opset)
            for source, part in zip(twin.outputs, node.outputs, strict=False)
        ]


@rewrite(
    "Pad", op("Pad", _VECTOR, [1, 0], np.float32(0.0)), op("Pad", _VECTOR, [1, 0], np.float32(-0.0))
)
def pad_twins_merged_across_signs_of_zero(graph: Graph, node: Node) -> None:
    """Merging equal nodes compares constants as numbers, so that a fill of -0 passes for 0."""

    def operands(each: Node) -> list[object]:
        stored = [(name, graph.constants.get(name)) for name in each.inputs]
        return [name if a is None else (a.dtype, a.shape, a.tolist()) for name, a in stored]

    for other in graph.nodes[: graph.nodes.index(node)]:
        alike = other.op == node.op and other.attributes == node.attributes
        if alike and operands(other) == operands(node):
            node.become("Identity", other.output)
            return


@rewrite(
    "Where",
    op("Where", _INVERTED, fed_ramp(3), fed_ramp(3, first=10)),
    op("Gather", _INVERTED, [2, 0]),
    at=["Not"],
)
def where_absorbs_not_that_others_read(graph: Graph, node: Node) -> None:
    """A Not is removed once each Where on it has swapped arms, though other nodes may read it."""
    choices = [n for n in graph.nodes if n.op == "Where" and n.inputs[0] == node.output]
    if choices and node.output not in graph.outputs:
        for where in choices:
            where.inputs[1:] = where.inputs[2], where.inputs[1]
        node.become("Identity", node.inputs[0])
