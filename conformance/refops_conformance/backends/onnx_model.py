"""Write a graph as an ONNX model. Another dialect's nodes get a domain of its name.

Fields are filled in place, which takes less than half the time of `onnx.helper`'s copies.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import onnx
from onnx import helper

from refops_conformance.graph import Graph, Port, Tensor, UsageError
from refops_conformance.graph.packing import pack
from refops_conformance.graph.tensors import ONNX_TYPE


def to_model(graph: Graph) -> onnx.ModelProto:
    """This runs among a runtime's own calls, and our mistake must not read as theirs."""
    try:
        return _model(graph)
    except Exception as error:
        ops = ", ".join(node.op for node in graph.nodes)
        raise UsageError(f"refops could not write a model of {ops}: {error!r}") from error


def _model(graph: Graph) -> onnx.ModelProto:
    model = onnx.ModelProto(ir_version=_ir_version(graph.opset), producer_name="refops")
    model.opset_import.add(domain="", version=graph.opset)
    body = model.graph
    body.name = "case"
    used = {name for node in graph.nodes for name in node.inputs} | {p.name for p in graph.outputs}
    for name, tensor, as_node in graph.constants:
        if name not in used:
            continue
        if as_node:
            constant = body.node.add(op_type="Constant", output=[name], name=f"Constant_{name}")
            value = constant.attribute.add(name="value", type=onnx.AttributeProto.TENSOR)
            write_tensor(value.t, name, tensor)
        else:
            write_tensor(body.initializer.add(), name, tensor)
    for name, tensor in graph.defaults:
        write_tensor(body.initializer.add(), name, tensor)
    for op, inputs, outputs, attributes in graph.nodes:
        dialect, _, op_type = op.partition(".")
        node = body.node.add(op_type=op_type, input=inputs, output=outputs)
        if dialect != "onnx":
            node.domain = dialect
            if all(imported.domain != dialect for imported in model.opset_import):
                model.opset_import.add(domain=dialect, version=1)
        node.name = f"{op_type}_{outputs[0]}"
        node.attribute.extend(_attribute(name, value) for name, value in attributes)
    _declare(body.input, graph.inputs)
    _declare(body.output, graph.outputs)
    return model


def write_tensor(proto: onnx.TensorProto, name: str, tensor: Tensor) -> None:
    proto.name, proto.data_type = name, ONNX_TYPE[tensor.dtype]
    proto.dims.extend(tensor.shape)
    if isinstance(tensor.data, bytes):
        proto.raw_data = pack(tensor.data, tensor.dtype)
    else:
        proto.string_data.extend(text.encode() for text in tensor.data)


@cache
def _ir_version(opset: int) -> int:
    """The oldest IR that has the opset; from 4 on, an initializer need not be an input."""
    versions = [row[1] for row in helper.VERSION_TABLE if row[2] >= opset]
    return max(4, min(versions, default=onnx.IR_VERSION))


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, tuple):
        return onnx.AttributeProto(name=name, type=onnx.AttributeProto.INTS, ints=value)
    return helper.make_attribute(name, value)


def _declare(declarations: Any, ports: Iterable[Port]) -> None:
    for name, dtype, dims in ports:
        tensor_type = declarations.add(name=name).type.tensor_type
        tensor_type.elem_type = ONNX_TYPE[dtype]
        tensor_type.shape.SetInParent()
        add_dim = tensor_type.shape.dim.add
        for dim in dims:
            if dim is None:
                add_dim()
            elif isinstance(dim, str):
                add_dim(dim_param=dim)
            else:
                add_dim(dim_value=dim)
