"""Run cases as they are, each graph as a model of its own."""

from collections.abc import Sequence

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.trial import calls_of
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.run.prepared import PreparedCase


def run_alone(
    prepared: Sequence[PreparedCase], supervisor: Supervisor, deadline: float, most_deaths: float
) -> list[Outcomes | None]:
    calls: list[wire.WorkerCall] = []
    own_calls, graph, model, ranks = [], None, None, None
    for case, expectation in prepared:
        own = [len(y.shape) for y in expectation[0]] if type(expectation) is Returns else ranks
        if case.graph is graph and own == ranks and not case.earlier:
            calls.append((model, case.feeds, case.runs))  # type: ignore[arg-type]
        else:
            calls += calls_of(case, expectation)
            graph, model = case.graph, calls[-1][0]
            ranks = [len(port.dims) for port in model.outputs]
        own_calls.append(len(calls) - 1)
    results = supervisor.run(calls, most_deaths=most_deaths, deadline=deadline)
    if len(calls) > len(prepared):  # a death in an earlier run is the case's own
        starts = [0, *(end + 1 for end in own_calls)]
        steps = [results[start : end + 1] for start, end in zip(starts, own_calls, strict=False)]
        results = [next((r for r in each if r and wire.is_death(r)), each[-1]) for each in steps]
    return results
