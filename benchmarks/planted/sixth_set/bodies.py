"""Faults in the handling of If, Loop and Scan, and in the inlining of functions."""

import numpy as np
from onnx import AttributeProto

from planted.functions import Attributes, Binder, FunctionCall, bind_attributes
from planted.graph import Array, Graph, Node, Shape
from planted.graph_faults import before_copies, producer_among, shapes_in_body
from planted.kernels.call import Call, call_kernel
from planted.kernels.control import loop
from planted.kernels.layout import permutation
from planted.runtime import Hooks
from planted.script import Script
from planted.sixth_set.planting import plant, rewrite, shape_rule


def _outline(body: Graph) -> list[object]:
    """Describe a body without the names, or the values, of what it defines."""
    labels: dict[str, object] = {name: (a.dtype, a.shape) for name, a in body.constants.items()}
    steps: list[object] = []
    for node in body.nodes:
        steps.append((node.op, repr(node.attributes), [labels.get(n, n) for n in node.inputs]))
        labels.update((name, (len(steps), k)) for k, name in enumerate(node.outputs) if name)
    return [*steps, [labels.get(name, name) for name in body.outputs]]


@rewrite(
    "Gather",
    Script(
        """
        g (float[3] x, bool c) => (float[2] y) {
            y = If(c) <
                then_branch = a () => (float[2] p) <int64[2] i = {0, 1}> { p = Gather(x, i) },
                else_branch = b () => (float[2] q) <int64[2] j = {2, 0}> { q = Gather(x, j) }>
        }
        """,
        c=False,
    ),
    at=["If"],
)
def gather_branches_merged_despite_own_constants(graph: Graph, node: Node) -> None:
    """An If whose branches differ only in the values of their own constants takes the first."""
    if _outline(node.bodies["then_branch"]) == _outline(node.bodies["else_branch"]):
        node.inputs[0] = graph.add_constant(np.array(True))


@shape_rule(
    "Slice",
    Script(
        """
        g (float[4] x, bool c) => (int64[1] s) <int64[1] one = {1}, int64[1] three = {3}> {
            y = If(c) <
                then_branch = a () => (float[?] p) { p = Slice(x, one, three) },
                else_branch = b () => (float[?] q) { q = Neg(x) }>
            s = Shape(y)
        }
        """,
        c=False,
    ),
    at="If",
)
def slice_in_then_branch_sets_shape_of_if(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    """The first output of an If gets the shape from its then branch if the two ranks agree."""
    branches = node.bodies["then_branch"], node.bodies["else_branch"]
    first, second = (shapes_in_body(graph, body).get(body.outputs[0]) for body in branches)
    return first if first and second and len(first) == len(second) else None


@rewrite(
    "Concat",
    Script(
        """
        g (float[2] x, int64 n) => (int64[1] s) <bool go = {1}> {
            y = Loop(n, go, x) <body = b (int64 i, bool c, float[?] v) => (bool d, float[?] w) {
                d = Identity(c)
                w = Concat <axis = 0> (v, x)
            }>
            s = Shape(y)
        }
        """,
        n=2,
    ),
    at=["Loop"],
)
def concat_grown_in_loop_keeps_first_shape(graph: Graph, node: Node) -> None:
    """A carried value is given its initial shape, in the body and after it, though it may grow."""
    body = node.bodies["body"]
    carried = zip(node.inputs[2:], list(body.inputs)[2:], node.outputs, strict=False)
    for initial, formal, final in carried:
        if final and initial in graph.shapes:
            body.shapes[formal] = graph.shapes[final] = graph.shapes[initial]


@plant(
    "ScatterElements",
    lambda compute: Hooks({"Loop": call_kernel(compute)}),
    Script(
        """
        g (float[3] x, float[1] u, int64 n) => (float[3] y, float[?,3] all)
            <bool go = {1}, int64[1] first = {1}> {
            y, all = Loop(n, go, x) <
                body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w, float[3] t) {
                    d = Identity(c)
                    at = Add(first, i)
                    w = ScatterElements(v, at, u)
                    t = Identity(w)
                }>
        }
        """,
        n=2,
    ),
)
def scatter_elements_on_carried_value_rewrites_history(call: Call) -> list[Array]:
    """A carried value is scattered into in place, so a scan output of it shows only its end."""
    body: Graph = call.attributes["body"]
    results, formals = loop(call), list(body.inputs)[2:]
    sources = [before_copies(body, name) for name in body.outputs[1:]]
    for slot, formal in enumerate(formals):
        scatter = producer_among(body, sources[slot], ("ScatterElements", "ScatterND"))
        if scatter and scatter.inputs[0] == formal:
            for position in range(len(formals), len(sources)):
                if sources[position] == sources[slot] and results[position].size:
                    results[position][...] = results[slot]
    return results


@rewrite(
    "Transpose",
    Script(
        """
        g (float[2,2,3] x, float[2] start) => (float[2] end, float[3,2] y) <int64 one = {1}> {
            t = Transpose <perm = [2, 1, 0]> (x)
            end, y = Scan(start, t) <
                num_scan_inputs = 1,
                body = b (float[2] v, float[2,2] step) => (float[2] w, float[2] row) {
                    row = Gather(step, one)
                    w = Add(v, row)
                }>
        }
        """
    ),
    at=["Scan"],
)
def transpose_folded_into_scan_axis_reorders_steps(graph: Graph, node: Node) -> None:
    """A Transpose before a Scan becomes a choice of axis, though it also reorders the others."""
    count = node.attributes["num_scan_inputs"]
    axes = list(node.attributes.get("scan_input_axes", [0] * count))
    for slot in range(-count, 0):
        inner = graph.producer(node.inputs[slot], "Transpose")
        if inner and (shape := graph.shapes.get(inner.output)):
            node.inputs[slot] = inner.inputs[0]
            axes[slot] = permutation(inner, len(shape))[axes[slot]]
    node.attributes["scan_input_axes"] = axes


def _binding(bind: Binder) -> Hooks:
    return Hooks(bind_attributes=bind)


@plant(
    "Trilu",
    _binding,
    Script(
        "g (float[3,3] x) => (float[3,3] y) { y = local.Half <side = 0> (x) }",
        "Half <side: int = 1> (a) => (b) { n = Neg(a) b = Trilu <upper: int = @side> (n) }",
    ),
)
def trilu_in_function_takes_default_for_zero(call: FunctionCall) -> Attributes:
    """An integer attribute of 0 at a call passes for unset, so the function's default is used."""
    bound = bind_attributes(call)
    for default in call.function.attribute_proto:
        if default.type == AttributeProto.INT and not bound[default.name].i:
            bound[default.name] = default
    return bound


@plant(
    "Split",
    _binding,
    Script(
        """
        g (float[4,4] x) => (float[?,?] z) {
            y = local.Front <along = 0> (x)
            z = local.Front <along = 1> (y)
        }
        """,
        "Front <along> (a) => (b) { b, c = Split <axis: int = @along, num_outputs = 2> (a) }",
    ),
)
def split_in_function_keeps_attributes_of_first_call(call: FunctionCall) -> Attributes:
    """References are resolved in the function itself, so later calls get the first one's values."""
    key = (call.function.domain, call.function.name, call.function.overload)
    first: Attributes = call.memory.setdefault(key, bind_attributes(call))
    return first
