"""A graph with one of its bodies laid flat, which tells whether a fault needs the body."""

from collections.abc import Iterator, Mapping

from refops_conformance.graph import Body, Node
from refops_conformance.graph.bodies import local_names, renamed, with_outer_names
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.operators.shared.stand_ins import NO_OP
from refops_conformance.spec.bodies import runs_of
from refops_conformance.spec.builder import GraphBuilder, Source

_MOST_RUNS = 6


def inlined(
    builder: GraphBuilder, node: Node, values: Mapping[str, Array]
) -> Iterator[GraphBuilder]:
    """A branch or function takes the node's place.

    Of a loop, the results of one iteration become outputs. The last keeps the rest of the graph.
    """
    bodies, at = with_outer_names(node), builder.nodes.index(node)
    for number, (attribute, inner) in enumerate(runs_of(node, builder.opset, values)[::-1]):
        if number == _MOST_RUNS:
            break
        body, flat = bodies[attribute], builder.copy()
        names = {name: builder.new_name(f"{node.output}_{name}") for name in local_names(body)}
        outputs = [port.name for port in body.outputs]
        if body.inputs:
            flat.sources |= {name: Source(to_tensor(values[name])) for name in node.outputs}
            others = [name for name in builder.outputs if name not in flat.sources and not number]
            flat.outputs = [*(names[name] for name in _worked_out(body) or outputs), *others]
        else:
            names |= dict(zip(outputs, node.outputs, strict=True))
            # A runtime compiles the whole body, so a result that nothing reads can be to blame.
            used = {*builder.outputs, *(name for each in builder.nodes for name in each.inputs)}
            flat.outputs += [name for name in node.outputs if name not in used]
        for name, *_ in body.inputs:
            flat.sources[names[name]] = Source(to_tensor(inner[name]))
        for name, tensor, as_node in body.constants:
            flat.sources[names[name]] = Source(tensor, "node" if as_node else "initializer")
        flat.nodes[at : at + 1] = renamed(body.nodes, names)
        yield flat


def _worked_out(body: Body) -> list[str]:
    """Return the outputs that are not just an input passed on, as a loop's condition mostly is."""
    own = {port.name for port in body.inputs}
    copies = {node.output for node in body.nodes if node.op == NO_OP and node.inputs[0] in own}
    return [port.name for port in body.outputs if port.name not in copies]
