from __future__ import annotations

from refops_conformance.backends.interface import About, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

ABOUT = About(
    "ONNX Optimizer, then ONNX Runtime",
    "onnxoptimizer",
    "onnxoptimizer",
    ORT_REFUSALS,
    shares=(0.6, 0.03),
    most_graphs=40,
)


def load() -> Modes:
    import onnxoptimizer

    return with_control(onnxoptimizer.optimize)
