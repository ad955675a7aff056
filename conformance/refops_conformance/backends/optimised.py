"""An optimiser as a backend: rewrite the model, then run it on ONNX Runtime."""

from __future__ import annotations

import copy
import importlib
import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from refops_conformance.backends.asking import ask, of_type, require_overrides
from refops_conformance.backends.interface import Model, Modes, Optimiser, Run
from refops_conformance.backends.ort_session import open_session
from refops_conformance.backends.rewrites import showing

# The mode without the optimiser. A case that goes wrong there is not held against it.
CONTROL = "control"


def with_control(
    setting: Callable[[Sequence[str]], list[str]],
    passes: Callable[[], Sequence[str]],
    *modules: ModuleType,
) -> Modes:
    """The statements that a report prints are the very ones that run, with these modules."""
    importlib.import_module("onnxruntime")

    @lru_cache(maxsize=1)
    def code(without: tuple[str, ...]) -> CodeType:
        return compile("\n".join(setting(without)), "<setting>", "exec")

    def prepare(model: Model, _parallel: bool, without: Sequence[str]) -> Run:
        names: dict[str, Any] = {module.__name__: module for module in modules}
        names["model"] = copy.deepcopy(model)
        ask(exec, code((*without,)), names)
        optimised = of_type(type(model), names["model"])
        used = {port.name for port in optimised.graph.input}
        require_overrides(model, used)
        run = open_session(optimised, optimise=False)
        return showing(
            lambda feeds: run({k: feeds[k] for k in feeds if k in used}), lambda: optimised
        )

    return {
        CONTROL: lambda model, _: open_session(model, optimise=False),
        "": Optimiser(prepare, passes),
    }


def names_list(names: Sequence[str]) -> str:
    return json.dumps([*names])


def keywords(**given: Sequence[str] | bool) -> str:
    """Return more arguments for a call, leaving out those that are empty or false."""
    values = {k: "True" if v is True else names_list(v) for k, v in given.items() if v}
    return "".join(f", {key}={value}" for key, value in values.items())
