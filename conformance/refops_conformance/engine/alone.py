"""Run cases as they are, each graph as a model of its own."""

from collections.abc import Sequence

from refops_conformance.engine.ready import Ready
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.trial import calls_of


def run_alone(
    ready: Sequence[Ready], supervisor: Supervisor, deadline: float, most_deaths: float
) -> list[Outcomes | None]:
    calls: list[wire.Call] = []
    own_calls, graph = [], None
    for case, expectation in ready:
        if case.graph is graph and not case.earlier:
            calls.append((calls[-1][0], case.feeds, case.runs))
        else:
            calls += calls_of(case, expectation)
            graph = case.graph
        own_calls.append(len(calls) - 1)
    results = supervisor.run(calls, most_deaths=most_deaths, deadline=deadline)
    if len(calls) > len(ready):  # a death in an earlier run is the case's own
        starts = [0, *(end + 1 for end in own_calls)]
        steps = [results[start : end + 1] for start, end in zip(starts, own_calls, strict=False)]
        results = [next((r for r in each if r and wire.is_death(r)), each[-1]) for each in steps]
    return results
