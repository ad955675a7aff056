"""Replace each call of a model-local function by the function's nodes."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import onnx
from onnx import helper

Attributes: TypeAlias = dict[str, onnx.AttributeProto]


class FunctionCall(NamedTuple):
    function: onnx.FunctionProto
    node: onnx.NodeProto
    # Shared by all calls in one model.
    memory: dict[Any, Any]


# Says what the attribute references in a function stand for at one call.
Binder: TypeAlias = Callable[[FunctionCall], Attributes]


def bind_attributes(call: FunctionCall) -> Attributes:
    return {each.name: each for each in (*call.function.attribute_proto, *call.node.attribute)}


def inline_functions(model: onnx.ModelProto, bind: Binder) -> onnx.GraphProto:
    """Return the model's graph without calls. The model is not changed."""
    if not model.functions:
        return model.graph
    functions = {(each.domain, each.name, each.overload): each for each in model.functions}
    memory: dict[Any, Any] = {}
    numbers = itertools.count()

    def expand(nodes: list[onnx.NodeProto], depth: int) -> Iterator[onnx.NodeProto]:
        if depth > len(functions):
            raise ValueError("a function must not call itself")
        for node in nodes:
            if function := functions.get((node.domain, node.op_type, node.overload)):
                attributes = bind(FunctionCall(function, node, memory))
                prefix = f"<call {next(numbers)}>"
                yield from expand(_instantiate(function, node, attributes, prefix), depth + 1)
            else:
                for body in _bodies(node):
                    expand_within(body, depth)
                yield node

    def expand_within(graph: onnx.GraphProto, depth: int) -> None:
        nodes = list(expand(list(map(copy.deepcopy, graph.node)), depth))
        del graph.node[:]
        graph.node.extend(nodes)

    graph = copy.deepcopy(model.graph)
    expand_within(graph, 0)
    return graph


def _bodies(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _instantiate(
    function: onnx.FunctionProto, call: onnx.NodeProto, attributes: Attributes, prefix: str
) -> list[onnx.NodeProto]:
    if len(call.input) > len(function.input) or len(call.output) > len(function.output):
        raise ValueError(f"a call of {function.name} has too many inputs or outputs")
    names = {"": "", **dict(itertools.zip_longest(function.input, call.input, fillvalue=""))}
    copies = []
    for formal, actual in zip(function.output, call.output, strict=False):
        # An output that is also an input, or is listed twice, already has a name.
        if actual and names.setdefault(formal, actual) != actual:
            copies.append(helper.make_node("Identity", [names[formal]], [actual]))
    nodes = list(map(copy.deepcopy, function.node))
    for node in nodes:
        _substitute(node, lambda name: names.get(name, prefix + name), attributes)
    return nodes + copies


def _substitute(node: onnx.NodeProto, rename: Callable[[str], str], attributes: Attributes) -> None:
    node.input[:] = list(map(rename, node.input))
    node.output[:] = list(map(rename, node.output))
    # Bodies come first, because one that the caller passes in keeps the caller's names.
    for body in _bodies(node):
        for value in (*body.input, *body.output):
            value.name = rename(value.name)
        for tensor in body.initializer:
            tensor.name = rename(tensor.name)
        for inner in body.node:
            _substitute(inner, rename, attributes)
    for position, attribute in reversed(list(enumerate(node.attribute))):
        name, reference = attribute.name, attribute.ref_attr_name
        if reference in attributes:
            attribute.CopyFrom(attributes[reference])
            attribute.name = name
        elif reference:
            # With no value given, the operator's own default applies.
            del node.attribute[position]
