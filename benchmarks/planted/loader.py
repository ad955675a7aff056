"""Turn a ModelProto into a Graph."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from planted.graph import Array, Graph, Node
from planted.kernels import KERNELS, OPERATORS
from planted.signature import signature_of

OPSETS = range(1, 30)
_DEFAULT_DOMAIN = ("", "ai.onnx")
_CONSTANT_FORMS = {
    "value": None,
    **dict.fromkeys(("value_int", "value_ints"), "int64"),
    **dict.fromkeys(("value_float", "value_floats"), "float32"),
}


def load(model: onnx.ModelProto) -> Graph:
    opset = next((o.version for o in model.opset_import if o.domain in _DEFAULT_DOMAIN), None)
    if opset is None or opset not in OPSETS:
        raise NotImplementedError(f"opset is {opset}; {OPSETS[0]} to {OPSETS[-1]} are supported")
    graph = Graph(outputs=[value.name for value in model.graph.output])
    for value in model.graph.input:
        _declare_input(graph, value)
    for tensor in model.graph.initializer:
        store = graph.defaults if tensor.name in graph.inputs else graph.constants
        store[tensor.name] = _array(tensor)
    for proto in model.graph.node:
        _add_node(graph, proto, opset)
    graph.shapes.update((name, array.shape) for name, array in graph.constants.items())
    _check_definitions(graph)
    return graph


def _declare_input(graph: Graph, value: onnx.ValueInfoProto) -> None:
    tensor = value.type.tensor_type
    if not tensor.elem_type:
        raise ValueError(f"input {value.name!r} is not a tensor with an element type")
    graph.inputs[value.name] = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if tensor.HasField("shape"):
        graph.shapes[value.name] = tuple(
            dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim
        )


def _add_node(graph: Graph, proto: onnx.NodeProto, opset: int) -> None:
    op = proto.op_type
    if proto.domain not in _DEFAULT_DOMAIN or (op != "Constant" and op not in KERNELS):
        raise NotImplementedError(f"operator {op} of domain {proto.domain!r} is not supported")
    if not proto.output:
        raise ValueError(f"{op} must have an output")
    attributes = {attribute.name: _attribute(attribute) for attribute in proto.attribute}
    if op == "Constant":
        graph.constants[proto.output[0]] = _constant(attributes)
        graph.from_constant_nodes.add(proto.output[0])
        return
    node = Node(op, list(proto.input), proto.output[0], attributes, opset, tuple(proto.output[1:]))
    if op in OPERATORS:
        OPERATORS[op].check(node)
    else:
        node.signature = signature_of(op, opset)
        node.signature.check_form(proto)
    graph.nodes.append(node)


def _constant(attributes: dict[str, Any]) -> Array:
    for name, dtype in _CONSTANT_FORMS.items():
        if name in attributes:
            return np.asarray(attributes[name], dtype)
    raise NotImplementedError(f"Constant is not supported with the attributes {list(attributes)}")


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto):
        return _array(value)
    return value.decode() if isinstance(value, bytes) else value


def _array(tensor: onnx.TensorProto) -> Array:
    # The copy is writable, as a native runtime's weights are.
    return np.array(numpy_helper.to_array(tensor))


def _check_definitions(graph: Graph) -> None:
    defined = {"", *graph.inputs, *graph.constants}
    for node in graph.nodes:
        if not defined.issuperset(node.inputs):
            raise ValueError(f"{node.op} reads undefined {sorted(set(node.inputs) - defined)}")
        defined.update(node.outputs)
    if not defined.issuperset(graph.outputs):
        raise ValueError(f"nothing computes the outputs {sorted(set(graph.outputs) - defined)}")
