"""A piece of a model as a case, if the oracle has all its operators."""

import math
from collections import ChainMap

import onnx
from onnx import numpy_helper

from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.tensors import ALL_DTYPES, ALL_FLOATS, FLOATS, tensor_of, to_tensor
from refops_conformance.models.cutting import CUT_PREFIX, Piece
from refops_conformance.models.scope import READABLE, call_of, declared_operand, op_of, opset_of
from refops_conformance.operators.shared import stand_ins
from refops_conformance.spec.builder import GraphBuilder, Source, inputs_of
from refops_conformance.spec.record import Role
from refops_conformance.spec.values import distinct

_MOST_BOUNDS = 16  # integers in a list that arguments are made from; a longer one may be a weight
_LISTED = {
    "value_int": "int64",
    "value_ints": "int64",
    "value_float": "float32",
    "value_floats": "float32",
}


def as_case(piece: Piece, is_plain: bool) -> Case | None:
    """With `is_plain`, the data counts up from 1, and so holds nothing of the model's."""
    model, builder = piece.model, GraphBuilder(opset_of(piece.model))
    sources, names = _sources(piece), {"": ""}
    for node in (node for node in model.graph.node if node.output[0] not in sources):
        if op_of(node) not in READABLE:
            return None
        call, obstacle = call_of(node, ChainMap(), builder.opset)
        if obstacle or not names.keys() | sources.keys() >= {*node.input}:
            return None
        inputs = []
        for position, operand in enumerate(call.operands):
            parameter = call.spelling.input(position)
            wanted = "data" if parameter.role is Role.DATA else parameter.name
            if operand and operand.value:  # an attribute, at this opset
                inputs.append(builder.give(wanted, Source(operand.value, "initializer")))
                continue
            if (name := node.input[position]) not in names:
                names[name] = builder.give(wanted, sources[name])
            inputs.append(names[name])
        # The oracle does not judge a Neg that meets a zero.
        beside = piece.feeds.get(node.name) or piece.wanted.get(node.name)
        is_abs = is_plain and node.name.startswith(CUT_PREFIX) and beside and beside.dtype in FLOATS
        builder.add(stand_ins.STAND_IN if is_abs else call.op, *inputs, **call.all_attributes)
        names.update(zip(node.output, builder.nodes[-1].outputs, strict=False))
    if is_plain:
        _count_up(builder)
    outputs = [names[name] for name in piece.wanted if name in names]
    return builder.case(*outputs) if len(outputs) == len(piece.wanted) > 0 else None


def _sources(piece: Piece) -> dict[str, Source]:
    graph, found = piece.model.graph, {}
    for tensor in graph.initializer:
        found[tensor.name] = Source(to_tensor(numpy_helper.to_array(tensor)), "initializer")
    for node in graph.node:
        if op_of(node) == "onnx.Constant" and (value := _constant(node.attribute[0])):
            found[node.output[0]] = Source(value, "node")
    for port in graph.input:
        dims = declared_operand(port).dims
        if tensor := piece.feeds.get(port.name):
            dims = (None,) * len(tensor.shape) if dims is None else dims
            found[port.name] = Source(tensor, "input", None if dims == tensor.shape else dims)
        else:
            default = found[port.name].tensor
            found[port.name] = Source(default, "input", None, default)
    return {name: each for name, each in found.items() if each.tensor.dtype in ALL_DTYPES}


def _constant(attribute: onnx.AttributeProto) -> Tensor | None:
    value = onnx.helper.get_attribute_value(attribute)
    if attribute.name in _LISTED:
        return tensor_of(value, _LISTED[attribute.name])
    return to_tensor(numpy_helper.to_array(value)) if attribute.name == "value" else None


def is_like_a_weight(tensor: Tensor) -> bool:
    return tensor.dtype in (*ALL_FLOATS, "string") or math.prod(tensor.shape) > _MOST_BOUNDS


def _count_up(builder: GraphBuilder) -> None:
    others = {
        n for node in builder.nodes for n in node.inputs if n not in inputs_of(node, Role.DATA)
    }
    for node in reversed(builder.nodes):  # what an index is computed from is no data either
        others.update(node.inputs if others.intersection(node.outputs) else ())
    first = 1
    for name, source in builder.sources.items():
        dtype, shape, _ = source.tensor
        if name not in others and is_like_a_weight(source.tensor):
            plain = distinct(dtype, shape, first)
            builder.sources[name] = source._replace(tensor=plain, default=source.default and plain)
            first += 10
