"""Run a model on ONNX Runtime."""

from __future__ import annotations

import ctypes
import math
from functools import cache, partial
from typing import Any

import ml_dtypes
import numpy as np

from refops_conformance.backends.asking import Declined, as_list, ask, of_type
from refops_conformance.backends.interface import Feeds, Model, Run
from refops_conformance.backends.raw_memory import array_from

ORT_REFUSALS = (
    r"\[ONNXRuntimeError\] : 9 : NOT_IMPLEMENTED"
    r"|MLDataType for: \S+ is not currently registered"
    r"|data type is not supported with"
    r"|only \*guarantees\* support for models stamped with"
    r"|Unsupported model IR version"
    r"|Numpy_type \d+ can't be converted to MLDataType"
    r"|No corresponding Numpy type for Tensor Type"
    r"|fallback to CPU EP has been explicitly disabled"
)
CPU = "CPUExecutionProvider"
_BFLOAT16 = 16  # in onnx.TensorProto


def open_session(model: Model, optimise: bool, threads: int = 1, provider: str = CPU) -> Run:
    options = _session_options(optimise, threads, provider)
    session = ask(_session_type(), model.SerializeToString(), options, [provider])
    outputs = model.graph.output
    names = [port.name for port in outputs]
    if any(port.type.tensor_type.elem_type == _BFLOAT16 for port in (*model.graph.input, *outputs)):
        return partial(_run_with_bfloat16, session, names)
    # The native session, since the checks in the Python wrapper add half to a small run.
    native_run = session._sess.run
    return lambda feeds: ask(native_run, names, feeds, None)


@cache
def _session_type() -> type:
    """A session that fails is never tried again on the CPU. 1.22 ignores `enable_fallback=0`."""
    import onnxruntime as ort

    never = property(lambda _session: False, lambda _session, _value: None)
    return type("InferenceSession", (ort.InferenceSession,), {"_enable_fallback": never})


@cache
def _session_options(optimise: bool, threads: int, provider: str) -> Any:
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    options, levels = ort.SessionOptions(), ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the other jobs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if provider != CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    return options


def _run_with_bfloat16(session: Any, names: list[str], feeds: Feeds) -> list[Any]:
    """The NumPy binding has no bfloat16, so such tensors cross as raw memory."""
    values = {name: _to_value(array) for name, array in feeds.items()}
    return list(map(_from_value, as_list(ask(session.run_with_ort_values, names, values))))


def _to_value(array: Any) -> Any:
    from onnxruntime import OrtValue

    if array.dtype == object:
        raise Declined("a limit of the Python binding: it feeds no strings beside bfloat16")
    if array.dtype != ml_dtypes.bfloat16:
        return ask(OrtValue.ortvalue_from_numpy, array)
    return ask(OrtValue.ortvalue_from_numpy_with_onnx_type, array.view(np.uint16), _BFLOAT16)


def _from_value(value: Any) -> Any:
    from onnxruntime import OrtValue

    if ask(of_type(OrtValue, value).element_type) != _BFLOAT16:
        return np.array(ask(value.numpy))
    shape = ask(value.shape)
    size = 2 * math.prod(shape)
    address = ask(value.data_ptr) if 0 < size < 2**31 else None
    data = ctypes.string_at(address, size) if address else b""
    return array_from(data, shape, ml_dtypes.bfloat16)
