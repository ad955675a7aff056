"""The shrinker's moves that take nodes out of a graph, or out of a body in it."""

from collections.abc import Iterator

from refops_conformance.graph import Body, Case, Node
from refops_conformance.graph.bodies import bodies_of, capturing, own_inputs, with_outer_names
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.stand_ins import PLACEHOLDERS
from refops_conformance.spec.bodies import runs_of
from refops_conformance.spec.builder import Form, GraphBuilder, Source, inputs_of
from refops_conformance.spec.random_builder import FORMS
from refops_conformance.spec.record import Precedence, Role
from refops_conformance.triage.inlining import inlined


def _given(builder: GraphBuilder, node: Node, values: dict[str, Array], form: Form) -> GraphBuilder:
    """Return the builder in which a node's values are handed in, not computed."""
    sources = {name: Source(to_tensor(values[name]), form) for name in node.outputs}
    outputs = [name for name in builder.outputs if name not in sources]
    return builder.changed(
        sources, nodes=[n for n in builder.nodes if n is not node], outputs=outputs
    )


def isolated(
    builder: GraphBuilder, values: dict[str, Array], open_dims: bool = False
) -> Iterator[GraphBuilder]:
    """Yield each node alone, with what other nodes computed for it as inputs."""
    for node in sorted(
        builder.nodes, key=lambda node: SPELLINGS[node.op].precedence > Precedence.LOOKUP
    ):
        given = {
            name: Source(to_tensor(array), dims=(None,) * array.ndim if open_dims else None)
            for name in node.inputs
            if name and name not in builder.sources
            for array in [values[name]]
        }
        yield builder.changed(given, nodes=[node], outputs=list(node.outputs))


def fewer_nodes(
    case: Case, values: dict[str, Array], is_body: bool = False
) -> Iterator[GraphBuilder]:
    builder = GraphBuilder.of(case)
    with_bodies = list(filter(bodies_of, builder.nodes))
    for node in with_bodies:
        yield from inlined(builder, node, values)
    if len(builder.nodes) > 1 or is_body:
        yield from _at_one_level(builder, values)
    for node in with_bodies:
        yield from _smaller_bodies(builder, node, values)


def _smaller_bodies(
    builder: GraphBuilder, node: Node, values: dict[str, Array]
) -> Iterator[GraphBuilder]:
    bodies = with_outer_names(node)
    for name, inner in dict(runs_of(node, builder.opset, values)).items():
        body, own = bodies[name], GraphBuilder(builder.opset)
        known = {**inner, **{outer: values[outer] for outer in body.captured}}
        given = (*(port.name for port in body.inputs), *body.captured)
        own.sources = {each: Source(to_tensor(known[each])) for each in given}
        own.sources |= {n: Source(t, FORMS[1 + as_node]) for n, t, as_node in body.constants}
        own.nodes, own.outputs = list(body.nodes), [port.name for port in body.outputs]
        for smaller in fewer_nodes(own.case(), known, is_body=True):
            graph = smaller.case().graph
            if len(graph.outputs) == len(body.outputs) and all(p[0] in given for p in graph.inputs):
                new = Body(graph.nodes, body.inputs, (), graph.constants, graph.outputs)
                changed = capturing(node, own_inputs(node), bodies | {name: new})
                if changed.inputs[SPELLINGS[node.op].data_position :]:
                    yield builder.with_node(node, changed)


def _at_one_level(builder: GraphBuilder, values: dict[str, Array]) -> Iterator[GraphBuilder]:
    yield from isolated(builder, values)
    for node in builder.nodes:
        yield builder.changed(outputs=list(node.outputs))
    for dropped in builder.outputs if len(builder.outputs) > 1 else ():
        yield builder.changed(outputs=[name for name in builder.outputs if name != dropped])
    for node in builder.nodes:
        if SPELLINGS[node.op].reads_only_shape and node.attributes:
            yield builder.with_node(node, node._replace(attributes=()))
        if node.output not in builder.outputs:
            yield from (_given(builder, node, values, form) for form in FORMS[:2])
        for name in inputs_of(node, Role.DATA) if len(node.outputs) == 1 else ():
            yield _bypassed(builder, node, name)
            if node.op not in PLACEHOLDERS:
                yield from (
                    builder.with_node(node, Node(op, (name,), node.outputs)) for op in PLACEHOLDERS
                )
        if SPELLINGS[node.op].is_variadic and len(node.inputs) > 2 and not bodies_of(node):
            for i in range(len(node.inputs)):
                fewer = node.inputs[:i] + node.inputs[i + 1 :]
                yield builder.with_node(node, node._replace(inputs=fewer))


def _bypassed(builder: GraphBuilder, node: Node, name: str) -> GraphBuilder:
    def rename(old: str) -> str:
        return name if old == node.output else old

    nodes = [
        n._replace(inputs=tuple(map(rename, n.inputs))) for n in builder.nodes if n is not node
    ]
    outputs = [new for new in map(rename, builder.outputs) if new not in builder.sources]
    return builder.changed(nodes=nodes, outputs=outputs)
