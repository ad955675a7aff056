"""Faults in the rules that find a node redundant and remove it or merge it with another."""

import itertools

import numpy as np

from planted.graph import Graph, Node
from planted.ninth_set.planting import rewrite
from planted.passes import earlier_twin
from planted.shapes import constant_list
from planted.witness import fed_ramp, op

_SQUARE = fed_ramp(3, 3)


@rewrite(
    "Expand",
    op("Add", op("Expand", fed_ramp(3), [1, 2, 3]), fed_ramp(2, 3)),
    at=["Add", "Sub", "Mul", "Div"],
)
def expand_before_arithmetic_dropped_with_its_extra_rank(graph: Graph, node: Node) -> None:
    """An Expand is dropped if broadcasting gives each of its sizes, but ranks are not compared."""
    for side in (0, 1):
        expand = graph.producer(node.inputs[side], "Expand")
        if not expand or node.opset < 7:
            continue
        names = expand.output, expand.inputs[0], node.inputs[1 - side]
        shapes = [shape[::-1] for shape in map(graph.static_shape, names) if shape is not None]
        columns = itertools.zip_longest(*shapes, fillvalue=1)
        if len(shapes) == len(names) and all(wanted in given for wanted, *given in columns):
            node.inputs[side] = expand.inputs[0]


def _fill_of(graph: Graph, node: Node) -> bytes | None:
    """Return the bytes of the constant with which a Pad of all axes fills, if they are known."""
    if node.opset < 11 or node.input(3) or node.attributes.get("mode", "constant") != "constant":
        return None
    if not node.input(2):
        return b""
    value = graph.constants.get(node.inputs[2])
    return None if value is None else value.tobytes()


@rewrite("Pad", op("Pad", op("Pad", fed_ramp(4), [-1, 0]), [2, 1]))
def pad_after_crop_summed_brings_cropped_elements_back(graph: Graph, node: Node) -> None:
    """Two Pads with one fill merge by adding their amounts, even where the first one crops."""
    inner, fill = graph.producer(node.inputs[0], "Pad"), _fill_of(graph, node)
    if not inner or fill is None or fill != _fill_of(graph, inner):
        return
    first, second = constant_list(graph, inner, "pads"), constant_list(graph, node, "pads")
    if first and second:
        node.inputs[:2] = inner.inputs[0], graph.add_constant(np.add(first, second))


@rewrite("Trilu", op("Sub", op("Trilu", _SQUARE, upper=0), op("Trilu", _SQUARE)))
def trilu_twin_matched_on_the_later_nodes_attributes_only(graph: Graph, node: Node) -> None:
    """A Trilu reuses an earlier one that has all of its attributes, and may have more."""
    twin = earlier_twin(graph, node)
    if twin and node.attributes.items() <= twin.attributes.items():
        node.become("Identity", twin.output)
