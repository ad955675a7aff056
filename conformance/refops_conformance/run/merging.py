"""Compile several graphs as one model, for a backend whose compiler is slow to start.

Only a pass is taken from a merged model. Every other case is run again alone, and if they all pass
there, a merged model that fails again in the same way becomes a case itself.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import declared, has_same_ranks, judge_modes
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import BackendError, Case, Graph, Port, Tensor
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.run.alone import run_alone
from refops_conformance.run.prepared import PreparedCase

_MOST_CASES = 50  # with more, the compilation is the lesser cost

# Positions in the unit: of the cases of one graph, or of those in one run of a merged model.
_Positions: TypeAlias = list[int]


def run_merged(
    prepared: list[PreparedCase],
    supervisor: Supervisor,
    backend: BackendSpec,
    deadline: float,
    most_deaths: float = math.inf,
) -> tuple[list[PreparedCase], list[Outcomes | None]]:
    """Return the cases, which may have gained one, with their results."""
    merger = _Merger(prepared, supervisor, deadline)
    merger.run(backend)
    rest = [each for position, each in enumerate(prepared) if position not in merger.passed]
    alone = iter(run_alone(rest, supervisor, deadline, most_deaths))
    results = [merger.passed.get(position) or next(alone) for position in range(len(prepared))]
    if unexplained := merger.unexplained(results):
        merged, outcomes = unexplained
        if run_alone([merged], supervisor, deadline, most_deaths) == [outcomes]:
            return [*prepared, merged], [*results, outcomes]
    return prepared, results


class _Merger:
    """The merged runs of one unit."""

    def __init__(
        self, prepared: Sequence[PreparedCase], supervisor: Supervisor, deadline: float
    ) -> None:
        self._prepared, self._supervisor, self._deadline = prepared, supervisor, deadline
        self.passed: dict[int, Outcomes] = {}
        self._failed_runs: list[tuple[_Positions, Outcomes]] = []

    def run(self, backend: BackendSpec) -> None:
        batches = list(self._batches(backend))
        while batches:
            batch = batches.pop()
            if len(batch) > 1 and not self._run(batch) and len(batch) > 4:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        if self._failed_runs:
            self._supervisor.renew()  # what failed may have written out of bounds

    def unexplained(
        self, results: Sequence[Outcomes | None]
    ) -> tuple[PreparedCase, Outcomes] | None:
        """Return the smallest merged run that failed though all its parts pass, if there is one."""
        for members, outcomes in sorted(self._failed_runs, key=lambda run: len(run[0])):
            if all(self._passes(position, results[position]) for position in members):
                graph = _merged([self._prepared[position].case.graph for position in members])
                case = Case(graph, self._feeds(members))
                if isinstance(expectation := expect(case), Returns):
                    return PreparedCase(case, expectation), outcomes
        return None

    def _batches(self, backend: BackendSpec) -> Iterator[list[_Positions]]:
        prepared, most = self._prepared, backend.graphs_per_model
        alike: dict[object, list[_Positions]] = {}
        groups = itertools.groupby(range(len(prepared)), lambda n: id(prepared[n].case.graph))
        # The first graph stays alone, so that each family also shows what only a small model does.
        for group in [list(positions) for _, positions in groups][1:]:
            graph, is_few = prepared[group[0]].case.graph, len(group) <= _MOST_CASES
            if is_few and not backend.lacking(graph) and _can_merge([prepared[n] for n in group]):
                dialect = graph.nodes[0].op.partition(".")[0]
                alike.setdefault((graph.opset, dialect), []).append(group)
        for each in alike.values():
            yield from (each[first : first + most] for first in range(0, len(each), most))

    def _run(self, batch: list[_Positions]) -> bool:
        """Return whether the model ran at all."""
        graph = _merged([declared(*self._prepared[group[0]]) for group in batch])
        # A graph that has fewer cases than the others repeats its last.
        longest = max(map(len, batch))
        runs = [[group[min(n, len(group) - 1)] for group in batch] for n in range(longest)]
        calls = [(graph, self._feeds(members), 1) for members in runs]
        results, ran = self._supervisor.run(calls, deadline=self._deadline), False
        for members, outcomes in zip(runs, results, strict=True):
            if outcomes is None:
                continue
            has_answers = not any(
                each is None or isinstance(each, BackendError) for each in outcomes
            )
            ran |= has_answers
            # Several graphs may need more time or memory than one is allowed.
            is_too_much = any(self._supervisor.cost_of(each) >= 1 for each in outcomes)
            if not is_too_much and not (has_answers and self._take_passes(members, outcomes)):
                self._failed_runs.append((members, outcomes))
        return ran

    def _take_passes(self, members: _Positions, outcomes: Outcomes) -> bool:
        """Return whether all the parts passed."""
        first, passes = 0, 0
        for position in members:
            last = first + len(self._prepared[position].case.graph.outputs)
            own: Outcomes = tuple(each[first:last] for each in outcomes)  # type: ignore[index, misc]
            if self._passes(position, own):
                self.passed[position] = own
                passes += 1
            first = last
        return passes == len(members)

    def _passes(self, position: int, outcomes: Outcomes | None) -> bool:
        expectation, modes = self._prepared[position].expectation, self._supervisor.hello.modes
        return bool(outcomes and judge_modes(expectation, modes, outcomes).verdict is Verdict.PASS)

    def _feeds(self, members: _Positions) -> tuple[Tensor, ...]:
        return tuple(feed for position in members for feed in self._prepared[position].case.feeds)


def _can_merge(group: Sequence[PreparedCase]) -> bool:
    graph = declared(*group[0])
    return not (graph.defaults or graph.layout) and all(
        case.runs == 1
        and not case.earlier
        and isinstance(answer, Returns)
        and has_same_ranks(graph, answer)
        for case, answer in group
    )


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
            inputs=tuple(n and prefix + n for n in node.inputs),
            outputs=tuple(prefix + name for name in node.outputs),
        )
        for node in graph.nodes
    ]
    constants = [constant._replace(name=prefix + constant.name) for constant in graph.constants]
    return Graph(
        (*nodes,), (*map(port, graph.inputs),), (*constants,), (*map(port, graph.outputs),)
    )
