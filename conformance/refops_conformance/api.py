"""Run a check from Python."""

import contextlib
import importlib.machinery
import inspect
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypedDict, Unpack

import msgspec
import numpy as np

from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import UsageError
from refops_conformance.reports.folder import claim_folder, write_folder
from refops_conformance.results import INTERRUPTED, Finding, Report
from refops_conformance.run.settings import Settings, as_options
from refops_conformance.run.start import run

__all__ = ["Finding", "Report", "UsageError", "Verdict", "check"]

BackendLike: TypeAlias = str | Callable[..., Any]


class CommonSettings(TypedDict, total=False):
    options: Mapping[str, str | int | float | bool]
    python: str | Path | None
    ops: Sequence[str]
    profile: str
    seed: int
    opset: int | None
    cases: Sequence[str | Path]
    baseline: str | Path | None
    against: BackendLike | None
    against_python: str | Path | None
    against_options: Mapping[str, str | int | float | bool] | None
    strict: bool
    timeout: float
    memory_limit: int


class CheckSettings(CommonSettings, total=False):
    model: str | Path | None
    inputs: str | Path | None
    expected: str | Path | None
    shard: tuple[int, int] | None
    fail_fast: bool
    time_limit: float | None
    jobs: int


def check(
    backend: BackendLike, *, report: str | Path | None = None, **settings: Unpack[CheckSettings]
) -> Report:
    """Do what `refops-check` does, with its options as keywords, and return the report.

    `backend` is what `--backend` takes, or a function that is defined at the top of a module.
    """
    complete = settings_of(backend, settings, CheckSettings)
    if report is not None:
        claim_folder(Path(report))
    result = run(complete)
    if report is not None:
        write_folder(Path(report), result)
    if result.report.stopped == INTERRUPTED:
        raise KeyboardInterrupt
    return result.report


def settings_of(backend: BackendLike, given: Mapping[str, Any], allowed: type) -> Settings:
    """Hold keywords to the names of the typed dict `allowed`, and to their types."""
    for name in sorted(given.keys() - allowed.__annotations__.keys()):
        raise UsageError(f"there is no setting {name!r}; use {', '.join(allowed.__annotations__)}")
    try:
        plain = {**given, "backend": backend_name(backend)}
        if given.get("against") is not None:
            plain["against"] = backend_name(given["against"])
        plain = msgspec.to_builtins(plain, builtin_types=[bytes], enc_hook=_plain)
        for name in ("options", "against_options"):
            if isinstance(plain.get(name), dict):
                plain[name] = as_options(plain[name])
        return msgspec.convert(plain, Settings)
    except (TypeError, msgspec.ValidationError) as error:
        raise UsageError(f"a setting has the wrong type: {error}") from None


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else os.fspath(value)


def backend_name(backend: BackendLike) -> str:
    """Return the name by which a worker process can find the backend."""
    if isinstance(backend, str):
        return backend
    module, name = _where_defined(backend)
    package = module.__name__.partition(".")[0]
    found = package != "__main__" and importlib.machinery.PathFinder.find_spec(package)
    return f"{module.__name__ if found and found.origin else module.__file__}:{name}"


def kernel_name(function: Callable[..., Any], op: str) -> str:
    """A test's own file is named by its path, since only pytest may have it on `sys.path`."""
    module, name = _where_defined(function)
    return f"{op}={backend_name(function) if module.__package__ else f'{module.__file__}:{name}'}"


def _where_defined(function: Callable[..., Any]) -> tuple[ModuleType, str]:
    """A wrapper may carry the name of what it wraps, so the name must lead back to it."""
    module = inspect.getmodule(function)
    if module is not None and getattr(module, "__file__", None):
        for name in (getattr(function, "__qualname__", ""), *vars(module)):
            with contextlib.suppress(AttributeError):
                found = operator.attrgetter(name)(module)
                if found is function or (inspect.ismethod(found) and found == function):
                    return module, name
    raise UsageError(
        f"the backend {function!r} runs in another process, so it must be a function "
        "that is defined at the top level of a file"
    )
