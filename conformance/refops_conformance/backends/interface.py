"""What the kit asks of a runtime, and what it knows of a built-in one without loading it."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from refops_conformance.backends import builtin
from refops_conformance.backends.layouts import LAYOUTS, layouts_named
from refops_conformance.graph import MOST_ELEMENTS, Graph
from refops_conformance.graph.tensors import Array

if TYPE_CHECKING:
    import onnx

ENTRY_POINTS = "refops.backends"
# A library's own words, and not those in which Python speaks of None + 1.
SAYS_UNSUPPORTED = r"not (yet )?supported(?! between)|[Uu]nsupported(?! operand)"

Model: TypeAlias = "onnx.ModelProto"
Feeds: TypeAlias = dict[str, Array]
# Returns the outputs, in order or by name.
Run: TypeAlias = Callable[[Feeds], Any]
# Compiles a model, and must not change it. That is a Graph if its operators are the backend's
# `native` ones, and otherwise an ONNX Model. The flag asks for several threads.
Prepare: TypeAlias = Callable[[Any, bool], Run]
# The configurations in which every case runs, such as with the optimiser off and on.
Modes: TypeAlias = Mapping[str, Prepare]


@dataclass(frozen=True)
class Optimiser:
    """A mode whose passes can be switched off."""

    prepare_without: Callable[[Model, bool, Sequence[str]], Run]
    passes: Callable[[], Sequence[str]]  # in the order in which they run, as far as that is known

    def __call__(self, model: Any, parallel: bool) -> Run:
        return self.prepare_without(model, parallel, ())


class BackendSpec(NamedTuple):
    """The defaults are those of a user's own backend."""

    summary: str = ""
    package: str = ""  # on PyPI
    module: str = ""
    refusals: str = ""  # a pattern for the errors by which it says that it does not support a case
    modes: tuple[str, ...] = ()  # that a baseline can name
    takes_onnx: bool = True
    native: tuple[str, ...] = ()  # operators that it is given as they are, and not as an ONNX model
    layouts: tuple[str, ...] = ()  # in which it takes the inputs of those, too
    is_bare: bool = False  # it has kernels, and nothing that would pass one's result to another
    lacks: tuple[str, ...] = ()  # dtypes of which it cannot be given a tensor
    only_shapes: bool = False  # it returns a tuple of dims per output, with -1 for an unknown one
    # Its adapter passes floats of 8 bits and packed dtypes, and knows how the runtime refuses them.
    passes_narrow: bool = False
    may_narrow: bool = False  # it documents that it computes in 32 bits
    # For a slow one, its share in `standard` of the families in which each case has its own
    # graph, and of those in which many share one.
    case_fractions: tuple[float, float] = (1, 1)
    # For a compiler or optimiser, the most graphs that a unit has in `smoke` and `standard`.
    most_graphs: int | None = None
    # It compiles anew for each shape, so a unit is only a sample of cases with a graph each.
    compiles_each_shape: bool = False
    most_elements: int = MOST_ELEMENTS  # of a tensor in such a sample
    # How many graphs to compile as one model.
    graphs_per_model: int = 1
    is_slow: bool = False  # to compile, so that failures are shrunk less far
    baseline: str = ""  # the name of its shipped one, if that is not the backend's
    # Of an optimiser: the Python statements that run it on `model` without these passes.
    setting: Callable[[Sequence[str]], list[str]] | None = None
    pass_groups: tuple[str, ...] = ()  # names that switch off many passes at once

    def lacking(self, graph: Graph) -> list[str]:
        """Return the graph's dtypes that it lacks."""
        dtypes = [port.dtype for port in graph.inputs] + [c.tensor.dtype for c in graph.constants]
        return [dtype for dtype in self.lacks if dtype in dtypes]

    def runs_natively(self, graph: Graph) -> bool:
        if graph.serialized or graph.layout not in ("", *self.layouts):
            return False
        if self.is_bare and len(graph.nodes) > 1:
            return False
        return all(node.op in self.native for node in graph.nodes)


class Backend(NamedTuple):
    version: str
    modes: Modes
    is_refusal: Callable[[BaseException], bool]
    prepares: bool | None = None  # of a user's: whether it has ONNX's `prepare`
    kernels: Mapping[str, bool] = {}  # a user's bare kernels, and whether each takes `opset`


BUILT_IN = tuple(found.name.replace("_", "-") for found in pkgutil.iter_modules(builtin.__path__))


def built_in_module(name: str) -> ModuleType | None:
    if name.lower() not in BUILT_IN:
        return None
    return importlib.import_module(f"{builtin.__name__}.{name.lower().replace('-', '_')}")


def backend_spec(
    name: str, options: Mapping[str, str] = {}, kernels: Iterable[str] = ()
) -> BackendSpec:
    """`kernels` are the operators of a user's bare kernels."""
    if kernels:
        layouts = layouts_named(options["layouts"]) if "layouts" in options else (*LAYOUTS,)
        return BackendSpec(takes_onnx=False, native=(*kernels,), layouts=layouts, is_bare=True)
    if (module := built_in_module(name)) is None:
        return BackendSpec()
    spec: BackendSpec = module.spec_for(options) if hasattr(module, "spec_for") else module.SPEC
    return spec


def known_modes() -> list[str]:
    return [mode for name in BUILT_IN for mode in backend_spec(name).modes]


def install_command(name: str) -> str:
    return f'pip install "refops[{name.lower()}]"'
