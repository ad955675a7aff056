"""The calls to a backend that a case becomes, and its verdict over the backend's modes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from refops_conformance.backends.optimised import CONTROL
from refops_conformance.evaluate.expectation import Expectation, Returns, Unspecified, expect
from refops_conformance.evaluate.pins import PASSED, SKIPPED, UNJUDGED, VARIES, Pin, digest
from refops_conformance.evaluate.verdict import SEVERITY, Verdict, judge, worst_run
from refops_conformance.graph import (
    DECLINED,
    BackendError,
    Body,
    Case,
    ErrorKind,
    Graph,
    Node,
    Nondeterministic,
    Outcome,
    Port,
    Tensor,
)
from refops_conformance.graph.tensors import Array, dtype_name, to_array
from refops_conformance.isolation.supervisor import Outcomes, Supervisor
from refops_conformance.isolation.wire import WorkerCall
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.bodies import runs_of
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.record import Kind, Role

_WITH_BODIES = {op for op, each in SPELLINGS.items() if Kind.BODY in each.attributes.values()}
_INHERITED = BackendError(
    ErrorKind.UNSUPPORTED, "the case fails without the optimiser or converter, too"
)


class Judged(NamedTuple):
    verdict: Verdict  # the most severe of any mode
    modes: tuple[str, ...]  # that got this kind of verdict
    outcome: Outcome
    varied: bool  # whether repeated runs differed


def declared(case: Case, expectation: Expectation) -> Graph:
    """Return the graph as a model has it. Its outputs get a dtype and rank, but no dims."""
    graph = case.graph
    if isinstance(expectation, Returns):
        like = list(expectation.outputs)
    else:  # there is no answer, so the data stands in for it
        sources = {port.name: feed for port, feed in zip(graph.inputs, case.feeds, strict=True)}
        sources |= {constant.name: constant.tensor for constant in graph.constants}
        data = sources.get(data_of(graph.nodes[0])) or next(iter(sources.values()))
        like = [data] * len(graph.outputs)
    pairs = zip(graph.outputs, like, strict=True)
    ports = tuple(Port(port.name, t.dtype, (None,) * len(t.shape)) for port, t in pairs)
    nodes = tuple(with_attributes(graph, node) for node in graph.nodes)
    if isinstance(expectation, Returns) and any(node.op in _WITH_BODIES for node in nodes):
        values: dict[str, Array] = {}
        expect(case, values)
        nodes = _with_typed_bodies(nodes, graph.opset, values)
    return graph._replace(nodes=nodes, outputs=ports)


def _with_typed_bodies(
    nodes: Iterable[Node], opset: int, values: Mapping[str, Array]
) -> tuple[Node, ...]:
    def typed(body: Body, inner: Mapping[str, Array]) -> Body:
        inputs, outputs = (
            tuple(Port(name, dtype_name(inner[name]), (None,) * inner[name].ndim) for name, *_ in p)
            for p in (body.inputs, body.outputs)
        )
        nodes = _with_typed_bodies(body.nodes, opset, inner)
        return body._replace(nodes=nodes, inputs=inputs, outputs=outputs)

    def with_types(node: Node) -> Node:
        runs = dict(runs_of(node, opset, values))
        pairs = [(k, typed(v, runs[k]) if k in runs else v) for k, v in node.attributes]
        return node._replace(attributes=tuple(pairs))

    return tuple(with_types(node) if node.op in _WITH_BODIES else node for node in nodes)


def with_attributes(graph: Graph, node: Node) -> Node:
    """Move the inputs that this opset takes as attributes."""
    spelling = SPELLINGS[node.op]
    if graph.opset >= spelling.attributes_before:
        return node
    constants = {constant.name: to_array(constant.tensor) for constant in graph.constants}
    moved = [
        (
            (graph.opset == 1 and each.attribute_in_1) or each.attribute or each.name,
            float(array.ravel()[0]) if each.role is Role.DATA else tuple(array.ravel().tolist()),
        )
        for each, name in zip(spelling.inputs, node.inputs, strict=False)
        if graph.opset < each.attribute_before and (array := constants.get(name)) is not None
    ]
    return node._replace(inputs=node.inputs[:1], attributes=(*node.attributes, *moved))


def has_same_ranks(graph: Graph, expectation: Expectation) -> bool:
    """Return whether a declared graph fits another answer too."""
    answers = expectation.outputs if isinstance(expectation, Returns) else ()
    return not answers or [len(p.dims) for p in graph.outputs] == [len(a.shape) for a in answers]


def calls_of(case: Case, expectation: Expectation) -> list[WorkerCall]:
    """Return the calls for the case's earlier runs and, last, for the case itself."""
    calls: list[WorkerCall] = []
    for step in (*case.earlier, case):
        graph = declared(step, expectation if step is case else expect(step))
        if calls and calls[-1][0] == graph:
            graph = calls[-1][0]
        calls.append((graph, step.feeds, step.runs))
    return calls


