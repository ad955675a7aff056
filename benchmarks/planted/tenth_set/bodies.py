"""Rules over the bodies of If, Loop and Scan, and the inlining of functions."""

from dataclasses import replace

import numpy as np
from onnx import AttributeProto

from planted.functions import Attributes, FunctionCall
from planted.graph import Graph, Node
from planted.graph_faults import before_copies
from planted.runtime import Hooks
from planted.script import Script
from planted.tenth_set.planting import plant, rewrite


def _carried(node: Node) -> list[tuple[str, str, str]]:
    """Return the first value of each state of a Loop or a Scan, and its names in the body."""
    body: Graph = node.attributes["body"]
    if node.op == "Loop":
        return list(zip(node.inputs[2:], list(body.inputs)[2:], body.outputs[1:], strict=False))
    count = len(node.inputs) - node.attributes["num_scan_inputs"]
    return list(zip(node.inputs[:count], body.inputs, body.outputs, strict=False))


def _scanned(node: Node) -> range:
    """Return the positions of the scan outputs among the outputs of the body."""
    return range(len(_carried(node)) + (node.op == "Loop"), len(node.attributes["body"].outputs))


@rewrite(
    "Squeeze",
    Script("""
        witness (float[1, 3, 1] x) => (float[?, ?] y) <bool yes = {1}> {
            y = If (yes) <
                then_branch = front () => (float[?, ?] a) <int64[1] first = {0}> {
                    a = Squeeze (x, first)
                },
                else_branch = back () => (float[?, ?] b) <int64[1] last = {2}> {
                    b = Squeeze (x, last)
                }
            >
        }
    """),
    at=["If"],
)
def squeeze_in_inlined_branch_loses_initializer(graph: Graph, node: Node) -> None:
    """The branch that a constant picks is inlined with its Constants but not its initializers."""
    condition = graph.constants.get(node.inputs[0])
    if condition is None:
        return
    body = node.bodies["then_branch" if condition.item() else "else_branch"]
    if any(inner.bodies for inner in body.nodes):
        return
    prefix = f"<branch {max(node.outputs)}>"

    def rename(name: str) -> str:
        return prefix + name if name and name not in body.captures else name

    graph.constants.update((rename(n), body.constants[n]) for n in body.from_constant_nodes)
    inlined = [
        replace(
            inner,
            inputs=list(map(rename, inner.inputs)),
            output=rename(inner.output),
            more_outputs=tuple(map(rename, inner.more_outputs)),
        )
        for inner in body.nodes
    ]
    copies = [
        Node("Identity", [rename(inner)], outer, {}, node.opset)
        for inner, outer in zip(body.outputs, node.outputs, strict=True)
        if outer
    ]
    position = graph.nodes.index(node)
    graph.nodes[position : position + 1] = inlined + copies


@rewrite(
    "Gather",
    Script("""
        witness (float[3] x) => (float[3] last, float[?, 3] seen)
        <int64 count = {2}, bool yes = {1}, int64[3] turn = {1, 2, 0}> {
            last, seen = Loop (count, yes, x) <
                body = step (int64 i, bool go, float[3] old)
                    => (bool again, float[3] new, float[3] row) {
                    again = Identity (go)
                    new = Gather (old, turn)
                    row = Identity (old)
                }
            >
        }
    """),
    at=["Loop", "Scan"],
)
def gather_state_stored_before_scan_output_is_read(graph: Graph, node: Node) -> None:
    """A scan output that copies a state shares its buffer, and is read after the update."""
    body: Graph = node.attributes["body"]
    updated = {old: new for _, old, new in _carried(node)}
    for position in _scanned(node):
        name = body.outputs[position]
        body.outputs[position] = updated.get(before_copies(body, name), name)


@rewrite(
    "Concat",
    Script("""
        witness (float[2] x) => (float[?] all, int64[?, 1] sizes)
        <int64 count = {2}, bool yes = {1}> {
            all, sizes = Loop (count, yes, x) <
                body = step (int64 i, bool go, float[?] old)
                    => (bool again, float[?] new, int64[1] size) {
                    again = Identity (go)
                    new = Concat <axis = 0> (old, x)
                    size = Shape (new)
                }
            >
        }
    """),
    at=["Loop"],
)
def concat_growing_state_inferred_from_first_value(graph: Graph, node: Node) -> None:
    """The body of a Loop is specialised to the shapes that its states have on entry."""
    body: Graph = node.attributes["body"]
    for first, old, _ in _carried(node):
        if (shape := graph.static_shape(first)) is not None:
            body.shapes[old] = shape


def _transpose_afterwards(graph: Graph, node: Node, position: int, perm: list[int]) -> None:
    """Let a Loop stack one output of its body untransposed, and transpose the stack."""
    body: Graph = node.attributes["body"]
    dtype, shape = body.output_types[body.outputs[position]]
    if shape:
        body.output_types[body.outputs[position]] = dtype, tuple(shape[a] for a in np.argsort(perm))
    outputs = list(node.outputs)
    if name := outputs[position - 1]:
        outputs[position - 1] = stack = f"<stack {name}>"
        node.output, node.more_outputs = outputs[0], tuple(outputs[1:])
        attributes = {"perm": [0, *(axis + 1 for axis in perm)]}
        added = Node("Transpose", [stack], name, attributes, node.opset)
        graph.nodes.insert(graph.nodes.index(node) + 1, added)


@rewrite(
    "Transpose",
    Script("""
        witness (float[2, 2] x) => (float[2, 2] last, float[?, 2, 2] seen)
        <int64 count = {3}, bool yes = {1}> {
            last, seen = Loop (count, yes, x) <
                body = step (int64 i, bool go, float[2, 2] old)
                    => (bool again, float[2, 2] new, float[2, 2] row) {
                    again = Identity (go)
                    new = Transpose <perm = [1, 0]> (old)
                    row = Identity (new)
                }
            >
        }
    """),
    at=["Loop"],
)
def transpose_moved_out_of_loop_though_also_carried(graph: Graph, node: Node) -> None:
    """The Transpose of a scan output moves after the Loop, though it may be a state as well."""
    body: Graph = node.attributes["body"]
    read = {
        before_copies(body, n) for each in body.nodes if each.op != "Identity" for n in each.reads
    }
    for inner in body.nodes:
        if inner.op != "Transpose" or "perm" not in inner.attributes or inner.output in read:
            continue
        places = [p for p in _scanned(node) if before_copies(body, body.outputs[p]) == inner.output]
        for position in places:
            _transpose_afterwards(graph, node, position, inner.attributes["perm"])
        if places:
            inner.become("Identity", inner.inputs[0])


@plant(
    "Trilu",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        "witness (float[3, 3] x) => (float[3, 3] y) { y = local.Triangle <side = 0> (x) }",
        "Triangle <side> (a) => (b) { b = Trilu <upper: int = @side> (a) }",
    ),
)
def trilu_in_function_takes_zero_attribute_for_unset(call: FunctionCall) -> Attributes:
    """An integer attribute of a call counts as given only if it is not 0."""
    given = [each for each in call.node.attribute if each.type != AttributeProto.INT or each.i]
    return {each.name: each for each in (*call.function.attribute_proto, *given)}
