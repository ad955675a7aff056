import itertools
from functools import partial

from refops_conformance.backends.asking import ask
from refops_conformance.backends.interface import BackendSpec, Modes, Run
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library
from refops_conformance.graph import Graph

LIBRARY = Library(
    {
        "jax.getitem": "{0}[{index}]",
        "jax.at_get": "{0}.at[{index}].get(mode={mode:None}{**})",
        **{
            f"jax.at_{how}": f"{{0}}.at[{{index}}].{how}({{1}}{{**}})"
            for how in ("set", "add", "multiply", "min", "max")
        },
        "jax.take": "jax.numpy.take({0}, {1}{**})",
        "jax.take_along_axis": "jax.numpy.take_along_axis({0}, {1}, {axis:-1}{**})",
        "jax.dynamic_slice": "jax.lax.dynamic_slice({0}, {1}, {2!v})",
        "jax.dynamic_update_slice": "jax.lax.dynamic_update_slice({0}, {1}, {2})",
    },
    {"": "jax.numpy.asarray({0})"},
    setup=['jax.config.update("jax_enable_x64", True)'],
    modes={"eager": "program", "jit": "jax.jit(program)"},
)
SPEC = BackendSpec(
    "JAX, eagerly and under jax.jit",
    "jax",
    "jax",
    r"NonConcreteBooleanIndexError",  # under jit a shape may not depend on values
    modes=tuple(LIBRARY.modes),
    takes_onnx=False,
    native=tuple(LIBRARY.calls),
    lacks=("string",),
    case_fractions=(0.2, 0.2),
    most_graphs=12,
    compiles_each_shape=True,
    is_slow=True,
)
_PROGRAMS_KEPT = 500


def load() -> Modes:
    import jax

    loaded, numbers = Loaded(LIBRARY, jax=jax), itertools.count(1)

    def prepare(function: str, graph: Graph, parallel: bool) -> Run:
        # JAX keeps each kernel mapped, and a process may have only so many mappings.
        if not next(numbers) % _PROGRAMS_KEPT:
            ask(jax.clear_caches)
        return loaded.prepare(function, graph, parallel)

    return {mode: partial(prepare, function) for mode, function in LIBRARY.modes.items()}
