"""An optimiser as a backend: rewrite the model, then run it on ONNX Runtime."""

from __future__ import annotations

import copy
import importlib
from collections.abc import Callable

from refops_conformance.backends.asking import ask, of_type, require_overrides
from refops_conformance.backends.interface import Model, Modes, Run
from refops_conformance.backends.ort_session import open_session
from refops_conformance.backends.rewrites import showing

# The mode without the optimiser. A case that goes wrong there is not held against it.
CONTROL = "control"


def with_control(optimise: Callable[[Model], Model]) -> Modes:
    """`optimise` is the runtime's own function, or one of ours that asks it."""
    importlib.import_module("onnxruntime")

    def prepare(model: Model, _parallel: bool) -> Run:
        optimised = of_type(type(model), ask(optimise, copy.deepcopy(model)))
        used = {port.name for port in optimised.graph.input}
        require_overrides(model, used)
        run = open_session(optimised, optimise=False)
        return showing(
            lambda feeds: run({k: feeds[k] for k in feeds if k in used}), lambda: optimised
        )

    return {CONTROL: lambda model, _: open_session(model, optimise=False), "": prepare}
