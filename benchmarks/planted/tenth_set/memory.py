"""Plans that let a node write into a buffer that is still needed."""

from collections.abc import Callable

import numpy as np

from planted.graph import Array, Graph, Site
from planted.graph_faults import RESHAPES, is_spare, producer_among
from planted.kernels import KERNELS, Kernel
from planted.runtime import Hooks
from planted.tenth_set.planting import ARITHMETIC, plant
from planted.witness import fed_ramp, feed, op

_NEGATED = op("Neg", fed_ramp(3))


def _view(site: Site, data: Array, *others: Array | None) -> Array:
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    return data.reshape(result.shape) if site.source(0) == "computed" else result


def _with_views(may_overwrite: Callable[[Graph, str], bool]) -> Hooks:
    def compute(site: Site, first: Array, *others: Array) -> Array:
        result = np.asarray(KERNELS[site.node.op](site, first, *others))
        fits = result.shape == first.shape and is_spare(site)
        if not fits or not may_overwrite(site.graph, site.node.inputs[0]):
            return result
        first[...] = result
        return first

    kernels: dict[str, Kernel] = dict.fromkeys(RESHAPES, _view)
    return Hooks(kernels | dict.fromkeys(ARITHMETIC, compute))


@plant(
    "Squeeze",
    _with_views,
    op(
        "Concat",
        op("Mul", op("Squeeze", _NEGATED), np.float32(2)),
        op("Reshape", _NEGATED, [-1]),
        axis=0,
    ),
)
def squeeze_view_overwritten_under_sibling_view(graph: Graph, name: str) -> bool:
    """Arithmetic overwrites a view whose source only views read, though those are still alive."""
    while view := producer_among(graph, name, RESHAPES):
        name = view.inputs[0]
        if name in graph.outputs or any(r.op not in RESHAPES for r in graph.consumers(name)):
            return False
    return True


@plant(
    "ScatterElements",
    lambda kernel: Hooks({"ScatterElements": kernel}),
    op("ScatterElements", op("ConstantOfShape", [4]), feed([0, 1], [3, 1]), fed_ramp(2)),
)
def scatter_elements_writes_into_folded_constant(site: Site, data: Array, *others: Array) -> Array:
    """A scatter is planned in place on a value that is then folded, so its updates stay there."""
    graph, name = site.graph, site.node.inputs[0]
    source = next((node for node in graph.nodes if name in node.outputs), None)
    folded = source and is_spare(site) and all(n in graph.constants for n in source.reads if n)
    result = np.asarray(KERNELS["ScatterElements"](site, site.memory.get(name, data), *others))
    if folded:
        site.memory[name] = result.copy()
    return result
