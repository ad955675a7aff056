"""Faults in the handling of If, Loop and local functions."""

from planted.functions import Attributes, FunctionCall, bind_attributes
from planted.graph import Array, Graph, Node, Shape
from planted.graph_faults import RESHAPES, before_copies, producer_among, shapes_in_body
from planted.kernels.call import Call, call_kernel
from planted.kernels.control import loop
from planted.ninth_set.planting import plant, rewrite, shape_rule
from planted.runtime import Hooks
from planted.script import Script


@plant(
    "Unsqueeze",
    lambda compute: Hooks({"Loop": call_kernel(compute)}),
    Script(
        """
        g (float[3,2] x) => (float[3,2] rows, int64[3,1] places)
            <int64 n = {3}, bool go = {1}, int64[1] front = {0}> {
            rows, places = Loop(n, go) <body = b (int64 i, bool c)
                => (bool again, float[2] row, int64[1] place) {
                again = Identity(c)
                place = Unsqueeze(i, front)
                row = Gather(x, i)
            }>
        }
        """
    ),
)
def unsqueeze_of_loop_counter_collected_without_a_copy(call: Call) -> list[Array]:
    """A scan output that is a view of the counter keeps its buffer, so all show the last count."""
    body: Graph = call.attributes["body"]
    results, counter = loop(call), next(iter(body.inputs))
    carried = len(body.inputs) - 2
    for name, column in zip(body.outputs[1 + carried :], results[carried:], strict=True):
        while view := producer_among(body, name, (*RESHAPES, "Identity")):
            name = view.inputs[0]
        if name == counter:
            column[...] = len(column) - 1
    return results


@rewrite(
    "Concat",
    Script(
        """
        g (int64[1] first) => (int64[?] y) <int64 n = {3}, bool go = {1}> {
            y = Loop(n, go, first) <body = b (int64 i, bool c, int64[?] seen)
                => (bool again, int64[?] longer) {
                again = Identity(c)
                length = Shape(seen)
                longer = Concat<axis = 0>(seen, length)
            }>
        }
        """
    ),
    at=["Loop"],
)
def concat_growing_in_loop_measured_at_its_first_size(graph: Graph, node: Node) -> None:
    """A carried value is given the shape of its initial value for all iterations."""
    body = node.bodies["body"]
    for inner, outer in zip(list(body.inputs)[2:], node.inputs[2:], strict=True):
        if outer in graph.shapes:
            body.shapes[inner] = graph.shapes[outer]


@rewrite(
    "Gather",
    Script(
        """
        g (float[3] a, float[3] b, int64[3] order) => (float[3] y, float[3] z)
            <int64 n = {2}, bool go = {1}> {
            y, z = Loop(n, go, a, b) <body = step (int64 i, bool c, float[3] old, float[3] now)
                => (bool again, float[3] kept, float[3] next) {
                again = Identity(c)
                kept = Identity(now)
                next = Gather(old, order)
            }>
        }
        """,
        b=[7, 8, 9],
        order=[2, 0, 1],
    ),
    at=["Loop"],
)
def gather_in_loop_reads_shifted_state_as_invariant(graph: Graph, node: Node) -> None:
    """A state that is a copy of a carried input is held constant, even if of another state."""
    body = node.bodies["body"]
    carried = list(body.inputs)[2:]
    for position, name in enumerate(carried, 1):
        if before_copies(body, body.outputs[position]) in carried:
            body.outputs[position] = name


@shape_rule(
    "Slice",
    Script(
        """
        g (float[4] x, bool c, int64[1] end) => (int64[1] y) <int64[1] start = {0}> {
            chosen = If(c) <
                then_branch = a () => (float[4] p) { p = Neg(x) },
                else_branch = b () => (float[?] q) { q = Slice(x, start, end) }>
            y = Shape(chosen)
        }
        """,
        c=False,
        end=[2],
    ),
    at="If",
)
def slice_in_one_branch_given_the_known_size_of_the_other(
    graph: Graph, node: Node, condition: Shape
) -> None:
    """Where one branch knows a size and the other does not, the If is given the known one."""
    sides = [
        [shapes_in_body(graph, body).get(name) for name in body.outputs]
        for body in node.bodies.values()
    ]
    for name, left, right in zip(node.outputs, *sides, strict=True):
        if left is not None and right is not None and len(left) == len(right):
            known = [set(pair) - {None} for pair in zip(left, right, strict=True)]
            graph.shapes[name] = tuple(sizes.pop() if len(sizes) == 1 else None for sizes in known)


@plant(
    "Transpose",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        """
        g (float[2,2,2] x) => (float[2,2,2] y, float[2,2,2] z) {
            y = local.turn<order = [1, 0, 2]>(x)
            z = local.turn<order = [0, 2, 1]>(x)
        }
        """,
        "turn <order> (a) => (b) { b = Transpose<perm: ints = @order>(a) }",
    ),
)
def transpose_in_function_specialised_by_scalar_attributes(call: FunctionCall) -> Attributes:
    """Calls share an instance of their function unless an attribute that is no list differs."""
    function, bound = call.function, bind_attributes(call)
    values = frozenset(
        (name, b"" if each.ints else each.SerializeToString()) for name, each in bound.items()
    )
    key = function.domain, function.name, function.overload, values
    shared: Attributes = call.memory.setdefault(key, bound)
    return shared
