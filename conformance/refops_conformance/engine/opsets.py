"""Find out which opsets a backend loads at all."""

from typing import NamedTuple

from refops.strided_slice import Span
from refops_conformance.expectation.graph import expect
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.model import DEFAULT_OPSET, NEWEST_OPSET, Case
from refops_conformance.suites.data import distinct
from refops_conformance.suites.single import open_case
from refops_conformance.suites.slice import spell
from refops_conformance.trial import calls_of, judge_modes
from refops_conformance.verdict import Verdict

_OPSETS = range(1, NEWEST_OPSET + 1)


class Opsets(NamedTuple):
    default: int
    refused: frozenset[int]


def probe_opsets(supervisor: Supervisor) -> Opsets:
    """An opset is refused if even Identity raises there, though it runs at another."""
    data, modes = distinct("float32", (3,)), supervisor.hello.modes[:1]

    def verdicts(cases: dict[int, Case]) -> dict[int, Verdict]:
        calls = [calls_of(case, expect(case))[0] for case in cases.values()]
        pairs = zip(cases.items(), supervisor.run(calls, modes), strict=True)
        return {n: judge_modes(expect(c), modes, got).verdict for (n, c), got in pairs if got}

    identity = verdicts({opset: open_case("onnx.Identity", data, {}, opset) for opset in _OPSETS})
    refusals = {Verdict.UNSUPPORTED, Verdict.REJECTED_VALID}
    if set(identity.values()) == {Verdict.UNSUPPORTED}:  # a runtime with only a few operators
        arguments = spell([Span(0, 2, 1)], [0])
        identity = verdicts({n: open_case("onnx.Slice", data, arguments, n) for n in _OPSETS[9:]})
        refusals = {Verdict.UNSUPPORTED}
    running = [opset for opset, verdict in identity.items() if verdict is Verdict.PASS]
    if not running:
        return Opsets(DEFAULT_OPSET, frozenset())
    refused = frozenset(opset for opset, verdict in identity.items() if verdict in refusals)
    nearest = min(running, key=lambda opset: abs(opset - DEFAULT_OPSET))
    return Opsets(nearest if DEFAULT_OPSET in refused else DEFAULT_OPSET, refused)
