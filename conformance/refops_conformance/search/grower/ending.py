"""Make a case of a grown graph: choose its outputs, and what a feed may override."""

import numpy as np

from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.graph import Body, Case, Node, Port
from refops_conformance.graph.bodies import bodies_of, local_names, renamed
from refops_conformance.graph.tensors import Array, to_array, to_tensor
from refops_conformance.search.grower.growth import MOST_NODES, Growth
from refops_conformance.spec.builder import GraphBuilder, Source
from refops_conformance.spec.random import Random


def finished(growth: Growth) -> Case:
    """Each value that no node takes is an output, and at times another is too."""
    random, taken = growth.random, {name for node in growth.nodes for name in node.inputs}
    made = [name for name in growth.pool if name not in growth.sources]
    also = random.pick((0, 0, 0, 0, 15, 50))
    outputs = [name for name in made if name not in taken or random.chance(also)]
    # What inference gets wrong shows when a Shape is folded.
    if random.chance(50 if growth.is_dynamic else 15):
        measured = [name for name in made if name not in taken or random.chance(25)]
        room = max(MOST_NODES - len(growth.nodes), 0)
        outputs += [growth.add("onnx.Shape", name) for name in measured[:room]]
    if random.chance(60):
        growth.nodes = list(map(_with_common_names, growth.nodes))
    case = GraphBuilder.case(growth, *(outputs[::-1] if random.chance(25) else outputs))
    return _with_defaults(random, case) if growth.opset >= 13 and random.chance(6) else case


def _with_common_names(node: Node) -> Node:
    """Two bodies may use one name for different values, which an inliner has to tell apart."""
    bodies = bodies_of(node)
    for key, body in bodies.items():
        names = {name: f"inner{number}" for number, name in enumerate(local_names(body), 1)}
        inputs, outputs = (
            tuple(Port(names[p.name]) for p in ps) for ps in (body.inputs, body.outputs)
        )
        constants = tuple(each._replace(name=names[each.name]) for each in body.constants)
        bodies[key] = Body(renamed(body.nodes, names), inputs, body.captured, constants, outputs)
    return (
        node._replace(attributes=tuple((dict(node.attributes) | bodies).items()))
        if bodies
        else node
    )


def _with_defaults(random: Random, case: Case) -> Case:
    """Feed some arguments, in the place of initializers that an optimiser must not trust.

    The model has to be valid with those too.
    """
    builder, unfed, ranks = GraphBuilder.of(case), GraphBuilder.of(case), _ranks(case)
    stored = [c for c in case.graph.constants if c.tensor.dtype == "int64" and not c.as_node]
    for name, tensor, _ in random.shuffled(stored)[:3]:
        numbers = to_array(tensor)
        near = (
            np.flip(numbers)
            if random.chance(25)
            else numbers + random.pick((1, -1)) * (abs(numbers) < 99)
        )
        other = unfed.changed({name: Source(to_tensor(np.asarray(near)), "initializer")})
        if _ranks(other.case()) == ranks:
            builder.sources[name], unfed = (
                Source(tensor, "input", None, other.sources[name].tensor),
                other,
            )
    return builder.case()


def _ranks(case: Case) -> list[int] | None:
    values: dict[str, Array] = {}
    is_valid = isinstance(expect(case, values), Returns)
    return [values[node.output].ndim for node in case.graph.nodes] if is_valid else None
