"""What the kit asks of a runtime, and how one is found by name."""

import importlib
import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from refops_conformance.model import Graph, UsageError
from refops_conformance.tensors import Array

BUILT_IN = ("onnxruntime",)
MODES = ("optimiser off", "optimiser on")  # that any built-in backend has

# Takes the feeds by name, and returns the outputs in order or by name.
Run: TypeAlias = Callable[[dict[str, Array]], Any]


class Backend(Protocol):
    version: str
    # The configurations in which every case runs, such as with the optimiser off and on.
    modes: tuple[str, ...]

    def compile(self, graph: Graph, mode: str, parallel: bool) -> Run:
        """`parallel` asks for several threads."""

    def is_refusal(self, error: BaseException) -> bool:
        """Return whether the runtime is saying that it does not support the case."""


def load_backend(name: str, options: Mapping[str, str]) -> Backend:
    # Before any runtime is imported, by us or by the user's module.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if name.lower() in BUILT_IN:
        module = importlib.import_module(f"{__package__}.{name.lower()}")
        return module.load(options)  # type: ignore[no-any-return]
    from refops_conformance.backends import user

    return user.load(name, options)


def require_known_options(backend: str, options: Mapping[str, str], *known: str) -> None:
    for key in options.keys() - set(known):
        raise UsageError(f"{backend} has no option {key!r}; it takes {', '.join(known)}")
