from __future__ import annotations

from refops_conformance.backends.interface import About, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

ABOUT = About(
    "OnnxSlim, then ONNX Runtime",
    "onnxslim",
    "onnxslim",
    ORT_REFUSALS,
    shares=(0.25, 0.015),
    most_graphs=24,
)


def load() -> Modes:
    import onnxslim

    return with_control(onnxslim.slim)
