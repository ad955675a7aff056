"""Hand studied cases to a backend: the calls that a case becomes, and its verdict over the modes."""

from collections.abc import Sequence
from typing import NamedTuple

from refops_conformance.expectation.graph import Expectation, Returns, expect
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.isolation.wire import Call
from refops_conformance.model import Case, Graph, Outcome, Port, Varied
from refops_conformance.verdict import GRAVITY, Verdict, judge, worst_run


class Judged(NamedTuple):
    verdict: Verdict  # the gravest of any mode
    modes: tuple[str, ...]  # that got this kind of verdict
    outcome: Outcome
    varied: bool  # whether repeated runs differed


def declared(case: Case, expectation: Expectation) -> Graph:
    """Give the outputs the dtype and rank that ONNX requires. Their dims stay unknown."""
    graph = case.graph
    if isinstance(expectation, Returns):
        like = list(expectation.outputs)
    else:  # there is no answer, so the data stands in for it
        sources = {port.name: feed for port, feed in zip(graph.inputs, case.feeds, strict=True)}
        sources |= {constant.name: constant.tensor for constant in graph.constants}
        data = sources.get(graph.nodes[0].inputs[0]) or next(iter(sources.values()))
        like = [data] * len(graph.outputs)
    pairs = zip(graph.outputs, like, strict=True)
    ports = tuple(Port(port.name, t.dtype, (None,) * len(t.shape)) for port, t in pairs)
    return graph._replace(outputs=ports)


def calls_of(case: Case, expectation: Expectation) -> list[Call]:
    """Return the calls for the case's earlier runs and, last, for the case itself."""
    calls: list[Call] = []
    for step in (*case.earlier, case):
        graph = declared(step, expectation if step is case else expect(step))
        if calls and calls[-1][0] == graph:
            graph = calls[-1][0]
        calls.append((graph, step.feeds, step.runs))
    return calls


def judge_modes(expectation: Expectation, modes: Sequence[str], outcomes: Outcomes) -> Judged:
    ran = [
        (m, o, judge(expectation, o)) for m, o in zip(modes, outcomes, strict=True) if o is not None
    ]
    _, outcome, verdict = max(ran, key=lambda run: GRAVITY[run[2]])
    alike = tuple(mode for mode, _, other in ran if other.kind is verdict.kind)
    return Judged(verdict, alike, worst_run(expectation, outcome), isinstance(outcome, Varied))
