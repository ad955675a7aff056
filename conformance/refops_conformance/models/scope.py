"""What a model fixes of each value and node, in the kit's terms."""

from collections import ChainMap
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import numpy_helper

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import MOST_AXES, NEWEST_OPSET, Dims, Node, Tensor, UsageError
from refops_conformance.graph.tensors import (
    DTYPE_OF_NUMBER,
    NUMBERS,
    index_list,
    tensor_of,
    to_array,
    to_tensor,
)
from refops_conformance.models.loading import MOST_LITERAL_ELEMENTS
from refops_conformance.models.pattern import ModelNode, Operand
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.record import Kind
from refops_conformance.spec.table import compute

Scope: TypeAlias = ChainMap[str, Operand]

ONNX_DOMAINS = ("", "ai.onnx")
_INDEX_DTYPES = ("int64", "int32", "bool")
READABLE = frozenset(op for op, each in SPELLINGS.items() if each.in_models)
CHECKED_IN_MODELS = [op for op, each in SPELLINGS.items() if each.is_onnx and each.generator]
_TYPES = {Kind.INTEGER: int, Kind.AXIS: int, Kind.INTEGERS: tuple, Kind.AXES: tuple, Kind.WORD: str}


def read_scope(graph: onnx.GraphProto, outer: Scope, opset: int, may_override: bool) -> Scope:
    scope = outer.new_child(
        {p.name: declared_operand(p) for p in (*graph.value_info, *graph.output)}
    )
    scope.update({tensor.name: _stored(tensor, "initializer") for tensor in graph.initializer})
    stored = {tensor.name for tensor in graph.initializer}
    for port in graph.input:
        if port.name not in stored:
            scope[port.name] = declared_operand(port)
        elif may_override:  # its value is then only a default, but the one that the model runs with
            scope[port.name] = scope[port.name]._replace(form="input")
    for node in graph.node:
        if node.output and (known := _evaluated(node, scope, opset)):
            scope[node.output[0]] = known
    return scope


def opset_of(model: onnx.ModelProto) -> int:
    return max((o.version for o in model.opset_import if o.domain in ONNX_DOMAINS), default=0)


def op_of(node: onnx.NodeProto) -> str:
    return f"onnx.{node.op_type}" if node.domain in ONNX_DOMAINS else ""


def data_input(node: onnx.NodeProto) -> str:
    return next(iter(node.input[SPELLINGS[op_of(node)].data_position :]), "")


def _dtype(number: int) -> str:
    return DTYPE_OF_NUMBER.get(number, f"type {number}" if number else "")


def declared_operand(port: onnx.ValueInfoProto) -> Operand:
    tensor = port.type.tensor_type
    if not tensor.HasField("shape"):
        return Operand(_dtype(tensor.elem_type))
    dims = [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or None
        for dim in tensor.shape.dim
    ]
    return Operand(_dtype(tensor.elem_type), tuple(dims))


def _stored(tensor: onnx.TensorProto, form: Any) -> Operand:
    dtype, dims = _dtype(tensor.data_type), tuple(n if n >= 0 else None for n in tensor.dims)
    is_read = dtype in _INDEX_DTYPES or (dtype in NUMBERS and {*dims} <= {1})  # a bound or a count
    if tensor.data_location == onnx.TensorProto.EXTERNAL or not is_read:
        return Operand(dtype, dims, None, form)
    try:
        return _known(to_tensor(numpy_helper.to_array(tensor)), form)
    except ValueError:  # its bytes do not match its dims
        return Operand(dtype, dims, None, form)


def _known(tensor: Tensor, form: Any = "initializer") -> Operand:
    return Operand(tensor.dtype, tensor.shape, tensor, form)


