from __future__ import annotations

from collections.abc import Sequence

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.optimised import names_list, with_control
from refops_conformance.backends.ort_session import ORT_REFUSALS

# It has keywords for two of its steps. The others can only be patched out.
_KEYWORDS = ("inline", "onnx_shape_inference")
_RULES = "onnxscript.rewriter._DEFAULT_REWRITE_RULES"
_NAMELESS_RULES = ("no_op", "broadcast_to_matmul", "cast_constant_of_shape", "collapse_slices")
_COMMON = "onnx_ir.passes.common"
_HOME = {
    "FoldConstantsPass": "onnxscript.optimizer._constant_folding",
    "RewritePass": "onnxscript.rewriter",
    "LiftSubgraphInitializersToMainGraphPass": _COMMON,
    "DeduplicateInitializersPass": _COMMON,
    "CommonSubexpressionEliminationPass": _COMMON,
}


def _setting(without: Sequence[str]) -> list[str]:
    tests = [f"r not in onnxscript.rewriter._{n}.rules" for n in without if n in _NAMELESS_RULES]
    if named := [n for n in without if n not in (*_KEYWORDS, *_NAMELESS_RULES, *_HOME)]:
        tests.append(f"r.name not in {names_list(named)}")
    lines = [f"rules = [r for r in {_RULES} if {' and '.join(tests)}]"] if tests else []
    patches = [f'"{_RULES}", rules'] if tests else []
    if skipped := [f'"{_HOME[name]}.{name}.call", skip' for name in without if name in _HOME]:
        lines.append("skip = lambda _, model: onnxscript.ir.passes.PassResult(model, False)")
    more = "".join(f", {name}=False" for name in without if name in _KEYWORDS)
    call = f"model = onnxscript.optimizer.optimize(model{more})"
    managers = ", ".join(f"unittest.mock.patch({each})" for each in (*patches, *skipped))
    return [*lines, f"with {managers}:", f"    {call}"] if managers else [call]


SPEC = BackendSpec(
    "ONNX Script's optimiser, then ONNX Runtime",
    "onnxscript",
    "onnxscript",
    ORT_REFUSALS,
    case_fractions=(0.4, 0.02),
    most_graphs=30,
    passes_narrow=True,
    setting=_setting,
    pass_groups=("RewritePass",),
)


def load() -> Modes:
    import unittest.mock

    import onnxscript.optimizer

    def passes() -> list[str]:
        # The last rule stays, since it refuses an empty list.
        rules = [rule.name for rule in onnxscript.rewriter._DEFAULT_REWRITE_RULES[:-1] if rule.name]
        folding, _, *cleaning = _HOME
        return [*_KEYWORDS, folding, *_NAMELESS_RULES, *rules, *cleaning]

    return with_control(_setting, passes, onnxscript, unittest)
