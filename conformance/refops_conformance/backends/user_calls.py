"""The two ways to call a user's backend. A reproducer holds this source too."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import onnx

from refops_conformance.backends.interface import Model, Modes, Run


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
