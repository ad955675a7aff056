"""The local functions of a model. Calls that differ only in attributes share one, if they may."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from refops_conformance.graph import Body, Constant, Node, Port
from refops_conformance.graph.bodies import FUNCTION, bodies_of, every_node, local_names, renamed

LOCAL = "local"  # their domain

Attributes: TypeAlias = tuple[tuple[str, Any], ...]


class Parameter(NamedTuple):
    """An attribute of a node in the body, which refers to one of the call."""

    position: int
    attribute: str
    first_value: Any


class LocalFunction(NamedTuple):
    name: str
    body: Body  # without the attributes that are parameters
    parameters: dict[str, Parameter]
    defaults: set[str]  # the parameters whose first value is their default


class LocalCall(NamedTuple):
    name: str
    attributes: Attributes


def local_functions(
    nodes: Iterable[Node],
) -> tuple[list[LocalFunction], dict[Attributes, LocalCall]]:
    """Return the functions, and what stands in the model for each call's attributes."""
    groups: dict[tuple[Body, str], dict[Attributes, dict[str, Parameter]]] = {}
    for node in every_node(nodes):
        if node.op == FUNCTION:
            references = dict(node.attributes).get("references", "")
            body, given = _without_attributes(bodies_of(node)["body"], bool(references))
            groups.setdefault((body, references), {})[node.attributes] = given
    functions, calls = [], {}
    for number, ((body, references), group) in enumerate(groups.items(), 1):
        parameters = {k: v for given in reversed(group.values()) for k, v in given.items()}
        # A call that leaves an attribute out means the operator's default, not the function's.
        in_all = {name for name in parameters if all(name in given for given in group.values())}
        defaults = in_all if references == "defaults" else set()
        functions.append(LocalFunction(f"Function{number}", body, parameters, defaults))
        for call, given in group.items():
            own = [(k, v) for k, v in given.items() if k not in defaults or v != parameters[k]]
            calls[call] = LocalCall(functions[-1].name, tuple((k, v.first_value) for k, v in own))
    return functions, calls


def _without_attributes(body: Body, refers: bool) -> tuple[Body, dict[str, Parameter]]:
    """Its values are numbered too, so that bodies which differ only in names are equal."""
    names = {name: f"f{n}" for n, name in enumerate([*body.captured, *local_names(body)], 1)}
    nodes, given = list(renamed(body.nodes, names)), {}
    for position, node in enumerate(nodes):
        if refers and not bodies_of(node):
            nodes[position] = node._replace(attributes=())
            for name, value in node.attributes:
                given[f"{name}_{position}"] = Parameter(position, name, value)
    constants = tuple(Constant(names[name], tensor, True) for name, tensor, _ in body.constants)
    outputs = tuple(Port(names[port.name]) for port in body.outputs)
    return Body(
        tuple(nodes), (), tuple(map(names.__getitem__, body.captured)), constants, outputs
    ), given
