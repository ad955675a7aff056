"""Run a model on ONNX Runtime."""

from __future__ import annotations

import ctypes
import math
import tempfile
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Declined, as_list, ask, of_type
from refops_conformance.backends.interface import Feeds, Model, Run
from refops_conformance.backends.ort_providers import CPU, Provider
from refops_conformance.backends.raw_memory import array_from
from refops_conformance.graph.packing import pack, stored_size
from refops_conformance.graph.tensors import (
    FROM_ML_DTYPES,
    NUMPY_DTYPE,
    ONNX_TYPE,
    PACKED_BITS,
    dtype_name,
)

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
_ON_CPU = Provider()
_RAW = {ONNX_TYPE[dtype]: dtype for dtype in FROM_ML_DTYPES}


def open_session(
    model: Model,
    optimise: bool,
    threads: int = 1,
    provider: Provider = _ON_CPU,
    without: Sequence[str] = (),
) -> Run:
    session = _session(model, _shared_options(optimise, threads, provider), provider, without)
    outputs = model.graph.output
    names = [port.name for port in outputs]
    if any(port.type.tensor_type.elem_type in _RAW for port in (*model.graph.input, *outputs)):
        return partial(_run_with_raw_memory, session, names)
    # The native session, since the checks in the Python wrapper add half to a small run.
    native_run = session._sess.run
    return lambda feeds: ask(native_run, names, feeds, None)


def optimised_model(model: Model, provider: Provider) -> Model:
    import onnx

    options = _session_options(True, 1, provider)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        options.optimized_model_filepath = file.name
        try:
            _session(model, options, provider)
        except Exception:  # some providers cannot write what they have compiled
            return model
        return onnx.load_from_string(Path(file.name).read_bytes())


def _session(model: Model, options: Any, provider: Provider, without: Sequence[str] = ()) -> Any:
    listed = None if provider.device else [provider.name]
    serialized = model.SerializeToString()
    return ask(_session_type(), serialized, options, listed, disabled_optimizers=without)


@cache
def _session_type() -> type:
    """A session that fails is never tried again on the CPU. 1.22 ignores `enable_fallback=0`."""
    import onnxruntime as ort

    never = property(lambda _session: False, lambda _session, _value: None)
    return type("InferenceSession", (ort.InferenceSession,), {"_enable_fallback": never})


def _session_options(optimise: bool, threads: int, provider: Provider) -> Any:
    import onnxruntime as ort

    ort.set_default_logger_severity(4)
    options, levels = ort.SessionOptions(), ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the other jobs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if provider.name != CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    if provider.device:
        options.add_provider_for_devices([provider.device], {})
    return options


_shared_options = cache(_session_options)


def _run_with_raw_memory(session: Any, names: list[str], feeds: Feeds) -> list[Any]:
    """The NumPy binding has no dtype of ml_dtypes, so such tensors cross as raw memory."""
    values = {name: _to_value(array) for name, array in feeds.items()}
    return list(map(_from_value, as_list(ask(session.run_with_ort_values, names, values))))


def _to_value(array: Any) -> Any:
    from onnxruntime import OrtValue

    dtype = dtype_name(array)
    if dtype == "string":
        raise Declined("a limit of the Python binding: it feeds no strings beside bfloat16")
    if dtype not in FROM_ML_DTYPES:
        return ask(OrtValue.ortvalue_from_numpy, array)
    raw = array.view(f"u{array.itemsize}")
    if dtype in PACKED_BITS:  # the binding takes the array's shape, and reads only its first bytes
        stored = bytearray(pack(array.tobytes(), dtype).ljust(array.size, b"\0"))
        raw = np.ndarray(array.shape, np.uint8, stored)
    return ask(OrtValue.ortvalue_from_numpy_with_onnx_type, raw, ONNX_TYPE[dtype])


def _from_value(value: Any) -> Any:
    from onnxruntime import OrtValue

    dtype = _RAW.get(ask(of_type(OrtValue, value).element_type))
    if dtype is None:
        return np.array(ask(value.numpy))
    shape = ask(value.shape)
    size = stored_size(dtype, math.prod(shape))
    address = ask(value.data_ptr) if 0 < size < 2**31 else None
    data = ctypes.string_at(address, size) if address else b""
    return array_from(data, shape, NUMPY_DTYPE[dtype])
