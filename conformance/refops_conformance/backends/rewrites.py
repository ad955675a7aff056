"""What an optimiser did to a model, in a form by which a new kind of rewrite can be told."""

from __future__ import annotations

from collections.abc import Callable

from refops_conformance.backends.interface import Model, Run

_SHOW = "rewritten"


def showing(run: Run, rewritten: Callable[[], Model]) -> Run:
    """Let a compiled model show the graph that it really runs. A wrapper would slow each run."""
    setattr(run, _SHOW, rewritten)
    return run


def changes(model: Model, run: object) -> frozenset[str]:
    """Name each pair of neighbours that is gone, with the operators that are new."""
    if (rewritten := getattr(run, _SHOW, None)) is None:
        return frozenset()
    before, after = _neighbours(model), _neighbours(rewritten())
    new = ",".join(sorted({op for _, op in after} - {op for _, op in before})[:2])
    return frozenset(f"{source} {op} > {new}" for source, op in before - after)


def _neighbours(model: Model) -> set[tuple[str, str]]:
    graph = model.graph
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    makers = {name: node.op_type for node in nodes for name in node.output}
    makers |= {port.name: "input" for port in graph.input}
    return {
        (f"{makers[name]}@{min(position, 1)}", node.op_type)
        for node in nodes
        for position, name in enumerate(node.input)
        if name in makers
    }
