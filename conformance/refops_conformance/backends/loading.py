"""Find a backend by name: a built-in one, one that a package registers, or a user's module."""

import importlib.metadata
import importlib.util
import inspect
import re
import sys
from collections.abc import Mapping
from functools import cache

from refops_conformance.backends.interface import (
    ENTRY_POINTS,
    Backend,
    backend_spec,
    built_in_module,
    install_command,
)
from refops_conformance.backends.kernels import Signature, single_kernel
from refops_conformance.backends.telemetry import switch_off_telemetry
from refops_conformance.graph import UsageError

_packages_by_module = cache(importlib.metadata.packages_distributions)


def registered() -> dict[str, importlib.metadata.EntryPoint]:
    return {
        point.name.lower(): point for point in importlib.metadata.entry_points(group=ENTRY_POINTS)
    }


def target_of(name: str) -> str:
    """Return the module or function that the name of a user's backend stands for."""
    if built_in_module(name) is not None:
        return ""
    point = registered().get(name.lower())
    return point.value if point else name


def may_have_kernels(name: str) -> bool:
    """Only the process that imports a module can tell whether it has."""
    target = target_of(name)
    return bool(target and (":" not in target or single_kernel(target)[0]))


def is_installed(name: str, options: Mapping[str, str] = {}) -> bool:
    """A user's own backend counts as installed, until it is loaded."""
    module = backend_spec(name, options).module
    return not module or importlib.util.find_spec(module) is not None


def installed_version(name: str) -> str:
    """Return that of a built-in backend's runtime, without importing it."""
    # One module may come in several packages, such as onnxruntime and onnxruntime-gpu.
    packages = _packages_by_module().get(backend_spec(name).module)
    return importlib.metadata.version(packages[0]) if packages else "unknown"


def require_installed(name: str, options: Mapping[str, str]) -> None:
    if not is_installed(name, options):
        package = backend_spec(name, options).package
        is_usual = package == backend_spec(name).package
        raise UsageError(
            f"backend {name!r} needs the package {package}, which {sys.executable} does not have; "
            f"install it with: {install_command(name) if is_usual else f'pip install {package}'}"
        )


def require_known_options(name: str, options: Mapping[str, str]) -> None:
    if (module := built_in_module(name)) is None:
        return
    known = inspect.signature(module.load).parameters
    for key in options.keys() - known.keys():
        raise UsageError(f"{name} has no option {key!r}; it takes {', '.join(known) or 'none'}")


def load_backend(
    name: str, options: Mapping[str, str], signatures: Mapping[str, Signature] = {}
) -> Backend:
    switch_off_telemetry()  # before any runtime is imported, by us or by the user's module
    module = built_in_module(name)
    if module is None:
        from refops_conformance.backends import user

        return user.load(target_of(name), options, signatures)

    require_installed(name, options)
    require_known_options(name, options)
    try:
        modes = module.load(**options)
    except (ValueError, ImportError) as error:
        raise UsageError(f"backend {name!r}: {error}") from None
    facts = backend_spec(name, options)
    refusals = re.compile(facts.refusals or "(?!)")

    def is_refusal(error: BaseException) -> bool:
        said = f"{type(error).__name__}: {error}"
        return isinstance(error, NotImplementedError) or bool(refusals.search(said))

    # Without the name of a build or a tag, which some add.
    version = (
        str(getattr(sys.modules[facts.module], "__version__", "")).partition("-")[0].lstrip("v")
    )
    return Backend(str(version or installed_version(name)), modes, is_refusal)
