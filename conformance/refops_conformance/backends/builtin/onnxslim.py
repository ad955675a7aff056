from __future__ import annotations

from collections.abc import Sequence

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import keywords, with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

_INFERENCE, _EVERY_FUSION = "shape_inference", "graph_fusion"
_STAGES = ("constant_folding", "dead_node_elimination", "subexpression_elimination", "weight_tying")


def _setting(without: Sequence[str]) -> list[str]:
    stages = [name for name in without if name in (*_STAGES, _EVERY_FUSION)]
    more = keywords(
        skip_fusion_patterns=[name for name in without if name not in (*stages, _INFERENCE)],
        skip_optimizations=stages,
        no_shape_infer=_INFERENCE in without,
    )
    return [f"model = onnxslim.slim(model{more})"]


SPEC = BackendSpec(
    "OnnxSlim, then ONNX Runtime",
    "onnxslim",
    "onnxslim",
    ORT_REFUSALS,
    case_fractions=(0.25, 0.015),
    most_graphs=24,
    passes_narrow=True,
    setting=_setting,
    pass_groups=(_EVERY_FUSION,),
)


def load() -> Modes:
    import onnxslim

    def passes() -> list[str]:
        from onnxslim.core.pattern.registry import get_fusion_patterns

        return [_INFERENCE, _STAGES[0], *get_fusion_patterns(), *_STAGES[1:]]

    return with_control(_setting, passes, onnxslim)
