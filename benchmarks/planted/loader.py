"""Turn a ModelProto into a Graph."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from planted.functions import Binder, bind_attributes, inline_functions
from planted.graph import Array, Graph, Node, Shape
from planted.kernels import CONTROL_OPERATORS, KERNELS, OPERATORS
from planted.signature import signature_of

OPSETS = range(1, 30)
_DEFAULT_DOMAIN = ("", "ai.onnx")
_CONSTANT_FORMS = {
    "value": None,
    **dict.fromkeys(("value_int", "value_ints"), "int64"),
    **dict.fromkeys(("value_float", "value_floats"), "float32"),
}


def load(model: onnx.ModelProto, bind: Binder = bind_attributes) -> Graph:
    # A model that only calls functions need not import the default domain itself.
    imports = [*model.opset_import, *(o for each in model.functions for o in each.opset_import)]
    opset = next((o.version for o in imports if o.domain in _DEFAULT_DOMAIN), None)
    if opset is None or opset not in OPSETS:
        raise NotImplementedError(f"opset is {opset}; {OPSETS[0]} to {OPSETS[-1]} are supported")
    graph = _graph(inline_functions(model, bind), opset)
    for name, dtype in graph.inputs.items():
        if dtype is None:
            raise ValueError(f"input {name!r} is not a tensor with an element type")
    if graph.captures:
        raise ValueError(f"nothing computes {graph.captures} before they are read")
    return graph


def _graph(proto: onnx.GraphProto, opset: int) -> Graph:
    graph = Graph(outputs=[value.name for value in proto.output])
    graph.output_types = {value.name: _declared(value) for value in proto.output}
    for value in proto.input:
        graph.inputs[value.name], shape = _declared(value)
        if shape is not None:
            graph.shapes[value.name] = shape
    for tensor in proto.initializer:
        store = graph.defaults if tensor.name in graph.inputs else graph.constants
        store[tensor.name] = _array(tensor)
    for node in proto.node:
        _add_node(graph, node, opset)
    graph.shapes.update((name, array.shape) for name, array in graph.constants.items())
    graph.captures = _undefined(graph)
    return graph


def _declared(value: onnx.ValueInfoProto) -> tuple[np.dtype[Any] | None, Shape | None]:
    tensor = value.type.tensor_type
    dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type) if tensor.elem_type else None
    shape = tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim)
    return dtype, shape if tensor.HasField("shape") else None


def _add_node(graph: Graph, proto: onnx.NodeProto, opset: int) -> None:
    op = proto.op_type
    if proto.domain not in _DEFAULT_DOMAIN or (op != "Constant" and op not in KERNELS):
        raise NotImplementedError(f"operator {op} of domain {proto.domain!r} is not supported")
    if not proto.output:
        raise ValueError(f"{op} must have an output")
    attributes = {attribute.name: _attribute(attribute, opset) for attribute in proto.attribute}
    if op == "Constant":
        graph.constants[proto.output[0]] = _constant(attributes)
        graph.from_constant_nodes.add(proto.output[0])
        return
    node = Node(op, list(proto.input), proto.output[0], attributes, opset, tuple(proto.output[1:]))
    if op in OPERATORS:
        OPERATORS[op].check(node)
    elif op in CONTROL_OPERATORS:
        # Their variadic inputs differ in type, which a signature cannot check.
        signature_of(op, opset).check_form(proto)
        node.captures = tuple(sorted({n for body in node.bodies.values() for n in body.captures}))
    else:
        node.signature = signature_of(op, opset)
        node.signature.check_form(proto)
    graph.nodes.append(node)


def _constant(attributes: dict[str, Any]) -> Array:
    for name, dtype in _CONSTANT_FORMS.items():
        if name in attributes:
            return np.asarray(attributes[name], dtype)
    raise NotImplementedError(f"Constant is not supported with the attributes {list(attributes)}")


def _attribute(attribute: onnx.AttributeProto, opset: int) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto):
        return _array(value)
    if isinstance(value, onnx.GraphProto):
        return _graph(value, opset)
    return value.decode() if isinstance(value, bytes) else value


def _array(tensor: onnx.TensorProto) -> Array:
    # The copy is writable, as a native runtime's weights are.
    return np.array(numpy_helper.to_array(tensor))


def _undefined(graph: Graph) -> list[str]:
    """Return the names that a graph reads before it defines them."""
    defined, missing = {"", *graph.inputs, *graph.constants}, set[str]()
    for node in graph.nodes:
        missing.update(set(node.reads) - defined)
        defined.update(node.outputs)
    return sorted(missing | (set(graph.outputs) - defined))
