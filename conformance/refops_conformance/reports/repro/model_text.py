"""The model that a backend got, in ONNX's text syntax."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from refops_conformance.formats.tensors import packed
from refops_conformance.graph import Graph, Port, Tensor
from refops_conformance.graph.tensors import DTYPE_OF_NUMBER, NARROW, to_array
from refops_conformance.reports.repro.literals import array, escaped, listed, numbers, quoted
from refops_conformance.triage.formulas import MOST_SHORT

if TYPE_CHECKING:
    import onnx

_TYPES = {"float32": "float", "float64": "double"}
_TYPE_NAMES = _TYPES | {dtype: dtype.replace("_", "") for dtype in NARROW}
_TYPE_NAMES |= {"float4_e2m1fn": "float4e2m1", "float8_e8m0fnu": "float8e8m0"}
_LONGEST_LINE = 96


class _NoText(Exception):
    """A body has a tensor that the text cannot spell."""


def model_lines(graph: Graph) -> list[str]:
    """Return statements that build `model`. What the text cannot spell is put in afterwards."""
    from refops_conformance.backends.onnx_model import to_model

    model = to_model(graph)
    try:
        return _as_text(graph, model)
    except _NoText:
        stored = packed(model.SerializeToString())
        return [f'model = onnx.load_from_string(zlib.decompress(base64.b64decode("{stored}")))']


def _as_text(graph: Graph, model: "onnx.ModelProto") -> list[str]:
    tensors = {name: tensor for name, tensor, _ in graph.constants} | dict(graph.defaults)
    initializers, nodes, additions = [], [], []

    def proto(name: str) -> str:
        return f"onnx.numpy_helper.from_array({array(tensors[name])}, {quoted(name)})"

    for position, stored in enumerate(model.graph.initializer):
        if text := _tensor(stored.name, tensors[stored.name], " = "):
            initializers.append(text)
        else:
            additions.append(f"model.graph.initializer.insert({position}, {proto(stored.name)})")
    for position, node in enumerate(model.graph.node):
        name = node.output[0]
        if node.op_type != "Constant" or _tensor(name, tensors[name], " "):
            nodes.append(_node(node))
        else:
            given = f'"Constant", [], [{quoted(name)}], {quoted(node.name)}, value={proto(name)}'
            additions.append(f"model.graph.node.insert({position}, onnx.helper.make_node({given}))")
    inputs, outputs = (", ".join(map(_port, ports)) for ports in (graph.inputs, graph.outputs))
    lines = [
        f'<ir_version: {model.ir_version}, producer_name: "{model.producer_name}", '
        f"{_imports(model.opset_import)}>",
        *_filled(f"{model.graph.name} ({inputs})", f"=> ({outputs})"),
        *([f"<{', '.join(initializers)}>"] if initializers else []),
    ]
    lines[-1] += " {"
    lines += [*_indented(nodes), "}", *(line for f in model.functions for line in _function(f))]
    text = "\n".join(map(escaped, lines))
    return [f'model = onnx.parser.parse_model("""\n{text}""")', *additions]


def _imports(imports: Iterable["onnx.OperatorSetIdProto"]) -> str:
    return f"opset_import: {listed(f'{_string(i.domain)}: {i.version}' for i in imports)}"


def _indented(nodes: Iterable[list[str]]) -> list[str]:
    return [f"  {line}" for lines in nodes for line in lines]


def _function(function: "onnx.FunctionProto") -> list[str]:
    defaults = (_attribute(each, with_type=True)[0] for each in function.attribute_proto)
    parameters = ", ".join([*function.attribute, *defaults])
    inputs, outputs = (", ".join(map(_name, names)) for names in (function.input, function.output))
    return [
        f"<domain: {_string(function.domain)}, {_imports(function.opset_import)}>",
        f"{function.name} {f'<{parameters}> ' * bool(parameters)}({inputs}) => ({outputs}) {{",
        *_indented(map(_node, function.node)),
        "}",
    ]


def _body(graph: "onnx.GraphProto") -> list[str]:
    def port(value: "onnx.ValueInfoProto") -> str:
        kind = value.type.tensor_type
        if not kind.elem_type:
            return _name(value.name)
        dims = (None,) * len(kind.shape.dim)
        return _port(Port(value.name, DTYPE_OF_NUMBER[kind.elem_type], dims))

    inputs, outputs = (", ".join(map(port, ports)) for ports in (graph.input, graph.output))
    stored = ", ".join(_stored(tensor, " = ") for tensor in graph.initializer)
    head = f"{_name(graph.name)} ({inputs}) => ({outputs}) {f'<{stored}> ' * bool(stored)}{{"
    return [head, *_indented(map(_node, graph.node)), "}"]


def _stored(proto: "onnx.TensorProto", separator: str) -> str:
    tensor = Tensor(DTYPE_OF_NUMBER[proto.data_type], tuple(proto.dims), proto.raw_data)
    if (text := _tensor(proto.name, tensor, separator)) is None:
        raise _NoText
    return text


def _filled(start: str, end: str) -> Iterator[str]:
    yield from [f"{start} {end}"] if len(start + end) < _LONGEST_LINE else [start, f"  {end}"]


def _string(text: str) -> str:
    """Its quotes are never three in a row, so it cannot end the script's string."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _name(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _string(name)


