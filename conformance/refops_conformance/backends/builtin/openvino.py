from __future__ import annotations

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from refops_conformance.backends.interface import About, Feeds, Model, Modes, Run
from refops_conformance.backends.native_graph import declared_inputs, walk

ABOUT = About(
    "OpenVINO: its own operators, and ONNX through its importer",
    "openvino",
    "openvino",
    r"No conversion rule found|[Uu]nsupported|does not support|doesn't support|not supported",
    native=(
        "openvino.StridedSlice",
        "openvino.Slice",
        "openvino.SliceScatter",
        "openvino.ScatterNDUpdate",
    ),
    may_narrow=True,
    shares=(0.1, 0.04),
    most_graphs=20,
    merges=8,
    is_slow=True,
)
_MASKS = ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask", "ellipsis_mask")


def load(device: str = "CPU", engine: str = "plugin") -> Modes:
    import openvino as ov

    if engine.lower() not in ("plugin", "evaluator"):
        raise ValueError(f"engine is {engine!r}; it must be plugin or evaluator")
    core, device = cache(ov.Core), device.upper()
    if device != "CPU" and device not in (devices := core().available_devices):
        raise ValueError(f"device is {device!r}; this machine has {', '.join(devices)}")

    def prepare(model: Model, parallel: bool) -> Run:
        is_native = model.graph.node[-1].domain
        built = _build(ov, model) if is_native else core().read_model(model.SerializeToString())
        names = [parameter.get_friendly_name() for parameter in built.get_parameters()]
        given = {port.name for port in model.graph.input}
        names = [
            name if name in given else min(port.get_names() & given)
            for name, port in zip(names, built.inputs, strict=True)
        ]

        def evaluate(feeds: Feeds) -> list[Any]:
            outputs = [ov.Tensor(port.get_element_type(), [0]) for port in built.outputs]
            if not built.evaluate(outputs, [_tensor(ov, feeds[name]) for name in names]):
                raise NotImplementedError("the core evaluator declines the model")
            return [_array(ov, tensor) for tensor in outputs]

        if engine.lower() == "evaluator":
            return evaluate
        # Without the hint, a CPU that has bfloat16 computes in that.
        settings: dict[str, Any] = {"INFERENCE_PRECISION_HINT": "f32"}
        if device == "CPU":
            settings |= {"INFERENCE_NUM_THREADS": 4 if parallel else 1, "ENABLE_CPU_PINNING": False}
        request = core().compile_model(built, device, settings).create_infer_request()

        def infer(feeds: Feeds) -> list[Any]:
            for position, name in enumerate(names):
                request.set_input_tensor(position, _tensor(ov, feeds[name]))
            request.infer()
            return [_array(ov, tensor) for tensor in request.output_tensors]

        return infer

    return {"": prepare}


def _type(ov: Any, dtype: Any) -> Any:
    if dtype.kind in "cO":
        raise NotImplementedError(f"these operators take no {dtype}")
    return ov.Type.bf16 if dtype == ml_dtypes.bfloat16 else ov.Type(dtype)


def _tensor(ov: Any, array: Any) -> Any:
    tensor = ov.Tensor(_type(ov, array.dtype), ov.Shape(array.shape))
    tensor.data[...] = array.view(tensor.data.dtype)
    return tensor


def _array(ov: Any, tensor: Any) -> Any:
    if tensor.element_type == ov.Type.string:
        return tensor.str_data
    array = np.array(tensor.data)
    return array.view(ml_dtypes.bfloat16) if tensor.element_type == ov.Type.bf16 else array


def _build(ov: Any, model: Model) -> Any:
    inputs = {
        name: ov.opset15.parameter(ov.PartialShape(dims), _type(ov, dtype), name=name)
        for name, (dtype, dims) in declared_inputs(model).items()
    }

    def apply(op: str, *given: Any, version: int = 15, **attributes: Any) -> Any:
        if op == "ScatterNDUpdate":
            opset = ov.opset4 if version == 3 else ov.opset15
            return opset.scatter_nd_update(*given, **attributes)
        if op != "StridedSlice":
            return (ov.opset15.slice if op == "Slice" else ov.opset15.slice_scatter)(*given)
        masks = [attributes.get(name, 0) for name in _MASKS]
        count = given[1].get_output_partial_shape(0)[0].get_min_length()
        lengths = [len(mask) for mask in masks if isinstance(mask, list)]
        bits = range(max(lengths or [count, *(mask.bit_length() for mask in masks)]))
        lists = [m if isinstance(m, list) else [m >> bit & 1 for bit in bits] for m in masks]
        factory = ov.utils.node_factory.NodeFactory("opset1")
        return factory.create(op, list(given), dict(zip(_MASKS, lists, strict=True)))

    outputs = walk(model, inputs, lambda array: ov.op.Constant(_tensor(ov, array)), apply)
    return ov.Model(outputs, list(inputs.values()))
