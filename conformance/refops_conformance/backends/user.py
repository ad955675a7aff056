"""A user's own backend: `module:function`, a module with ONNX's interface, or bare kernels."""

import inspect
import re
import sys
import sysconfig
import traceback
import unittest
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from refops_conformance.backends.interface import BUILT_IN, Backend
from refops_conformance.backends.kernels import (
    Signature,
    checked_kernels,
    kernel_library,
    single_kernel,
)
from refops_conformance.backends.layouts import layouts_named
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.ort_session import ORT_REFUSALS
from refops_conformance.backends.user_calls import (
    arguments_of,
    device_of,
    import_own,
    modes_of,
    parts_of,
)
from refops_conformance.graph import UsageError

# Code in these is not the user's own.
_LIBRARIES = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parent.parent),
    "<",
)


def place_of(error: BaseException) -> str:
    """Return the last line of the user's own code that the error passed, if there is one."""
    lines = [
        f" ({Path(frame.f_code.co_filename).name}:{number})"
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_LIBRARIES)
    ]
    return lines[-1] if lines else ""


def _declines(error: BaseException) -> bool:
    """ONNX's own test runner takes SkipTest for "unsupported"."""
    return isinstance(error, (NotImplementedError, unittest.SkipTest))


def _is_refusal(error: BaseException) -> bool:
    """Many backends run on onnxruntime."""
    return _declines(error) or bool(re.search(ORT_REFUSALS, str(error)))


def load(name: str, options: Mapping[str, str], signatures: Mapping[str, Signature]) -> Backend:
    op, path = single_kernel(name)
    module_name, attribute = parts_of(path)
    module = _import(module_name, name)
    target: Any = module
    for part in filter(None, attribute.split(".")):
        if not hasattr(target, part):
            raise UsageError(f"backend {name!r}: {module_name} has no {attribute!r}")
        target = getattr(target, part)
    package = sys.modules[module.__name__.partition(".")[0]]
    version = str(getattr(module, "__version__", getattr(package, "__version__", "unknown")))
    if op or (not attribute and hasattr(target, "KERNELS") and not hasattr(target, "prepare")):
        for key in options.keys() - {"layouts"}:
            raise UsageError(f"backend {name!r} has no option {key!r}; kernels take only layouts")
        layouts_named(options.get("layouts", "none"))
        functions = {op: target} if op else target.KERNELS
        kernels = checked_kernels(name, functions, signatures)
        modes = Loaded(kernel_library(kernels, signatures), kernels=functions).modes
        return Backend(version, modes, _declines, kernels=kernels)
    if hasattr(target, "prepare"):
        arguments, keywords = arguments_of(target, options)
        _require_signature(name, target.prepare, ("model", *arguments), keywords)
        _require_device(name, target, device_of(target, options))
    elif callable(target):
        _require_signature(name, target, ("model", "feeds"), options)
    else:
        raise UsageError(
            f"backend {name!r} is neither a function nor something with `prepare` or `KERNELS`; "
            f"name a function as {module_name}:function, or use one of {', '.join(BUILT_IN)}"
        )
    return Backend(version, modes_of(target, options), _is_refusal, hasattr(target, "prepare"))


def _import(module_name: str, name: str) -> ModuleType:
    unknown = UsageError(
        f"unknown backend {name!r}; use one of {', '.join(BUILT_IN)}, or a `module:function` or "
        "`module` that can be imported from the current folder or PYTHONPATH"
    )
    is_file = module_name.endswith(".py")
    if not Path(module_name).is_file() if is_file else module_name[:1] in ("", "."):
        raise unknown
    try:
        return import_own(module_name)
    except (Exception, SystemExit) as error:  # the user's own code runs here
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise unknown from None
        raise UsageError(
            f"importing backend {name!r} failed: {type(error).__name__}: {error}{place_of(error)}"
        ) from None


def _require_device(name: str, target: Any, device: Any) -> None:
    try:
        if not hasattr(target, "supports_device") or target.supports_device(device):
            return
    except (Exception, SystemExit) as error:  # the user's own code runs here
        raise UsageError(
            f"backend {name!r}: supports_device({device!r}) failed: "
            f"{type(error).__name__}: {error}{place_of(error)}"
        ) from None
    raise UsageError(
        f"backend {name!r} does not support the device {device!r}, says its supports_device; "
        "name another with -o device=NAME"
    )


def _require_signature(
    name: str, function: Any, arguments: tuple[str, ...], options: Mapping[str, str]
) -> None:
    """A wrong signature is a usage error, and must not read as a runtime that rejects all."""
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as error:
        call = ", ".join([*arguments, *(f"{key}=..." for key in options)])
        raise UsageError(f"backend {name!r} cannot be called with ({call}): {error}") from None
    except ValueError:
        return  # a native function may have no signature to check
