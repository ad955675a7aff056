"""ONNX Runtime on the CPU, with its optimiser off and on."""

import ctypes
from collections.abc import Mapping
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import onnxruntime as ort

from refops_conformance.backends.interface import Run, require_known_options
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.backends.refusals import onnxruntime_refuses
from refops_conformance.model import Graph, UsageError
from refops_conformance.tensors import NUMPY_DTYPE, ONNX_TYPE, Array

_LEVELS = {
    "optimiser off": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "optimiser on": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
_BFLOAT16 = NUMPY_DTYPE["bfloat16"]


class OnnxRuntime:
    version: str = ort.__version__
    is_refusal = staticmethod(onnxruntime_refuses)

    def __init__(self, modes: tuple[str, ...], threads: int) -> None:
        self.modes = modes
        self._threads = threads

    def compile(self, graph: Graph, mode: str, parallel: bool) -> Run:
        options = _session_options(mode, self._threads if parallel else 1)
        session = ort.InferenceSession(_serialise(graph), options, ["CPUExecutionProvider"])
        names = [port.name for port in graph.outputs]
        if any(port.dtype == "bfloat16" for port in graph.inputs + graph.outputs):
            return partial(_run_with_bfloat16, session, names)
        # The native session, since the checks in the Python wrapper add half to a small run.
        native_run = session._sess.run
        return lambda feeds: native_run(names, feeds, None)


def load(options: Mapping[str, str]) -> OnnxRuntime:
    require_known_options("onnxruntime", options, "optimiser", "threads")
    optimiser, threads = options.get("optimiser", "both").lower(), options.get("threads", "4")
    if optimiser not in ("off", "on", "both"):
        raise UsageError(f"optimiser is {optimiser!r}; it must be off, on or both")
    if not threads.isdecimal() or not 1 <= int(threads) <= 256:
        raise UsageError(f"threads is {threads!r}; it must be a number from 1 to 256")
    ort.set_default_logger_severity(4)
    modes = tuple(_LEVELS) if optimiser == "both" else (f"optimiser {optimiser}",)
    return OnnxRuntime(modes, int(threads))


@cache
def _session_options(mode: str, threads: int) -> Any:
    options = ort.SessionOptions()
    options.graph_optimization_level = _LEVELS[mode]
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the other jobs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


@lru_cache(maxsize=1)
def _serialise(graph: Graph) -> bytes:
    return bytes(to_model(graph).SerializeToString())


def _run_with_bfloat16(session: Any, names: list[str], feeds: dict[str, Array]) -> list[Array]:
    """The NumPy binding has no bfloat16, so such tensors cross as raw memory."""
    values = {name: _to_value(array) for name, array in feeds.items()}
    return [_from_value(value) for value in session.run_with_ort_values(names, values)]


def _to_value(array: Array) -> Any:
    if array.dtype != _BFLOAT16:
        return ort.OrtValue.ortvalue_from_numpy(array)
    bits = array.view(np.uint16)
    return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, ONNX_TYPE["bfloat16"])


def _from_value(value: Any) -> Array:
    if value.element_type() != ONNX_TYPE["bfloat16"]:
        return np.array(value.numpy())
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.ndarray(value.shape(), _BFLOAT16, data)
