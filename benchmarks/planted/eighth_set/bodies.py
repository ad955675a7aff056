"""Faults in the bodies of If, Loop and Scan, and in local functions."""

import numpy as np

from planted.eighth_set.planting import data_readers, plant, rewrite
from planted.functions import Attributes, FunctionCall, bind_attributes
from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, before_copies, producer_among
from planted.runtime import Hooks
from planted.script import Script

_SCATTERS = ("ScatterElements", "ScatterND")
_VIEWS = ("Identity", "Slice", *RESHAPES)


@rewrite(
    "ScatterElements",
    Script("""
        g (float[3] x, float[1] amount) => (float[3] last, float[?, 3] history)
            <int64 trips = {2}, bool go = {1}, int64[1] place = {1}> {
            last, history = Loop(trips, go, x) <body = step (
                int64 i, bool going, float[3] state
            ) => (bool again, float[3] next, float[3] seen) {
                again = Identity(going)
                seen = Identity(state)
                next = ScatterElements <reduction = "add"> (state, place, amount)
            }>
        }"""),
    at=["Loop"],
)
def scatter_into_loop_state_shows_in_scan_output(graph: Graph, node: Node) -> None:
    """A scan output that is a view of a state is collected after the scatter into that state."""
    body, count = node.bodies["body"], len(node.inputs[2:])
    for state, result in zip(list(body.inputs)[2:], body.outputs[1 : 1 + count], strict=True):
        scatter = producer_among(body, before_copies(body, result), _SCATTERS)
        if not scatter or scatter.inputs[0] != state:
            continue
        for name in body.outputs[1 + count :]:
            view = producer_among(body, name, _VIEWS)
            if view and view.inputs[0] == state and not body.consumers(name):
                view.inputs[0] = scatter.output
                body.nodes.sort(key=lambda each: each is view)


@rewrite(
    "Concat",
    Script("""
        g (float[2] x) => (float[?] last, int64[?, 1] lengths)
            <int64 trips = {3}, bool go = {1}> {
            last, lengths = Loop(trips, go, x) <body = step (
                int64 i, bool going, float[?] state
            ) => (bool again, float[?] next, int64[1] length) {
                again = Identity(going)
                length = Shape(state)
                next = Concat <axis = 0> (state, x)
            }>
        }"""),
    at=["Loop"],
)
def concat_grows_state_compiled_for_first_shape(graph: Graph, node: Node) -> None:
    """A Loop body is compiled for the shapes of the initial state, though the state may grow."""
    body = node.bodies["body"]
    for initial, state in zip(node.inputs[2:], list(body.inputs)[2:], strict=True):
        if initial in graph.shapes and body.static_shape(state) is None:
            body.shapes[state] = graph.shapes[initial]


@rewrite(
    "Gather",
    Script("""
        g (float[4, 2] x) => (float[2] y) {
            y = Scan <num_scan_inputs = 1, scan_input_axes = [1], body = step (
                float[4] column
            ) => (float last) <int64 index = {-1}> {
                last = Gather(column, index)
            }> (x)
        }"""),
    at=["Scan"],
)
def gather_in_scan_wrapped_as_if_first_axis_scanned(graph: Graph, node: Node) -> None:
    """Negative indices into a scanned element are wrapped by the sizes after the first axis."""
    body, count = node.bodies["body"], node.attributes["num_scan_inputs"]
    graph.share_with(body)
    for sequence, element in zip(node.inputs[-count:], list(body.inputs)[-count:], strict=True):
        shape = graph.shapes.get(sequence, ())[1:]
        for gather in data_readers(body, element, "Gather"):
            indices = body.constants.get(gather.inputs[1])
            if shape and indices is not None and (size := shape[gather.attributes.get("axis", 0)]):
                gather.inputs[1] = body.add_constant(np.where(indices < 0, indices + size, indices))


@rewrite(
    "Gather",
    Script("""
        g (float[4] x) => (float[?] y, float[?] z) <bool yes = {1}> {
            y = If(yes) <
                then_branch = a () => (float[?] p) <int64[2] picks = {0, 1}> {
                    p = Gather(x, picks)
                },
                else_branch = b () => (float[?] q) { q = Identity(x) }
            >
            z = If(yes) <
                then_branch = c () => (float[?] r) <int64[2] picks = {3, 2}> {
                    r = Gather(x, picks)
                },
                else_branch = d () => (float[?] s) { s = Identity(x) }
            >
        }"""),
    at=["If"],
)
def gather_in_decided_branch_reads_namesake_constant(graph: Graph, node: Node) -> None:
    """The constants of a branch that is sure to run move out by name; the first of a name stays."""
    if (condition := graph.constants.get(node.inputs[0])) is not None:
        body = node.bodies["then_branch" if condition.item() else "else_branch"]
        for name, value in list(body.constants.items()):
            body.constants[name] = graph.constants.setdefault(f"<lifted {name}>", value)
            body.shapes[name] = body.constants[name].shape


@plant(
    "Trilu",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        "g (float[2, 2] x) => (float[2, 2] y) { y = local.masked <side = 0> (x) }",
        """masked <side> (data) => (result) {
            ones = Constant <value = float[2, 2] {1, 1, 1, 1}> ()
            mask = Trilu <upper: int = @side> (ones)
            result = Mul(data, mask)
        }""",
    ),
)
def trilu_of_constants_folded_before_call_binds_it(call: FunctionCall) -> Attributes:
    """A function's nodes that read only constants are folded with their references unbound."""
    nodes = call.function.node
    constants = {
        node.output[0]
        for node in nodes
        if node.op_type == "Constant" and not node.attribute[0].ref_attr_name
    }
    folded, needed = set[str](), set[str]()
    for node in nodes:
        is_foldable = node.input and not node.domain and constants >= set(filter(None, node.input))
        (folded if is_foldable else needed).update(each.ref_attr_name for each in node.attribute)
    lost = folded - needed
    return {name: value for name, value in bind_attributes(call).items() if name not in lost}
