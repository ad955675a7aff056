"""Judge the cases of one unit, and boil the verdicts down to counts and distinct failures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from refops_conformance.engine.ready import Ready
from refops_conformance.expectation.graph import Invalid, Returns, Unspecified
from refops_conformance.expectation.onnx_operators import DISPUTED_RULE
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.model import Case, Trouble
from refops_conformance.triage.causes import Failure, signature_of
from refops_conformance.triage.shrink import Studied, size_in_bytes
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import case_dtype
from refops_conformance.trial import Judged, judge_modes
from refops_conformance.verdict import Verdict

_COMPANY = 32


@dataclass
class Tally:
    # By dtype and field of `Counts`. The failed are in `failures` instead.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    trivial: int = 0
    notes: Counter[tuple[str, str, Verdict]] = field(default_factory=Counter)
    failures: dict[Signature, Failure] = field(default_factory=dict)
    supported: list[tuple[str, str]] = field(default_factory=list)
    refusal: str = ""
    deaths: float = 0  # by what they cost
    unfinished: list[Case] = field(default_factory=list)


@dataclass(frozen=True)
class Rules:
    """What counts as a failure, beyond a wrong answer to a valid case."""

    strict: bool = False
    # The dtypes in which an operator's plain case has to run, as a baseline remembers them.
    supported: Mapping[str, Sequence[str]] = field(default_factory=dict)


def tally_unit(
    ready: Sequence[Ready],
    results: Sequence[Outcomes | None],
    modes: tuple[str, ...],
    rules: Rules,
    probes: bool,
) -> Tally:
    """`probes` says that these are the plain cases by which support is measured."""
    tally = Tally()
    failed: set[int] = set()
    graph, dtype, constants = None, "", set()
    for position, ((case, expectation), outcomes) in enumerate(zip(ready, results, strict=True)):
        if outcomes is None:
            tally.unfinished.append(case)
            continue
        if case.graph is not graph:
            graph, dtype = case.graph, case_dtype(case.graph)
            constants = {constant.tensor for constant in graph.constants}
        if isinstance(expectation, Returns) and outcomes.count(expectation.outputs) == len(modes):
            column = "passed"  # nearly every case ends here
        else:
            judged = judge_modes(expectation, modes, outcomes)
            column = _column(tally, ready[position], judged, rules.strict)
            if column == "unsupported" and dtype in rules.supported.get(case.name, ()):
                column = "failed"
            if column == "failed":
                _add_failure(tally, ready, position, judged, failed)
                failed.add(position)
        if column != "failed":
            tally.counts[dtype, column] += 1
        if column != "unsupported" and isinstance(expectation, Returns):
            answer = expectation.outputs[-1]
            tally.trivial += not answer.data or answer in case.feeds or answer in constants
        if probes and case.name and column != "unsupported":
            tally.supported.append((case.name, dtype))
    return tally


def _column(tally: Tally, ready: Ready, judged: Judged, strict: bool) -> str:
    expectation, verdict = ready.expectation, judged.verdict
    if verdict is Verdict.UNSUPPORTED:
        assert isinstance(judged.outcome, Trouble)
        tally.refusal = tally.refusal or judged.outcome.message
        return "unsupported"
    match expectation:
        case Unspecified(rule):
            tally.notes[rule, "unspecified", verdict] += 1
            return "unspecified"
        case Invalid(rule) if verdict is Verdict.PASS:
            return "invalid_rejected"
        case Invalid(rule) if not strict:
            tally.notes[rule, "invalid", verdict] += 1
            return "invalid_mishandled"
    if verdict is Verdict.DISPUTED and not strict:
        tally.notes[DISPUTED_RULE, "disputed", verdict] += 1
        return "disputed"
    return "passed" if verdict is Verdict.PASS else "failed"


def _add_failure(
    tally: Tally, ready: Sequence[Ready], position: int, judged: Judged, failed: set[int]
) -> None:
    case = ready[position].case
    signature = signature_of(case, Studied.of(case).traits, judged)
    other = tally.failures.get(signature)
    if other and size_in_bytes(other.case) <= size_in_bytes(case):
        tally.failures[signature] = other._replace(cases=other.cases + 1)
        return
    first = position
    while first and ready[first - 1].case.graph is case.graph:
        first -= 1
    # The run that the compiled graph saw first, and those just before this one.
    before = sorted({first, *range(max(0, position - _COMPANY), position)} - {position} - failed)
    company = tuple(ready[i].case for i in before)
    cases = other.cases + 1 if other else 1
    tally.failures[signature] = Failure(signature, case, judged, cases, company, bool(failed))
