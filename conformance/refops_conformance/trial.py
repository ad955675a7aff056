"""The calls to a backend that a case becomes, and its verdict over the backend's modes."""

from collections.abc import Sequence
from typing import NamedTuple

from refops_conformance.backends.optimised import CONTROL
from refops_conformance.expectation.graph import Expectation, Returns, expect
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.isolation.wire import Call
from refops_conformance.model import Case, Graph, Mishap, Outcome, Port, Tensor, Trouble, Varied
from refops_conformance.verdict import GRAVITY, Verdict, judge, worst_run

_INHERITED = Trouble(Mishap.UNSUPPORTED, "the runtime fails on the model as it was, too")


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


def under_test(modes: Sequence[str]) -> tuple[str, ...]:
    return tuple(mode for mode in modes if mode != CONTROL)


def run_and_judge(
    supervisor: Supervisor,
    case: Case,
    expectation: Expectation,
    modes: Sequence[str],
    timeout: float | None = None,
) -> Judged:
    """Run one case in these modes, and beside them in the backend's control if it has one."""
    modes = (CONTROL, *modes) if CONTROL in supervisor.hello.modes else (*modes,)
    results = supervisor.run(calls_of(case, expectation), modes, timeout)
    # The last that has a result: a death in an earlier run ends the sequence.
    outcomes = next(result for result in reversed(results) if result is not None)
    return judge_modes(expectation, modes, outcomes)


def judge_modes(expectation: Expectation, modes: Sequence[str], outcomes: Outcomes) -> Judged:
    ran = {m: _named(each) for m, each in zip(modes, outcomes, strict=True) if each is not None}
    if CONTROL in ran:
        control = ran.pop(CONTROL)
        is_sound = judge(expectation, control) is Verdict.PASS
        if not ran or not (is_sound or judge(expectation, ran[""]) is Verdict.PASS):
            return Judged(Verdict.UNSUPPORTED, ("",), _INHERITED, False)
    by_outcome = {outcome: judge(expectation, outcome) for outcome in ran.values()}
    outcome = max(by_outcome, key=lambda each: GRAVITY[by_outcome[each]])
    verdict = by_outcome[outcome]
    alike = tuple(mode for mode, each in ran.items() if by_outcome[each].kind is verdict.kind)
    return Judged(verdict, alike, worst_run(expectation, outcome), isinstance(outcome, Varied))


def _named(outcome: Outcome) -> Outcome:
    """A worker sends tensors as plain tuples."""
    if isinstance(outcome, Varied):
        return Varied(*map(_named, outcome))
    return outcome if isinstance(outcome, Trouble) else tuple(map(Tensor._make, outcome))
