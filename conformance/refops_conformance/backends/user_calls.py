"""Import and call a user's backend."""

from __future__ import annotations

import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import onnx

from refops_conformance.backends.asking import Declined, ask_user
from refops_conformance.backends.interface import Model, Modes, Prepare, Run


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


def device_of(backend: Any, options: Mapping[str, str]) -> Any:
    """Return the device that was asked for, or else the default of `prepare`, or else the CPU."""
    parameter = _device_parameter(backend.prepare)
    default = None if parameter is None or _is_required(parameter) else parameter.default
    return options.get("device", "CPU" if default is None else default)


def arguments_of(backend: Any, options: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return what `prepare` is given after the model: by position, and by keyword."""
    keywords, parameter = dict(options), _device_parameter(backend.prepare)
    if parameter is not None and _is_required(parameter):
        keywords.setdefault("device", "CPU")
    if parameter is not None and parameter.kind is parameter.POSITIONAL_ONLY:
        return [keywords.pop("device")] if "device" in keywords else [], keywords
    return [], keywords


def modes_of(backend: Any, options: Mapping[str, str]) -> Modes:
    if hasattr(backend, "prepare"):
        return {"": _prepare_standard(backend, options)}

    def prepare(model: Model, _parallel: bool) -> Run:
        # A new copy per call, since the function is free to edit the model.
        serialised, parse = model.SerializeToString(), onnx.ModelProto.FromString
        return lambda feeds: ask_user(backend, parse(serialised), feeds, **options)

    return {"": prepare}


def _prepare_standard(backend: Any, options: Mapping[str, str]) -> Prepare:
    arguments, keywords = arguments_of(backend, options)
    is_compatible = getattr(backend, "is_compatible", lambda _model: True)
    parameter = _device_parameter(is_compatible)
    is_told = parameter is not None and ("device" in options or _is_required(parameter))
    where = {"device": device_of(backend, options)} if is_told else {}

    def prepare(model: Model, _parallel: bool) -> Run:
        if not ask_user(bool, ask_user(is_compatible, model, **where)):
            raise Declined("is_compatible says no")
        # Before the call, since the backend is free to edit the model.
        inputs = {port.name for port in model.graph.input}
        has_defaults = any(tensor.name in inputs for tensor in model.graph.initializer)
        run = ask_user(getattr, ask_user(backend.prepare, model, *arguments, **keywords), "run")
        if has_defaults:
            return lambda feeds: ask_user(run, feeds)  # a list cannot say that it overrides one
        return lambda feeds: ask_user(run, list(feeds.values()))

    return prepare


def _device_parameter(function: Any) -> inspect.Parameter | None:
    try:
        return inspect.signature(function).parameters.get("device")
    except (TypeError, ValueError):  # a native function may have no signature
        return None


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty
