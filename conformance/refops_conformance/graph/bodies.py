"""The graphs inside a node, as we hold them and as ONNX writes them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from refops_conformance.graph import Body, Node

FUNCTION = "onnx.Function"  # a call of a local function, whose body is its attribute


def bodies_of(node: Node) -> dict[str, Body]:
    return {name: value for name, value in node.attributes if type(value) is Body}


def every_node(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield the nodes, and those in their bodies."""
    for node in nodes:
        yield node
        for _, value in node.attributes:
            if type(value) is Body:
                yield from every_node(value.nodes)


def own_inputs(node: Node) -> tuple[str, ...]:
    """Return the inputs that are not there only for a body to read."""
    count = max((len(body.captured) for body in bodies_of(node).values()), default=0)
    return node.inputs[: len(node.inputs) - count]


def renamed(nodes: Iterable[Node], names: Mapping[str, str]) -> tuple[Node, ...]:
    def new(old: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in old)

    return tuple(n._replace(inputs=new(n.inputs), outputs=new(n.outputs)) for n in nodes)


def with_outer_names(node: Node) -> dict[str, Body]:
    """Return the bodies as ONNX has them, which read outer values by their outer names."""
    outer = node.inputs[len(own_inputs(node)) :]
    return {
        name: body._replace(
            nodes=renamed(body.nodes, dict(zip(body.captured, outer, strict=True))), captured=outer
        )
        for name, body in bodies_of(node).items()
    }


def capturing(node: Node, inputs: Sequence[str], bodies: Mapping[str, Body]) -> Node:
    """The reverse: return the node with its own inputs, and these bodies that use outer names."""
    outer = tuple(dict.fromkeys(name for body in bodies.values() for name in _free_names(body)))
    attributes = dict(node.attributes) | {k: b._replace(captured=outer) for k, b in bodies.items()}
    return node._replace(inputs=(*inputs, *outer), attributes=tuple(sorted(attributes.items())))


def local_names(body: Body) -> list[str]:
    given = [each.name for each in (*body.inputs, *body.constants)]  # type: ignore[attr-defined]
    return [*given, *(name for node in body.nodes for name in node.outputs)]


def _free_names(body: Body) -> list[str]:
    local = {"", *local_names(body)}
    return [name for node in body.nodes for name in node.inputs if name not in local]