def _port(port: Port) -> str:
    dims = ["?" if d is None else str(d) if isinstance(d, int) else _name(d) for d in port.dims]
    dtype = _TYPE_NAMES.get(port.dtype, port.dtype)
    return f"{dtype}{listed(dims) if dims else ''} {_name(port.name)}"


def _tensor(name: str, tensor: Tensor, separator: str) -> str | None:
    """The parser fills typed fields, not `raw_data`, so only the plainest tensors are left to it.

    OpenVINO, for one, reads an empty tensor differently from each.
    """
    size = math.prod(tensor.shape)
    if tensor.dtype not in (*_TYPES, "int32", "int64") or not 0 < size <= MOST_SHORT:
        return None
    if _name(name) != name:  # the parser takes no quoted name for a Constant's tensor
        return None
    if tensor.dtype in _TYPES:  # older parsers take only normal numbers
        values = to_array(tensor)
        if not (np.isfinite(values) & ((values == 0) | (abs(values) > 1e-37))).all():
            return None
    texts = numbers(tensor)
    declared = _port(Port(name, tensor.dtype, tensor.shape))
    return None if texts is None else f"{declared}{separator}{{{', '.join(texts)}}}"


def _node(node: "onnx.NodeProto") -> list[str]:
    op = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
    lines = [f"[{_name(node.name)}] {', '.join(map(_name, node.output))} = {op}"]
    for position, (first, *rest) in enumerate(map(_attribute, node.attribute)):
        lines[-1] += f"{', ' if position else '<'}{first}"
        lines += rest
    lines[-1] += f"{'>' * bool(node.attribute)}({', '.join(map(_name, node.input))})"
    return lines


def _attribute(attribute: "onnx.AttributeProto", with_type: bool = False) -> list[str]:
    kind, rest = attribute.type, []
    if attribute.ref_attr_name:
        value, with_type = f"@{attribute.ref_attr_name}", True
    elif kind == attribute.GRAPH:
        value, *rest = _body(attribute.g)
    elif kind == attribute.TENSOR:
        value = _stored(attribute.t, " ")
    elif kind == attribute.INTS:
        value, with_type = str(list(attribute.ints)), with_type or not attribute.ints
    elif kind == attribute.FLOAT:
        value = f"{attribute.f:.9e}"
    else:
        value = _string(attribute.s.decode()) if kind == attribute.STRING else str(attribute.i)
    declared = f": {attribute.AttributeType.Name(kind).lower()}" * with_type
    return [f"{attribute.name}{declared} = {value}", *rest]
