from __future__ import annotations

from collections.abc import Sequence

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import keywords, with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

_STAGES = ("shape_inference", "constant_folding")
_EVERY_PASS = "optimization"


def _setting(without: Sequence[str]) -> list[str]:
    more = keywords(
        skipped_optimizers=[name for name in without if name not in (*_STAGES, _EVERY_PASS)],
        **{f"skip_{stage}": stage in without for stage in _STAGES},
    )
    more += ", perform_optimization=False" * (_EVERY_PASS in without)
    return [f"model, _ = onnxsim.simplify(model{more})"]


SPEC = BackendSpec(
    "ONNX Simplifier, then ONNX Runtime",
    "onnxsim",
    "onnxsim",
    ORT_REFUSALS,
    case_fractions=(0.25, 0.015),
    most_graphs=24,
    passes_narrow=True,
    setting=_setting,
    pass_groups=(_EVERY_PASS,),
)


def load() -> Modes:
    import onnxsim

    def passes() -> list[str]:
        return [*_STAGES, *onnxsim.onnx_simplifier.C._list_optimizers()]

    return with_control(_setting, passes, onnxsim)