def under_test(modes: Sequence[str]) -> tuple[str, ...]:
    return tuple(mode for mode in modes if mode != CONTROL)


def like_mode(mode: str, modes: Sequence[str]) -> str:
    """Return the one among the modes of another build that this mode is compared with."""
    return mode if mode in modes else under_test(modes)[-1]


def run_and_judge(
    supervisor: Supervisor,
    case: Case,
    expectation: Expectation,
    modes: Sequence[str],
    timeout: float | None = None,
    without: tuple[str, ...] = (),
) -> Judged:
    """Run one case in these modes, and beside them in the backend's control if it has one."""
    modes = (CONTROL, *modes) if CONTROL in supervisor.hello.modes else (*modes,)
    results = supervisor.run(calls_of(case, expectation), modes, timeout, without=without)
    # The last that has a result: a death in an earlier run ends the sequence.
    outcomes = next(result for result in reversed(results) if result is not None)
    return judge_modes(expectation, modes, outcomes)


def judge_each(
    expectation: Expectation, modes: Sequence[str], outcomes: Outcomes
) -> dict[str, Judged]:
    """Judge each mode that was run."""
    ran = {
        m: named_outcome(each) for m, each in zip(modes, outcomes, strict=True) if each is not None
    }
    if CONTROL in ran:
        control = ran.pop(CONTROL)
        inherited = control if was_not_asked(control) else _INHERITED
        if not ran or judge(expectation, control) is not Verdict.PASS:
            passed = {m: y for m, y in ran.items() if judge(expectation, y) is Verdict.PASS}
            ran = dict.fromkeys(ran or under_test(modes), inherited) | passed
    judged = {
        outcome: (judge(expectation, outcome), worst_run(expectation, outcome))
        for outcome in set(ran.values())
    }
    return {
        mode: Judged(judged[each][0], (mode,), judged[each][1], isinstance(each, Nondeterministic))
        for mode, each in ran.items()
    }


def most_severe(judged: Iterable[Judged]) -> Judged:
    """Return the most severe, with every mode that has its kind of verdict."""
    every = list(judged)
    worst = max(every, key=lambda each: SEVERITY[each.verdict])
    alike = [each for each in every if each.verdict.kind is worst.verdict.kind]
    return worst._replace(modes=tuple(mode for each in alike for mode in each.modes))


def judge_modes(expectation: Expectation, modes: Sequence[str], outcomes: Outcomes) -> Judged:
    return most_severe(judge_each(expectation, modes, outcomes).values())


def pin_of(expectation: Expectation, judged: Judged) -> Pin:
    verdict, outcome = judged.verdict, judged.outcome
    if isinstance(expectation, Unspecified) or outcome == _INHERITED or was_not_asked(outcome):
        return UNJUDGED
    if not isinstance(expectation, Returns):  # to refuse invalid input is to reject it
        return PASSED if verdict in (Verdict.PASS, Verdict.UNSUPPORTED) else Pin(verdict)
    if verdict is Verdict.PASS:
        return PASSED
    if judged.varied:
        return Pin(verdict, VARIES)
    return Pin(verdict) if isinstance(outcome, BackendError) else Pin(verdict, digest(outcome, 6))


def pins_of(
    expectation: Expectation, judged: Mapping[str, Judged], modes: Sequence[str]
) -> dict[str, Pin]:
    return {m: pin_of(expectation, judged[m]) if m in judged else SKIPPED for m in modes}


def was_not_asked(outcome: Outcome) -> bool:
    return isinstance(outcome, BackendError) and outcome.kind is ErrorKind.NOT_ASKED


def named_outcome(outcome: Outcome) -> Outcome:
    """A worker sends tensors as plain tuples."""
    if isinstance(outcome, Nondeterministic):
        return Nondeterministic(*map(named_outcome, outcome))
    if isinstance(outcome, BackendError):
        return outcome
    for dtype, _, data in outcome:
        if dtype == DECLINED:
            return BackendError(ErrorKind.UNSUPPORTED, str(data[0]))
    return tuple(map(Tensor._make, outcome))
