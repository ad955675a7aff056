"""Compile several graphs as one model, for a backend whose compiler is slow to start.

Only a pass is taken from a merged model. Every other case is run again alone.
"""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

from refops_conformance.engine.ready import Ready
from refops_conformance.expectation.graph import Returns
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.model import Graph, Port, Trouble
from refops_conformance.trial import declared, judge_modes
from refops_conformance.verdict import Verdict

# The cases of one graph, with their positions in the unit.
_Group: TypeAlias = list[tuple[int, Ready]]
_MOST_CASES = 50  # with more, the compilation is the lesser cost


def passes_when_merged(
    ready: Sequence[Ready], supervisor: Supervisor, most: int, deadline: float
) -> dict[int, Outcomes]:
    """Return the outcomes of the cases that passed, by position."""
    alike: dict[object, list[_Group]] = {}
    groups = itertools.groupby(enumerate(ready), lambda pair: id(pair[1].case.graph))
    # The first graph stays alone, so that each family also shows what only a small model does.
    for group in [list(cases) for _, cases in groups][1:]:
        if len(group) <= _MOST_CASES and all(_can_merge(each) for _, each in group):
            graph = group[0][1].case.graph
            alike.setdefault((graph.opset, graph.nodes[0].op.partition(".")[0]), []).append(group)
    batches = [each[i : i + most] for each in alike.values() for i in range(0, len(each), most)]
    passed: dict[int, Outcomes] = {}
    while batches:
        batch = batches.pop()
        if len(batch) > 1 and not _run(batch, supervisor, deadline, passed):
            batches += (
                [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if len(batch) > 4 else []
            )
    if len(passed) < sum(len(group) for groups in alike.values() for group in groups):
        supervisor.renew()  # what failed may have written out of bounds
    return passed


def _can_merge(ready: Ready) -> bool:
    case = ready.case
    is_plain = case.runs == 1 and not case.earlier and not case.graph.defaults
    return is_plain and isinstance(ready.expectation, Returns)


def _run(
    batch: list[_Group], supervisor: Supervisor, deadline: float, passed: dict[int, Outcomes]
) -> bool:
    """Add to `passed`, and return whether the model ran at all."""
    graph = _merged([declared(*group[0][1]) for group in batch])
    # A graph that has fewer cases than the others repeats its last.
    rounds = [
        [group[min(n, len(group) - 1)] for group in batch] for n in range(max(map(len, batch)))
    ]
    calls = [(graph, tuple(f for _, r in members for f in r.case.feeds), 1) for members in rounds]
    ran, modes = False, supervisor.hello.modes
    results = supervisor.run(calls, deadline=deadline)
    for members, outcomes in zip(rounds, results, strict=True):
        if outcomes is None or any(each is None or isinstance(each, Trouble) for each in outcomes):
            continue
        ran, first = True, 0
        for position, (case, expectation) in members:
            last = first + len(case.graph.outputs)
            own: Outcomes = tuple(each[first:last] for each in outcomes)  # type: ignore[index, misc]
            if judge_modes(expectation, modes, own).verdict is Verdict.PASS:
                passed[position] = own
            first = last
    return ran


def _merged(graphs: Sequence[Graph]) -> Graph:
    parts = [_prefixed(graph, f"g{number}_") for number, graph in enumerate(graphs)]
    return Graph(
        tuple(node for part in parts for node in part.nodes),
        tuple(port for part in parts for port in part.inputs),
        tuple(constant for part in parts for constant in part.constants),
        tuple(port for part in parts for port in part.outputs),
        graphs[0].opset,
    )


def _prefixed(graph: Graph, prefix: str) -> Graph:
    def port(old: Port) -> Port:
        dims = tuple(prefix + dim if isinstance(dim, str) else dim for dim in old.dims)
        return Port(prefix + old.name, old.dtype, dims)

    nodes = [
        node._replace(
            inputs=tuple(n and prefix + n for n in node.inputs), output=prefix + node.output
        )
        for node in graph.nodes
    ]
    constants = [constant._replace(name=prefix + constant.name) for constant in graph.constants]
    return Graph(
        (*nodes,), (*map(port, graph.inputs),), (*constants,), (*map(port, graph.outputs),)
    )
