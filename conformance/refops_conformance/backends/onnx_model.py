"""Write a graph as an ONNX model. Another dialect's nodes get a domain of its name.

Fields are filled in place, which takes less than half the time of `onnx.helper`'s copies.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import onnx
from onnx import helper

from refops_conformance.backends.functions import (
    LOCAL,
    Attributes,
    LocalCall,
    LocalFunction,
    Reference,
    local_functions,
)
from refops_conformance.graph import PRODUCER, Body, Graph, Node, Port, Tensor, UsageError
from refops_conformance.graph.bodies import FUNCTION, every_node, own_inputs, with_outer_names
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
    if graph.serialized:
        return onnx.load_from_string(graph.serialized)
    model = onnx.ModelProto(ir_version=_ir_version(graph.opset), producer_name=PRODUCER)
    model.opset_import.add(domain="", version=graph.opset)
    _Writer(model, graph).write(model.graph, "case", graph)
    for name, tensor in graph.defaults:
        write_tensor(model.graph.initializer.add(), name, tensor)
    return model


class _Writer:
    def __init__(self, model: onnx.ModelProto, graph: Graph) -> None:
        self._model, self._graph = model, graph
        self._functions: dict[Attributes, LocalCall] = {}

    def write(self, proto: onnx.GraphProto, title: str, graph: Graph | Body) -> None:
        proto.name = title
        used = {name for node in graph.nodes for name in node.inputs}
        used |= {port.name for port in graph.outputs}
        for name, tensor, as_node in graph.constants:
            if name in used and as_node:
                _add_constant(proto.node, name, tensor)
            elif name in used:
                write_tensor(proto.initializer.add(), name, tensor)
        for node in graph.nodes:
            self._add(proto.node, node)
        declare(proto.input, graph.inputs)
        declare(proto.output, graph.outputs)

    def _add(self, nodes: Any, node: Node) -> None:
        op, inputs, outputs, attributes = node
        dialect, _, op_type = op.partition(".")
        if op == FUNCTION:
            dialect, (op_type, attributes) = LOCAL, self._call(node)
        proto = nodes.add(op_type=op_type, input=inputs, output=outputs)
        if dialect != "onnx":
            proto.domain = dialect
            if all(imported.domain != dialect for imported in self._model.opset_import):
                self._model.opset_import.add(domain=dialect, version=1)
        proto.name = f"{op_type}_{outputs[0]}"
        for name, value in attributes:
            if type(value) is Body:
                del proto.input[len(own_inputs(node)) :]
                inner = proto.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
                self.write(inner, f"{name}_{outputs[0]}", with_outer_names(node)[name])
            else:
                proto.attribute.append(_attribute(name, value))

    def _call(self, node: Node) -> LocalCall:
        if not self._functions:
            functions, self._functions = local_functions(self._graph.nodes)
            for function in functions:
                self._define(function)
        return self._functions[node.attributes]

    def _define(self, function: LocalFunction) -> None:
        body, model = function.body, self._model
        model.ir_version = max(model.ir_version, 9 if function.defaults else 8)
        outputs = [port.name for port in body.outputs]
        proto = onnx.FunctionProto(
            domain=LOCAL, name=function.name, input=body.captured, output=outputs
        )
        proto.opset_import.add(domain="", version=self._graph.opset)
        if any(node.op == FUNCTION for node in every_node(body.nodes)):
            proto.opset_import.add(domain=LOCAL, version=1)
        for name, tensor, _ in body.constants:
            _add_constant(proto.node, name, tensor)
        for node in body.nodes:
            self._add(proto.node, node)
        proto.attribute.extend(function.parameters)
        proto.attribute_proto.extend(_attribute(k, v) for k, v in function.defaults.items())
        model.functions.append(proto)


def _add_constant(nodes: Any, name: str, tensor: Tensor) -> None:
    constant = nodes.add(op_type="Constant", output=[name], name=f"Constant_{name}")
    value = constant.attribute.add(name="value", type=onnx.AttributeProto.TENSOR)
    write_tensor(value.t, name, tensor)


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
    if type(value) is Reference:
        kind = _attribute(name, value.first_value).type
        return onnx.AttributeProto(name=name, ref_attr_name=value.parameter, type=kind)
    if isinstance(value, tuple):
        return onnx.AttributeProto(name=name, type=onnx.AttributeProto.INTS, ints=value)
    return helper.make_attribute(name, value)


def declare(declarations: Any, ports: Iterable[Port]) -> None:
    for name, dtype, dims in ports:
        declaration = declarations.add(name=name)
        if not dtype:  # of a body in a case that has no answer
            continue
        tensor_type = declaration.type.tensor_type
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
