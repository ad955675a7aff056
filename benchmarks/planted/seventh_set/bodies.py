"""Faults in the handling of If, Loop and Scan."""

import numpy as np

from planted.graph import Array, Graph, Node
from planted.graph_faults import MOVERS, before_copies, producer_among, shapes_in_body
from planted.script import Script
from planted.seventh_set.planting import rewrite

_GATHERS = ("Gather", "GatherND", "GatherElements")


@rewrite(
    "GatherND",
    Script(
        """
        g (float[3] x, int64[1,1] at) => (float[1] y) <int64 size = {3}, int64[1] last = {-1}> {
            inside = Less(at, size)
            y = If(inside) <
                then_branch = a () => (float[1] p) { p = GatherND(x, at) },
                else_branch = b () => (float[1] q) { q = Gather(x, last) }>
        }
        """,
        at=[[3]],
    ),
    at=["If"],
)
def gather_nd_hoisted_out_of_guarding_branch(graph: Graph, node: Node) -> None:
    """A gather of outer values moves out of its branch, though the If may guard its indices."""
    for side, body in node.bodies.items():
        available = {*body.captures, *body.constants}
        for inner in body.nodes:
            if inner.op in _GATHERS and available.issuperset(inner.inputs):
                inputs = [
                    graph.add_constant(body.constants[name]) if name in body.constants else name
                    for name in inner.inputs
                ]
                hoisted = graph.insert_before(node, inner.op, *inputs, **inner.attributes)
                # The usual names are numbered within one graph, and this one is seen from two.
                hoisted.output = f"<{inner.output} from {side} of {node.output}>"
                inner.become("Identity", hoisted.output)
                body.captures.append(hoisted.output)
                node.captures += (hoisted.output,)


@rewrite(
    "Slice",
    Script(
        """
        g (float[4] x, bool c) => (float[?] y) <int64[1] end = {4}> {
            y = If(c) <
                then_branch = a () => (float[?] p) <int64[1] start = {1}> {
                    n = Neg(x)
                    p = Slice(n, start, end)
                },
                else_branch = b () => (float[?] q) <int64[1] start = {2}> {
                    q = Slice(x, start, end)
                }>
        }
        """,
        c=False,
    ),
    at=["If", "Loop", "Scan"],
)
def slice_bounds_of_sibling_bodies_pooled_by_name(graph: Graph, node: Node) -> None:
    """The constants of all bodies are pooled by name, though each body may use a name anew."""
    pool: dict[str, Array] = {}
    for owner in graph.nodes[: graph.nodes.index(node) + 1]:
        for body in owner.bodies.values():
            for name, value in body.constants.items():
                body.constants[name] = pool.setdefault(name, value)
                body.shapes[name] = pool[name].shape


@rewrite(
    "Gather",
    Script(
        """
        g (float[3] x, int64 n) => (float[3] now, float[3] before)
            <bool go = {1}, int64[3] turn = {1, 2, 0}> {
            now, before = Loop(n, go, x, x) <
                body = b (int64 i, bool c, float[3] u, float[3] v)
                    => (bool d, float[3] w, float[3] z) {
                    d = Identity(c)
                    w = Gather(u, turn)
                    z = Identity(u)
                }>
        }
        """,
        n=2,
    ),
    at=["Loop", "Scan"],
)
def gather_overwrites_carried_value_before_it_is_passed_on(graph: Graph, node: Node) -> None:
    """Moved data is stored as the next state at once, so a later state that copies it is ahead."""
    body = node.bodies["body"]
    if node.op == "Loop":
        formals, first = list(body.inputs)[2:], 1
    else:
        formals, first = list(body.inputs)[: -node.attributes["num_scan_inputs"]], 0
    for slot in range(len(formals)):
        source = before_copies(body, body.outputs[first + slot])
        if source in formals[:slot]:
            stored = body.outputs[first + formals.index(source)]
            if producer_among(body, before_copies(body, stored), (*MOVERS, *_GATHERS)):
                body.outputs[first + slot] = stored


@rewrite(
    "Shape",
    Script(
        """
        g (float[4,2] x, int64 last) => (int64[2] s) <int64 n = {4}, bool go = {1}> {
            rows = Loop(n, go) <body = b (int64 i, bool c) => (bool d, float[2] row) {
                d = Less(i, last)
                row = Gather(x, i)
            }>
            s = Shape(rows)
        }
        """,
        last=1,
    ),
    at=["Loop"],
)
def shape_of_loop_rows_assumes_no_early_exit(graph: Graph, node: Node) -> None:
    """A Loop that starts is taken to stack its constant count of rows, though its body may stop."""
    body, count = node.bodies["body"], graph.constants.get(node.input(0))
    if count is None or count.item() <= 0:
        return
    if node.input(1) and not np.all(graph.constants.get(node.input(1), False)):
        return
    carried, inferred = len(body.inputs) - 2, shapes_in_body(graph, body)
    for stacked, row in zip(node.outputs[carried:], body.outputs[1 + carried :], strict=True):
        shape = inferred.get(row, body.output_types[row][1])
        if stacked and shape is not None:
            graph.shapes[stacked] = (count.item(), *shape)


@rewrite(
    "Gather",
    Script(
        """
        g (float[3,4] x) => (float[3,2] y) <int64[2] at = {3, 1}> {
            y = Scan(x) <
                num_scan_inputs = 1,
                scan_input_directions = [1],
                body = b (float[4] row) => (float[2] picked) { picked = Gather(row, at) }>
        }
        """
    ),
    at=["Scan"],
)
def gather_lifted_out_of_scan_ignores_directions(graph: Graph, node: Node) -> None:
    """A fixed Gather of each step is done once on the whole input, whichever way the Scan runs."""
    body, count = node.bodies["body"], node.attributes["num_scan_inputs"]
    if any(any(node.attributes.get(f"scan_{side}_axes", ())) for side in ("input", "output")):
        return
    wholes = dict(zip(list(body.inputs)[-count:], node.inputs[-count:], strict=True))
    outputs = list(node.outputs)
    for slot in range(len(node.inputs) - count, len(outputs)):
        gather = body.producer(before_copies(body, body.outputs[slot]), "Gather")
        if not gather or not outputs[slot] or gather.inputs[0] not in wholes:
            continue
        data, indices = gather.inputs
        if indices in body.constants:
            indices = graph.add_constant(body.constants[indices])
        elif indices not in body.captures:
            continue
        axis = gather.attributes.get("axis", 0)
        lifted = graph.insert_before(node, "Gather", wholes[data], indices, axis=axis + (axis >= 0))
        lifted.output, outputs[slot] = outputs[slot], ""
    node.output, node.more_outputs = outputs[0], tuple(outputs[1:])
