"""The conformance kit: hold an inference runtime to the refops oracle."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refops_conformance.api import check
    from refops_conformance.evaluate.verdict import Verdict
    from refops_conformance.explain.to_onnx import to_onnx
    from refops_conformance.graph import UsageError
    from refops_conformance.results import Finding, Report

__all__ = ["Finding", "Report", "UsageError", "Verdict", "check", "to_onnx"]


def __getattr__(name: str) -> Any:
    # Late, since workers import this package and must not load the oracle.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "explain.to_onnx" if name == "to_onnx" else "api"
    return getattr(importlib.import_module(f"{__name__}.{home}"), name)
