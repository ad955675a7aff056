"""A node as a case file spells it, with the graphs among its attributes."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from refops.arguments import INT64_MAX, INT64_MIN
from refops_conformance.formats.document import convert, one_of
from refops_conformance.graph import Body, Constant, Node, Port, UsageError
from refops_conformance.graph.bodies import capturing
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import Source
from refops_conformance.spec.record import Kind, Spelling

MOST_NODES = 200
_MOST_DEPTH = 3


class _NodeSpec(Struct, forbid_unknown_fields=True):
    op: str
    inputs: list[str]
    output: str = ""
    outputs: list[str] = []
    attributes: dict[str, Any] = {}


class _BodySpec(Struct, forbid_unknown_fields=True):
    node: list[Any]
    outputs: list[str]
    inputs: list[str] = []
    constants: dict[str, Any] = {}


class Scope(NamedTuple):
    """What the next node may use."""

    names: set[str]
    read_constant: Callable[[Any, str], Source]  # takes it as written, and where
    depth: int = 0

    def define(self, names: Iterable[str], where: str) -> None:
        for name in names:
            if not name or name in self.names:
                raise UsageError(f"{where}: the name {name!r} is empty, or already in use")
            self.names.add(name)


def operator_named(name: str, where: str) -> str:
    """The dialect may be left out for ONNX."""
    return one_of(name if "." in name else f"onnx.{name}", SPELLINGS, "op", where)


def read_node(table: Any, scope: Scope, where: str) -> Node:
    spec = convert(table, _NodeSpec, where)
    operator = SPELLINGS[operator_named(spec.op, where)]
    op, attributes, bodies = operator.name, {}, {}
    for key, value in spec.attributes.items():
        name = one_of(key, operator.attributes, f"attribute of {op},", where)
        kind, place = operator.attributes[name], f"{where}: attributes.{name}"
        if kind is Kind.BODY:
            bodies[name] = _body(value, scope, place)
        else:
            attributes[name] = _attribute(kind, operator.words, value, place)
    node = Node(op, tuple(spec.inputs), (), tuple(sorted(attributes.items())))
    if bodies:
        skipped = [""] * (operator.data_position - len(spec.inputs))
        node = capturing(node, spec.inputs + skipped, bodies)
        if not node.inputs[operator.data_position :]:
            raise UsageError(f"{where}: {op} must be given a value, or its body must read one")
    _require_inputs(operator, node.inputs, scope.names, where)
    outputs = spec.outputs or [spec.output]
    if (spec.output and spec.outputs) or (len(outputs) > 1 and not operator.has_many_outputs):
        raise UsageError(f"{where}: give one `output`, or `outputs` if {op} has several")
    scope.define(outputs, f"{where}: output")
    return node._replace(outputs=tuple(outputs))


def _require_inputs(
    operator: Spelling, inputs: tuple[str, ...], defined: Collection[str], where: str
) -> None:
    op, most = operator.name, len(operator.parameters)
    if len(inputs) > most and not operator.is_variadic:
        raise UsageError(f"{where}: inputs: {op} takes at most {most}, not {len(inputs)}")
    if operator.is_variadic and "" in inputs[most - 1 :]:
        raise UsageError(f"{where}: inputs: {op} cannot skip an input")
    for position, each in enumerate(operator.inputs):
        if each.occurs != "optional" and not any(inputs[position : position + 1]):
            raise UsageError(f"{where}: {op} needs the input `{each.name}`")
    for name in {*inputs}.difference(defined, [""]):
        raise UsageError(f"{where}: inputs: {name!r} is no input, constant or earlier output")


def _body(table: Any, outer: Scope, where: str) -> Body:
    spec = convert(table, _BodySpec, where)
    if outer.depth == _MOST_DEPTH or len(spec.node) > MOST_NODES:
        raise UsageError(f"{where}: the limit is {MOST_NODES} nodes, and {_MOST_DEPTH} levels")
    scope = outer._replace(names={*outer.names}, depth=outer.depth + 1)
    scope.define([*spec.inputs, *spec.constants], where)
    constants = []
    for name, written in spec.constants.items():
        tensor, form, *_ = scope.read_constant(written, f"{where}: constants.{name}")
        constants.append(Constant(name, tensor, form == "node"))
    nodes = [read_node(n, scope, f"{where}: node {at}") for at, n in enumerate(spec.node, 1)]
    if not all(node.op.startswith("onnx.") for node in nodes):
        raise UsageError(f"{where}: a body takes only ONNX's operators")
    computed = {name for node in nodes for name in node.outputs}
    if not spec.outputs or not computed.issuperset(spec.outputs):
        raise UsageError(f"{where}: `outputs` must name outputs of the body's own nodes")
    inputs, outputs = (tuple(map(Port, names)) for names in (spec.inputs, spec.outputs))
    return Body(tuple(nodes), inputs, (), tuple(constants), outputs)


def _attribute(
    kind: Kind, words: Iterable[str], value: Any, where: str
) -> str | int | tuple[int, ...]:
    if kind is Kind.TEXT:
        return convert(value, str, where)
    if kind is Kind.WORD:
        word = convert(value, str, where).lower()
        return next((each for each in words if each.lower() == word), word)
    if kind in (Kind.INTEGERS, Kind.AXES) or (kind is Kind.MASK and isinstance(value, list)):
        return tuple(_int64(each, where) for each in convert(value, list[int], where))
    return int(value) if isinstance(value, bool) else _int64(convert(value, int, where), where)


def _int64(value: int, where: str) -> int:
    if not INT64_MIN <= value <= INT64_MAX:
        raise UsageError(f"{where}: a number must fit in an int64, from -2^63 to 2^63 - 1")
    return value
