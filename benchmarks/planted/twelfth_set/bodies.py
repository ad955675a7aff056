"""Passes over control flow and local functions."""

from onnx import helper

from planted.eleventh_set.planting import take_over
from planted.functions import Attributes, FunctionCall, bind_attributes
from planted.graph import Graph, Node, Shape
from planted.graph_faults import before_copies, shapes_in_body
from planted.runtime import Hooks
from planted.script import Script
from planted.twelfth_set.planting import plant, rewrite, shape_rule

_UNEQUAL_BRANCHES = """
g (float[4,2] x, bool c) => (int64[2] s) <int64[1] one = {2}, int64[3] three = {0, 1, 3}> {
    rows = If(c) <
        then_branch = a () => (float[1,2] p) { p = Gather(x, one) },
        else_branch = b () => (float[3,2] q) { q = Gather(x, three) }>
    s = Shape(rows)
}
"""


@shape_rule("Shape", Script(_UNEQUAL_BRANCHES, c=True), at="If")
def shape_of_if_merged_from_branches_as_if_broadcast(
    graph: Graph, node: Node, shape: Shape
) -> None:
    """The shapes of two branches are merged as operands are, so a 1 yields to the other size."""
    branches = [
        [shapes_in_body(graph, body).get(name) for name in body.outputs]
        for body in node.bodies.values()
    ]
    for name, left, right in zip(node.outputs, *branches, strict=True):
        if name and left is not None and right is not None and len(left) == len(right):
            graph.shapes[name] = tuple(
                a if b in (1, a) else b if a == 1 else None
                for a, b in zip(left, right, strict=True)
            )


_DELAY_LINE = """
g (float[4,2] x, float[2] a, float[2] b) => (float[2] older, float[2] newer)
    <int64 n = {3}, bool go = {1}> {
    older, newer = Loop(n, go, a, b) <body = step (int64 i, bool c, float[2] u, float[2] v)
        => (bool d, float[2] p, float[2] q) {
        d = Identity(c)
        p = Identity(v)
        q = Gather(x, i)
    }>
}
"""


@rewrite("Gather", Script(_DELAY_LINE), at=["Loop"])
def gather_in_loop_lost_as_shifted_state_looks_invariant(graph: Graph, node: Node) -> None:
    """A carried value is taken as unchanged if the body copies it from any carried input."""
    body = node.bodies["body"]
    carried = list(body.inputs)[2:]
    for position, first in enumerate(node.inputs[2:]):
        if before_copies(body, body.outputs[1 + position]) in carried:
            take_over(graph, node, position, first)


_WITH_STATE = """
g (float[2] first, float[3,2] x) => (int64[2] s) {
    last, y = Scan(first, x) <num_scan_inputs = 1,
        body = b (float[2] previous, float[2] row) => (float[2] kept, float[4] pair) {
            kept = Identity(row)
            pair = Concat <axis = 0> (previous, row)
        }>
    s = Shape(y)
}
"""


@shape_rule("Shape", Script(_WITH_STATE), at="Scan")
def shape_of_scan_rows_takes_length_from_first_state(
    graph: Graph, node: Node, shape: Shape
) -> None:
    """The length of a Scan is inferred from its first input, though that may be a state."""
    body, carried = node.bodies["body"], len(node.inputs) - node.attributes["num_scan_inputs"]
    axis = node.attributes.get("scan_input_axes", [0])[0]
    if not -len(shape) <= axis < len(shape) or any(node.attributes.get("scan_output_axes", ())):
        return
    shapes = shapes_in_body(graph, body)
    for name, inner in zip(node.outputs[carried:], body.outputs[carried:], strict=True):
        if name and inner in shapes:
            graph.shapes[name] = (shape[axis], *shapes[inner])


@plant(
    "Concat",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        "g (float[2,3] x) => (float[4,3] y) { n = Neg(x) y = local.Join <along = 0> (x, n) }",
        "Join <along: int = 1> (a, b) => (c) { c = Concat <axis: int = @along> (a, b) }",
    ),
)
def concat_in_function_gets_default_for_an_axis_of_zero(call: FunctionCall) -> Attributes:
    """A function's default is used unless the caller's value is truthy, so it replaces a 0."""
    bound = bind_attributes(call)
    for default in call.function.attribute_proto:
        if not helper.get_attribute_value(bound[default.name]):
            bound[default.name] = default
    return bound
