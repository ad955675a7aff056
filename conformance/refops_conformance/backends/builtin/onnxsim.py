from __future__ import annotations

from refops_conformance.backends.interface import About, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

ABOUT = About(
    "ONNX Simplifier, then ONNX Runtime",
    "onnxsim",
    "onnxsim",
    ORT_REFUSALS,
    shares=(0.25, 0.015),
    most_graphs=24,
)


def load() -> Modes:
    import onnxsim

    return with_control(lambda model: onnxsim.simplify(model)[0])
