"""The model that a backend got, in ONNX's text syntax."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from refops_conformance.graph import Graph, Port, Tensor
from refops_conformance.graph.tensors import NARROW, to_array
from refops_conformance.reports.repro.literals import array, escaped, listed, numbers, quoted
from refops_conformance.triage.formulas import MOST_SHORT

if TYPE_CHECKING:
    import onnx

_TYPES = {"float32": "float", "float64": "double"}
_TYPE_NAMES = _TYPES | {dtype: dtype.replace("_", "") for dtype in NARROW}
_TYPE_NAMES |= {"float4_e2m1fn": "float4e2m1", "float8_e8m0fnu": "float8e8m0"}
_LONGEST_LINE = 96


def model_lines(graph: Graph) -> list[str]:
    """Return statements that build `model`. What the text cannot spell is put in afterwards."""
    from refops_conformance.backends.onnx_model import to_model

    model = to_model(graph)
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
        if node.op_type != "Constant":
            nodes.append(_node(node, map(_attribute, node.attribute)))
        elif text := _tensor(name, tensors[name], " "):
            nodes.append(_node(node, [f"value = {text}"]))
        else:
            given = f'"Constant", [], [{quoted(name)}], {quoted(node.name)}, value={proto(name)}'
            additions.append(f"model.graph.node.insert({position}, onnx.helper.make_node({given}))")
    inputs, outputs = (", ".join(map(_port, ports)) for ports in (graph.inputs, graph.outputs))
    lines = [
        f'<ir_version: {model.ir_version}, producer_name: "{model.producer_name}", '
        f'opset_import: ["": {graph.opset}]>',
        *_filled(f"{model.graph.name} ({inputs})", f"=> ({outputs})"),
        *([f"<{', '.join(initializers)}>"] if initializers else []),
    ]
    lines[-1] += " {"
    text = "\n".join(map(escaped, [*lines, *(f"  {node}" for node in nodes), "}"]))
    return [f'model = onnx.parser.parse_model("""\n{text}""")', *additions]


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


def _node(node: "onnx.NodeProto", attributes: Iterable[str]) -> str:
    given, inputs = ", ".join(attributes), ", ".join(map(_name, node.input))
    call = f"{node.op_type}{f'<{given}>' if given else ''}({inputs})"
    return f"[{_name(node.name)}] {', '.join(map(_name, node.output))} = {call}"


def _attribute(attribute: "onnx.AttributeProto") -> str:
    if attribute.type == attribute.INTS:
        return f"{attribute.name}{'' if attribute.ints else ': ints'} = {list(attribute.ints)}"
    if attribute.type == attribute.FLOAT:
        return f"{attribute.name} = {attribute.f:.9e}"
    is_text = attribute.type == attribute.STRING
    return f"{attribute.name} = {_string(attribute.s.decode()) if is_text else attribute.i}"
