from __future__ import annotations

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

SPEC = BackendSpec(
    "OnnxSlim, then ONNX Runtime",
    "onnxslim",
    "onnxslim",
    ORT_REFUSALS,
    case_fractions=(0.25, 0.015),
    most_graphs=24,
    passes_narrow=True,
)


def load() -> Modes:
    import onnxslim

    return with_control(onnxslim.slim)
