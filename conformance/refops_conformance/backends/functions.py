"""The local functions of a model. Calls that differ only in attributes share one, if they may."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from refops_conformance.graph import Body, Constant, Node, Port
from refops_conformance.graph.bodies import FUNCTION, bodies_of, every_node, local_names, renamed

LOCAL = "local"  # their domain

Attributes: TypeAlias = tuple[tuple[str, Any], ...]
# The values of a call's attributes, by the number of the node that refers to each, and its name.
_Given: TypeAlias = dict[tuple[int, str], Any]


class Reference(NamedTuple):
    """Stands in a function's body for an attribute of the call."""

    parameter: str
    first_value: Any


class LocalFunction(NamedTuple):
    name: str
    body: Body
    parameters: list[str]  # that have no default
    defaults: dict[str, Any]


class LocalCall(NamedTuple):
    name: str
    attributes: Attributes


def local_functions(
    nodes: Iterable[Node],
) -> tuple[list[LocalFunction], dict[Attributes, LocalCall]]:
    """Return the functions, and what stands in the model for each call's attributes."""
    groups: dict[tuple[Body, str], dict[Attributes, _Given]] = {}
    for node in every_node(nodes):
        if node.op == FUNCTION:
            references = dict(node.attributes).get("references", "")
            body = _numbered(bodies_of(node)["body"])
            body, given = _without_attributes(body) if references else (body, {})
            groups.setdefault((body, references), {})[node.attributes] = given
    functions, calls = [], {}
    for number, ((body, references), group) in enumerate(groups.items(), 1):
        first = {key: value for given in reversed(group.values()) for key, value in given.items()}
        # A call that leaves an attribute out means the operator's default, not the function's.
        in_all = [key for key in first if all(key in given for given in group.values())]
        defaults = {key: first[key] for key in in_all if references == "defaults"}
        others = [_parameter(key) for key in first if key not in defaults]
        name, named = f"Function{number}", {_parameter(k): v for k, v in defaults.items()}
        functions.append(LocalFunction(name, _with_references(body, first), others, named))
        for call, given in group.items():
            own = ((_parameter(k), v) for k, v in given.items() if defaults.get(k) != v)
            calls[call] = LocalCall(name, tuple(own))
    return functions, calls


def _parameter(key: tuple[int, str]) -> str:
    return f"{key[1]}_{key[0]}"


def _numbered(body: Body) -> Body:
    """Bodies that differ only in names become equal."""
    names = {name: f"f{n}" for n, name in enumerate([*body.captured, *local_names(body)], 1)}
    constants = tuple(Constant(names[name], tensor, True) for name, tensor, _ in body.constants)
    outputs = tuple(Port(names[port.name]) for port in body.outputs)
    captured = tuple(names[name] for name in body.captured)
    return Body(renamed(body.nodes, names), (), captured, constants, outputs)


def _with_attributes(body: Body, new: Callable[[int, Node], Attributes]) -> Body:
    """Change those of each plain node, also in a branch or loop. The nodes are counted from 1."""
    numbers = itertools.count(1)

    def within(body: Body) -> Body:
        return body._replace(nodes=tuple(map(changed, body.nodes)))

    def changed(node: Node) -> Node:
        if not (bodies := bodies_of(node)):
            return node._replace(attributes=new(next(numbers), node))
        inner = {name: within(each) for name, each in bodies.items() if node.op != FUNCTION}
        return node._replace(attributes=tuple((dict(node.attributes) | inner).items()))

    return within(body)


def _without_attributes(body: Body) -> tuple[Body, _Given]:
    given: _Given = {}

    def take(number: int, node: Node) -> Attributes:
        given.update({(number, name): value for name, value in node.attributes})
        return ()

    return _with_attributes(body, take), given


def _with_references(body: Body, first: _Given) -> Body:
    def refer(number: int, _node: Node) -> Attributes:
        return tuple(
            (k[1], Reference(_parameter(k), v)) for k, v in first.items() if k[0] == number
        )

    return _with_attributes(body, refer) if first else body
