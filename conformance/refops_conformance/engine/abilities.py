"""Find out what a backend cannot do at all, which is a limit and no fault of its indexing."""

from typing import NamedTuple

from refops.strided_slice import Span
from refops_conformance.expectation.graph import expect
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.model import DEFAULT_OPSET, NEWEST_OPSET, Case, Graph
from refops_conformance.suites.data import distinct
from refops_conformance.suites.single import open_case
from refops_conformance.suites.slice import spell
from refops_conformance.trial import calls_of, judge_modes
from refops_conformance.verdict import Verdict

_OPSETS = range(1, NEWEST_OPSET + 1)


class Abilities(NamedTuple):
    default_opset: int = DEFAULT_OPSET
    refused_opsets: frozenset[int] = frozenset()
    overrides_defaults: bool = True

    def admit(self, graph: Graph) -> bool:
        is_refused = graph.opset in self.refused_opsets
        return not is_refused and (self.overrides_defaults or not graph.defaults)


def probe(supervisor: Supervisor) -> Abilities:
    """An opset is refused if even Identity raises there, though it runs at another."""
    data, modes = distinct("float32", (3,)), supervisor.hello.modes[:1]

    def verdicts(cases: dict[int, Case]) -> dict[int, Verdict]:
        calls = [calls_of(case, expect(case))[0] for case in cases.values()]
        pairs = zip(cases.items(), supervisor.run(calls, modes), strict=True)
        return {n: judge_modes(expect(c), modes, got).verdict for (n, c), got in pairs if got}

    cases = {opset: open_case("onnx.Identity", data, {}, opset) for opset in _OPSETS}
    plain, refusals = verdicts(cases), {Verdict.UNSUPPORTED, Verdict.REJECTED_VALID}
    if set(plain.values()) == {Verdict.UNSUPPORTED}:  # a runtime with only a few operators
        arguments = spell([Span(0, 2, 1)], [0])
        cases = {opset: open_case("onnx.Slice", data, arguments, opset) for opset in _OPSETS[9:]}
        plain, refusals = verdicts(cases), {Verdict.UNSUPPORTED}
    running = [opset for opset, verdict in plain.items() if verdict is Verdict.PASS]
    if not running:
        return Abilities(overrides_defaults=False)
    refused = frozenset(opset for opset, verdict in plain.items() if verdict in refusals)
    nearest = min(running, key=lambda opset: abs(opset - DEFAULT_OPSET))
    graph = cases[nearest].graph._replace(defaults=(("data", distinct("float32", (3,), 9)),))
    overrides = verdicts({0: cases[nearest]._replace(graph=graph)})[0] is Verdict.PASS
    return Abilities(nearest if DEFAULT_OPSET in refused else DEFAULT_OPSET, refused, overrides)
