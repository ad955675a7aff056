from __future__ import annotations

from typing import Any

from refops_conformance.backends.asking import ask
from refops_conformance.backends.interface import BackendSpec, Model, Modes
from refops_conformance.backends.optimised import with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

SPEC = BackendSpec(
    "ONNX Simplifier, then ONNX Runtime",
    "onnxsim",
    "onnxsim",
    ORT_REFUSALS,
    case_fractions=(0.25, 0.015),
    most_graphs=24,
    passes_narrow=True,
)


def load() -> Modes:
    import onnxsim

    def simplify(model: Model) -> Any:
        result = ask(onnxsim.simplify, model)
        return result[0] if isinstance(result, tuple) and result else result

    return with_control(simplify)
