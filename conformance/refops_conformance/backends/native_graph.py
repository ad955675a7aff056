"""Go through a graph of a framework's own operators, for a backend that builds a model of it."""

from collections.abc import Callable, Mapping
from typing import Any

from refops_conformance.graph import Graph
from refops_conformance.graph.tensors import NUMPY_DTYPE, Array, to_array


def declared_inputs(graph: Graph) -> dict[str, tuple[Any, list[int]]]:
    """Return each input's dtype and dims, with -1 for an open one."""
    return {
        name: (NUMPY_DTYPE[dtype], [dim if isinstance(dim, int) else -1 for dim in dims])
        for name, dtype, dims in graph.inputs
    }


def walk(
    graph: Graph,
    inputs: Mapping[str, Any],
    constant: Callable[[str, Array], Any],
    apply: Callable[..., Any],
) -> list[Any]:
    """Call `apply(operator, *inputs, **attributes)` for each node, and return the outputs.

    For a node with several outputs, `apply` returns a list.
    """
    values = {name: constant(name, to_array(tensor)) for name, tensor, _ in graph.constants}
    values.update(inputs)
    for op, names, outputs, written in graph.nodes:
        attributes = {key: [*value] if type(value) is tuple else value for key, value in written}
        result = apply(op.partition(".")[2], *map(values.get, names), **attributes)
        values.update(zip(outputs, result if isinstance(result, list) else [result], strict=True))
    return [values[port.name] for port in graph.outputs]
