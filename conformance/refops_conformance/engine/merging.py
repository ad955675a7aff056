"""Compile several graphs as one model, for a backend whose compiler is slow to start.

Only a pass is taken from a merged model. Every other case is run again alone, and if they all pass
there, a merged model that fails again in the same way becomes a case itself.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from refops_conformance.engine.alone import run_alone
from refops_conformance.engine.ready import Ready
from refops_conformance.expectation.graph import Returns, expect
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.model import Case, Graph, Port, Tensor, Trouble
from refops_conformance.trial import declared, judge_modes
from refops_conformance.verdict import Verdict

_MOST_CASES = 50  # with more, the compilation is the lesser cost

# Positions in the unit: of the cases of one graph, or of those in one run of a merged model.
_Positions: TypeAlias = list[int]


def run_merged(
    ready: list[Ready],
    supervisor: Supervisor,
    most_graphs: int,
    deadline: float,
    most_deaths: float = math.inf,
) -> tuple[list[Ready], list[Outcomes | None]]:
    """Return the cases, which may have gained one, with their results."""
    merger = _Merger(ready, supervisor, deadline)
    merger.run(most_graphs)
    rest = [each for position, each in enumerate(ready) if position not in merger.passed]
    alone = iter(run_alone(rest, supervisor, deadline, most_deaths))
    results = [merger.passed.get(position) or next(alone) for position in range(len(ready))]
    if unexplained := merger.unexplained(results):
        merged, outcomes = unexplained
        if run_alone([merged], supervisor, deadline, most_deaths) == [outcomes]:
            return [*ready, merged], [*results, outcomes]
    return ready, results


class _Merger:
    """The merged runs of one unit."""

    def __init__(self, ready: Sequence[Ready], supervisor: Supervisor, deadline: float) -> None:
        self._ready, self._supervisor, self._deadline = ready, supervisor, deadline
        self.passed: dict[int, Outcomes] = {}
        self._failed_runs: list[tuple[_Positions, Outcomes]] = []

    def run(self, most_graphs: int) -> None:
        batches = list(self._batches(most_graphs))
        while batches:
            batch = batches.pop()
            if len(batch) > 1 and not self._run(batch) and len(batch) > 4:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        if self._failed_runs:
            self._supervisor.renew()  # what failed may have written out of bounds

    def unexplained(self, results: Sequence[Outcomes | None]) -> tuple[Ready, Outcomes] | None:
        """Return the smallest merged run that failed though all its parts pass, if there is one."""
        for members, outcomes in sorted(self._failed_runs, key=lambda run: len(run[0])):
            if all(self._passes(position, results[position]) for position in members):
                graph = _merged([self._ready[position].case.graph for position in members])
                case = Case(graph, self._feeds(members))
                if isinstance(expectation := expect(case), Returns):
                    return Ready(case, expectation), outcomes
        return None

    def _batches(self, most: int) -> Iterator[list[_Positions]]:
        ready = self._ready
        alike: dict[object, list[_Positions]] = {}
        groups = itertools.groupby(range(len(ready)), lambda n: id(ready[n].case.graph))
        # The first graph stays alone, so that each family also shows what only a small model does.
        for group in [list(positions) for _, positions in groups][1:]:
            if len(group) <= _MOST_CASES and all(_can_merge(ready[n]) for n in group):
                graph = ready[group[0]].case.graph
                dialect = graph.nodes[0].op.partition(".")[0]
                alike.setdefault((graph.opset, dialect), []).append(group)
        for each in alike.values():
            yield from (each[first : first + most] for first in range(0, len(each), most))

    def _run(self, batch: list[_Positions]) -> bool:
        """Return whether the model ran at all."""
        graph = _merged([declared(*self._ready[group[0]]) for group in batch])
        # A graph that has fewer cases than the others repeats its last.
        longest = max(map(len, batch))
        runs = [[group[min(n, len(group) - 1)] for group in batch] for n in range(longest)]
        calls = [(graph, self._feeds(members), 1) for members in runs]
        results, ran = self._supervisor.run(calls, deadline=self._deadline), False
        for members, outcomes in zip(runs, results, strict=True):
            if outcomes is None:
                continue
            has_answers = not any(each is None or isinstance(each, Trouble) for each in outcomes)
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
            last = first + len(self._ready[position].case.graph.outputs)
            own: Outcomes = tuple(each[first:last] for each in outcomes)  # type: ignore[index, misc]
            if self._passes(position, own):
                self.passed[position] = own
                passes += 1
            first = last
        return passes == len(members)

    def _passes(self, position: int, outcomes: Outcomes | None) -> bool:
        expectation, modes = self._ready[position].expectation, self._supervisor.hello.modes
        return bool(outcomes and judge_modes(expectation, modes, outcomes).verdict is Verdict.PASS)

    def _feeds(self, members: _Positions) -> tuple[Tensor, ...]:
        return tuple(feed for position in members for feed in self._ready[position].case.feeds)


def _can_merge(ready: Ready) -> bool:
    case = ready.case
    is_plain = case.runs == 1 and not case.earlier and not case.graph.defaults
    return is_plain and isinstance(ready.expectation, Returns)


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
