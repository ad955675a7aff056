from __future__ import annotations

from refops_conformance.backends.asking import ask
from refops_conformance.backends.interface import BackendSpec, Model, Modes, Run

SPEC = BackendSpec(
    "ONNX's reference evaluator",
    "onnx",
    "onnx",
    r"No implementation for operator|is not implemented for",
    case_fractions=(0.3, 0.2),
    passes_narrow=True,
)


def load() -> Modes:
    from onnx.reference import ReferenceEvaluator

    def prepare(model: Model, _parallel: bool) -> Run:
        evaluator = ask(ReferenceEvaluator, model)
        return lambda feeds: ask(evaluator.run, None, feeds)

    return {"": prepare}
