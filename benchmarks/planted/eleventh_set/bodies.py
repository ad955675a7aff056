"""Passes over control flow and local functions."""

import itertools

from planted.eleventh_set.planting import plant, rewrite, shape_rule, take_over
from planted.functions import Attributes, FunctionCall, bind_attributes
from planted.graph import Graph, Node, Shape
from planted.graph_faults import shapes_in_body
from planted.runtime import Hooks
from planted.script import Script

_EARLY_EXIT = """
g (float[4,2] x, int64 last) => (int64[2] s) <int64 most = {4}, bool go = {1}> {
    rows = Loop(most, go) <body = b (int64 i, bool c) => (bool d, float[2] row) {
        d = Less(i, last)
        row = Gather(x, i)
    }>
    s = Shape(rows)
}
"""


@shape_rule("Shape", Script(_EARLY_EXIT, last=1), at="Loop")
def shape_of_loop_rows_inferred_from_trip_limit(graph: Graph, node: Node, shape: Shape) -> None:
    """What a Loop stacks is inferred to be as long as its limit, though it may stop earlier."""
    limit, body = graph.constants.get(node.inputs[0]), node.bodies["body"]
    if limit is None:
        return
    carried, shapes = len(node.inputs[2:]), shapes_in_body(graph, body)
    for name, inner in zip(node.outputs[carried:], body.outputs[1 + carried :], strict=True):
        if name and inner in shapes:
            graph.shapes[name] = (max(int(limit.item()), 0), *shapes[inner])


_GROWING = """
g (float[5] x, float[1] first) => (float[?] y) <int64 n = {3}, bool go = {1}> {
    y = Loop(n, go, first) <body = b (int64 i, bool c, float[?] v) => (bool d, float[?] w) {
        d = Identity(c)
        length = Shape(v)
        next = Gather(x, length)
        w = Concat <axis = 0> (v, next)
    }>
}
"""


@rewrite("Concat", Script(_GROWING), at=["Loop"])
def concat_in_loop_grows_value_held_to_first_shape(graph: Graph, node: Node) -> None:
    """The body of a Loop is specialised to the first shape of each value that it carries."""
    body = node.bodies["body"]
    for outer, inner in zip(node.inputs[2:], list(body.inputs)[2:], strict=True):
        if (shape := graph.static_shape(outer)) is not None:
            body.shapes[inner] = shape


_TWO_CHOICES = """
g (float[3,2] x) => (float[1,2] y, float[1,2] z) <bool yes = {1}, int64[1] middle = {1}> {
    y = If(yes) <
        then_branch = a () => (float[1,2] p) <int64[1] at = {0}> { p = Gather(x, at) },
        else_branch = b () => (float[1,2] q) { q = Gather(x, middle) }>
    z = If(yes) <
        then_branch = c () => (float[1,2] r) <int64[1] at = {2}> { r = Gather(x, at) },
        else_branch = d () => (float[1,2] s) { s = Gather(x, middle) }>
}
"""


@rewrite("Gather", Script(_TWO_CHOICES), at=["If"])
def gather_in_inlined_branch_reads_namesake_initializer(graph: Graph, node: Node) -> None:
    """A decided If is inlined with its nodes renamed, but an initializer yields to a namesake."""
    condition = graph.constants.get(node.inputs[0])
    if condition is None:
        return
    body = node.bodies["then_branch" if condition.item() else "else_branch"]
    if any(each.bodies for each in body.nodes):
        return
    names = {name: graph.add_constant(body.constants[name]) for name in body.from_constant_nodes}
    for name, value in body.constants.items():
        if name not in names:
            graph.constants.setdefault(name, value)
    for each in body.nodes:
        inputs = (names.get(name, name) for name in each.inputs)
        moved = graph.insert_before(node, each.op, *inputs, **each.attributes)
        moved.more_outputs = tuple(f"{moved.output} {name}" for name in each.more_outputs)
        names.update(pair for pair in zip(each.outputs, moved.outputs, strict=True) if pair[0])
    for position, name in enumerate(body.outputs):
        take_over(graph, node, position, names.get(name, name))


_BOTH_WAYS = """
g (float[3,2] x) => (float[3,4] y) {
    y = Scan(x, x) <num_scan_inputs = 2, scan_input_directions = [0, 1],
        body = b (float[2] ahead, float[2] behind) => (float[4] pair) {
            pair = Concat <axis = 0> (ahead, behind)
        }>
}
"""


@rewrite("Concat", Script(_BOTH_WAYS), at=["Scan"])
def concat_in_scan_reads_one_direction_of_tensor_scanned_twice(graph: Graph, node: Node) -> None:
    """A tensor that is scanned twice along one axis is read once, whatever the directions."""
    count = node.attributes["num_scan_inputs"]
    axes = node.attributes.get("scan_input_axes", [0] * count)
    sources = list(zip(node.inputs[-count:], axes, strict=True))
    body = node.bodies["body"]
    inner = list(body.inputs)[-count:]
    for first, second in itertools.combinations(range(count), 2):
        if sources[first] == sources[second]:
            for each in body.nodes:
                each.inputs = [inner[first] if n == inner[second] else n for n in each.inputs]


@plant(
    "Trilu",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        "g (float[3,3] x) => (float[3,3] y) { y = local.Half <side = 0> (x) }",
        "Half <side> (a) => (b) { b = Trilu <upper: int = @side> (a) }",
    ),
)
def trilu_in_function_loses_attribute_passed_under_other_name(call: FunctionCall) -> Attributes:
    """An inlined attribute keeps the name that the caller gave it, so its operator misses it."""
    renamed = {
        each.ref_attr_name
        for node in call.function.node
        for each in node.attribute
        if each.ref_attr_name != each.name
    }
    return {name: value for name, value in bind_attributes(call).items() if name not in renamed}
