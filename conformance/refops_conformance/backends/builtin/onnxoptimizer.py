from __future__ import annotations

from collections.abc import Sequence

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import names_list, with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS


def _setting(without: Sequence[str]) -> list[str]:
    if not without:
        return ["model = onnxoptimizer.optimize(model)"]
    return [
        "passes = onnxoptimizer.get_fuse_and_elimination_passes()",
        f"passes = [name for name in passes if name not in {names_list(without)}]",
        "model = onnxoptimizer.optimize(model, passes)",
    ]


SPEC = BackendSpec(
    "ONNX Optimizer, then ONNX Runtime",
    "onnxoptimizer",
    "onnxoptimizer",
    rf"{ORT_REFUSALS}|no supported data type: \d+|Unknown tensor data type",
    case_fractions=(0.5, 0.02),
    most_graphs=30,
    passes_narrow=True,
    setting=_setting,
)


def load() -> Modes:
    import onnxoptimizer

    return with_control(_setting, onnxoptimizer.get_fuse_and_elimination_passes, onnxoptimizer)
