"""Import and call a user's backend. A reproducer holds this source too."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import onnx

from refops_conformance.backends.interface import Model, Modes, Run


def parts_of(target: str) -> tuple[str, str]:
    """Return the module or file, and the attribute if there is one."""
    module, _, attribute = target.rpartition(":") if ":" in target else (target, "", "")
    return module, attribute


def import_own(module_or_file: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    if not module_or_file.endswith(".py"):
        return importlib.import_module(module_or_file)
    sys.path.insert(0, str(Path(module_or_file).parent))
    spec = importlib.util.spec_from_file_location("refops_backend", module_or_file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def modes_of(backend: Any, options: Mapping[str, str]) -> Modes:
    def prepare_function(model: Model, _parallel: bool) -> Run:
        # A new copy per call, since the function is free to edit the model.
        serialised = model.SerializeToString()
        return lambda feeds: backend(onnx.ModelProto.FromString(serialised), feeds, **options)

    def prepare_standard(model: Model, _parallel: bool) -> Run:
        if hasattr(backend, "is_compatible") and not backend.is_compatible(model):
            raise NotImplementedError("is_compatible says no")
        prepared = backend.prepare(model, **options)
        if {t.name for t in model.graph.initializer} & {port.name for port in model.graph.input}:
            return lambda feeds: prepared.run(feeds)  # a list cannot say that it overrides one
        return lambda feeds: prepared.run(list(feeds.values()))

    return {"": prepare_standard if hasattr(backend, "prepare") else prepare_function}