def _evaluated(node: onnx.NodeProto, scope: Scope, opset: int) -> Operand | None:
    """Return the value of a Constant, or of index arithmetic on constants and static shapes."""
    if op_of(node) == "onnx.Constant" and node.attribute:
        value = node.attribute[0]
        if value.name in ("value_int", "value_ints"):
            numbers = value.ints if value.ints or value.type == value.INTS else value.i
            return _known(tensor_of(numbers, "int64"), "node")
        return _stored(value.t, "node") if value.name == "value" else None
    if op_of(node) not in READABLE:
        return None
    call, obstacle = call_of(node, scope, opset)
    first = next(iter(call.operands), None)
    if obstacle or first is None:
        return None
    is_measured = call.spelling.reads_only_shape and first.is_static
    if call.outputs > 1 or not (is_measured or all(each.value for each in call.by_name.values())):
        return None
    names = tuple(str(i) if operand else "" for i, operand in enumerate(call.operands))
    values = {
        n: to_array(o.value) for n, o in zip(names, call.operands, strict=True) if o and o.value
    }
    try:
        if is_measured:
            dims: Any = first.dims
            values["0"] = np.broadcast_to(np.float32(0), dims)
        result = compute(Node(call.op, names, ("",), call.attributes), opset, values)
    except (InvalidArgument, UnspecifiedResult, UsageError, ValueError):
        return None
    if not isinstance(result, np.ndarray) or result.dtype.name not in _INDEX_DTYPES:
        return None
    # What follows from an input's default can be overridden too.
    is_open = not is_measured and any(each.form == "input" for each in call.operands if each)
    form = "input" if is_open else "initializer"
    return _known(to_tensor(result), form) if result.size <= MOST_LITERAL_ELEMENTS else None


def call_of(node: onnx.NodeProto, scope: Scope, opset: int) -> tuple[ModelNode, str]:
    """Return the node as the kit spells it, and what the kit cannot express of it."""
    op = op_of(node)
    given = {attribute.name: _attribute(attribute) for attribute in node.attribute}
    operands = [scope.get(name, Operand()) if name else None for name in node.input]
    spelling = SPELLINGS[op]
    for each in spelling.inputs:
        value = (
            given.pop(each.attribute or each.name, None) if opset < each.attribute_before else None
        )
        if isinstance(value, tuple):
            operands.append(_known(index_list(value)))
        elif isinstance(value, float):
            operands.append(_known(tensor_of(value, "float32")))
    symbols: dict[object, str] = {}
    operands = [each and each._replace(dims=_renamed(each.dims, symbols)) for each in operands]
    call = ModelNode(
        op,
        opset,
        tuple(operands),
        tuple(sorted(given.items(), key=str)),
        len(node.output) if spelling.has_many_outputs else 1,
    )
    return call, _obstacle(call)


def _attribute(attribute: onnx.AttributeProto) -> str | float | tuple[int, ...] | None:
    if attribute.type == attribute.FLOAT:
        return float(attribute.f)
    if attribute.type == attribute.STRING:
        return attribute.s.decode(errors="replace")
    if attribute.type == attribute.INTS:
        return tuple(attribute.ints)
    return attribute.i if attribute.type == attribute.INT else None


def _renamed(dims: Dims | None, symbols: dict[object, str]) -> Dims | None:
    """Number the symbols in order, so that nodes which differ only in their names are alike."""
    if dims is None:
        return None
    return tuple(
        dim if isinstance(dim, int | None) else symbols.setdefault(dim, f"n{len(symbols) + 1}")
        for dim in dims
    )


def _obstacle(call: ModelNode) -> str:
    operator, operands = SPELLINGS[call.op], call.operands
    required, most = len(operator.required), len(operator.parameters)
    if not 1 <= call.opset <= NEWEST_OPSET:
        return f"refops knows the opsets up to {NEWEST_OPSET}, and the model has {call.opset}"
    if operator.is_variadic:
        required = most = max(len(operands), 1)
    if not call.outputs:
        return "it has no output"
    if not required <= len(operands) <= most or not all(operands[:required]):
        return "it has inputs that the operator does not take, or lacks some"
    for name, value in call.attributes:
        if name not in operator.attributes or type(value) is not _TYPES[operator.attributes[name]]:
            return f"the operator has no such attribute as {name!r}"
    for operand in filter(None, operands):
        if operand.dtype.startswith("type"):
            return f"refops has no tensors of ONNX's {operand.dtype}"
        if len(operand.dims or ()) > MOST_AXES:
            return f"a tensor has more than {MOST_AXES} axes"
    return ""
