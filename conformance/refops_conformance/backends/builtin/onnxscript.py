from __future__ import annotations

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

SPEC = BackendSpec(
    "ONNX Script's optimiser, then ONNX Runtime",
    "onnxscript",
    "onnxscript",
    ORT_REFUSALS,
    case_fractions=(0.4, 0.02),
    most_graphs=30,
    passes_narrow=True,
)


def load() -> Modes:
    import onnxscript.optimizer

    return with_control(onnxscript.optimizer.optimize)
