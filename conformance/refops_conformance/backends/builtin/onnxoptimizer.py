from __future__ import annotations

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

SPEC = BackendSpec(
    "ONNX Optimizer, then ONNX Runtime",
    "onnxoptimizer",
    "onnxoptimizer",
    rf"{ORT_REFUSALS}|no supported data type: \d+|Unknown tensor data type",
    case_fractions=(0.5, 0.02),
    most_graphs=30,
    passes_narrow=True,
)


def load() -> Modes:
    import onnxoptimizer

    return with_control(onnxoptimizer.optimize)
