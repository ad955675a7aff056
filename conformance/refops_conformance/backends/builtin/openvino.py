from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from refops_conformance.backends.asking import (
    Declined,
    Malformed,
    as_list,
    ask,
    ask_for,
    of_type,
    require_overrides,
)
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run
from refops_conformance.backends.native_graph import declared_inputs, walk
from refops_conformance.backends.openvino_calls import FUNCTIONS, python_call
from refops_conformance.backends.raw_memory import array_from
from refops_conformance.graph import Graph
from refops_conformance.graph.packing import pack
from refops_conformance.graph.tensors import FROM_ML_DTYPES, NUMPY_DTYPE

SPEC = BackendSpec(
    "OpenVINO: its own operators, and ONNX through its importer",
    "openvino",
    "openvino",
    r"No conversion rule found|[Uu]nsupported|do(es)? not support|doesn't support|not supported"
    r"|dtype is supported only for"
    r"|Evaluation failed on",  # the core evaluator has no code for the node
    native=tuple(f"openvino.{op}" for op in ("StridedSlice", *FUNCTIONS)),
    passes_narrow=True,
    may_narrow=True,
    case_fractions=(0.1, 0.04),
    most_graphs=20,
    graphs_per_model=8,
    is_slow=True,
)
# The names in `ov.Type` of the dtypes that the binding passes as raw memory.
RAW_TYPES = {"bfloat16": "bf16", "int4": "i4", "uint4": "u4", "uint2": "u2"}
RAW_TYPES |= {"float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2", "float8_e8m0fnu": "f8e8m0"}
RAW_TYPES |= {"float4_e2m1fn": "f4e2m1"}
MASKS = ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask", "ellipsis_mask")


def load(device: str = "CPU", engine: str = "plugin") -> Modes:
    import openvino as ov

    if engine.lower() not in ("plugin", "evaluator"):
        raise ValueError(f"engine is {engine!r}; it must be plugin or evaluator")
    core, device = cache(ov.Core), device.upper()
    if device != "CPU" and device not in (devices := core().available_devices):
        raise ValueError(f"device is {device!r}; this machine has {', '.join(devices)}")

    def prepare(model: Model | Graph, parallel: bool) -> Run:
        if isinstance(model, Graph):
            built = _build(ov, model)
            names = _input_names(built, {port.name for port in model.inputs})
        else:
            built = ask(ask(core).read_model, model.SerializeToString())
            names = _input_names(built, {port.name for port in model.graph.input})
            require_overrides(model, names)

        def evaluate(feeds: Feeds) -> list[Any]:
            types = [ask(port.get_element_type) for port in built.outputs]
            outputs = [ask(ov.Tensor, each, [0]) for each in types]
            if not ask(built.evaluate, outputs, [_tensor(ov, feeds[name]) for name in names]):
                raise Declined("the core evaluator declines the model")
            return [_array(ov, tensor) for tensor in outputs]

        if engine.lower() == "evaluator":
            return evaluate
        # Without the hint, a CPU that has bfloat16 computes in that.
        settings: dict[str, Any] = {"INFERENCE_PRECISION_HINT": "f32"}
        if device == "CPU":
            settings |= {"INFERENCE_NUM_THREADS": 4 if parallel else 1, "ENABLE_CPU_PINNING": False}
        request = ask(ask(ask(core).compile_model, built, device, settings).create_infer_request)

        def infer(feeds: Feeds) -> list[Any]:
            for position, name in enumerate(names):
                ask(request.set_input_tensor, position, _tensor(ov, feeds[name]))
            ask(request.infer)
            return [_array(ov, tensor) for tensor in as_list(ask_for(request, "output_tensors"))]

        return infer

    return {"": prepare}


def _input_names(built: Any, given: set[str]) -> list[str]:
    """The importer may name a parameter after a node, and keep our name only for its tensor."""
    names = []
    for parameter, port in zip(ask(built.get_parameters), built.inputs, strict=False):
        own = ask(parameter.get_friendly_name)
        found = {own} & given or ask(port.get_names) & given
        if not found:
            raise Malformed(f"the model has gained an input, {own!r}")
        names.append(min(found))
    return names


def _type(ov: Any, dtype: Any) -> Any:
    if dtype.kind == "c":
        raise Declined("OpenVINO has no tensors of complex numbers")
    if dtype.kind == "O":
        return ov.Type.string
    if dtype.name not in FROM_ML_DTYPES:
        return ask(ov.Type, dtype)
    if not hasattr(ov.Type, RAW_TYPES.get(dtype.name, "")):
        raise Declined(f"OpenVINO has no tensors of {dtype.name}")
    return getattr(ov.Type, RAW_TYPES[dtype.name])


def _tensor(ov: Any, array: Any) -> Any:
    tensor = ask(ov.Tensor, _type(ov, array.dtype), ov.Shape(array.shape))
    if array.dtype != object:
        data = ask_for(tensor, "data")
        data[...] = np.ndarray(data.shape, data.dtype, pack(array.tobytes(), array.dtype.name))
    elif any(text.endswith("\0") for text in array.flat):
        raise Declined("a limit of the Python binding: it drops a NUL at the end of a string")
    elif array.size:
        ask(ov.Tensor.str_data.__set__, tensor, array.ravel().tolist())
    return tensor


def _array(ov: Any, tensor: Any) -> Any:
    element_type = ask_for(of_type(ov.Tensor, tensor), "element_type")
    if element_type == ov.Type.string:
        return ask_for(tensor, "str_data")
    array = np.array(ask_for(tensor, "data"))
    for dtype, name in RAW_TYPES.items():
        if element_type == getattr(ov.Type, name, ov.Type.string):
            return array_from(array.tobytes(), ask_for(tensor, "shape"), NUMPY_DTYPE[dtype])
    return array


def _build(ov: Any, model: Graph) -> Any:
    # The length of split_lengths cannot be open, as it says how many outputs there are.
    fixed = {n.inputs[1]: [len(n.outputs)] for n in model.nodes if n.op.endswith("VariadicSplit")}
    inputs = {
        name: ask(
            ov.opset15.parameter,
            ov.PartialShape(fixed.get(name, dims)),
            _type(ov, dtype),
            name=name,
        )
        for name, (dtype, dims) in declared_inputs(model).items()
    }

    def apply(op: str, *given: Any, **attributes: Any) -> Any:
        if op != "StridedSlice":
            opset, function, arguments, named = python_call(op, given, attributes, lambda x: x)
            node = ask(getattr(getattr(ov, opset), function), *arguments, **named)
            return as_list(ask(node.outputs)) if op == "VariadicSplit" else node
        masks = [attributes.get(name, 0) for name in MASKS]
        count = ask(ask(given[1].get_output_partial_shape, 0).__getitem__, 0).get_min_length()
        lengths = [len(mask) for mask in masks if isinstance(mask, list)]
        bits = range(max(lengths or [count, *(mask.bit_length() for mask in masks)]))
        lists = [m if isinstance(m, list) else [m >> bit & 1 for bit in bits] for m in masks]
        factory = ask(ov.utils.node_factory.NodeFactory, "opset1")
        return ask(factory.create, op, list(given), dict(zip(MASKS, lists, strict=True)))

    outputs = walk(model, inputs, lambda _, array: ask(ov.op.Constant, _tensor(ov, array)), apply)
    return ask(ov.Model, outputs, list(inputs.values()))
