"""Judge the cases of one unit, and boil the verdicts down to counts and distinct failures."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from refops_conformance.evaluate.expectation import Invalid, Returns, Unspecified
from refops_conformance.evaluate.pins import UNSEEN, Comparison, Pin, Place, Run, Standing
from refops_conformance.evaluate.trial import Judged, judge_each, most_severe, was_not_asked
from refops_conformance.evaluate.verdict import SEVERITY, Verdict
from refops_conformance.graph import RAN_BEFORE, BackendError, Case
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.operators.shared.spans import DISPUTED_RULE
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.triage.causes import Failure, signature_of
from refops_conformance.triage.shrink import EvaluatedCase, size_in_bytes
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import case_dtype

_EARLIER_CASES = 32

# By position and mode, for the cases that did not plainly pass. One that was skipped has no mode.
Verdicts: TypeAlias = dict[int, dict[str, Judged]]
Failures: TypeAlias = dict[tuple[Signature, Comparison], Failure]


class Record(NamedTuple):
    """What a baseline needs to know of a unit. The lists have an item per case."""

    place: Place
    keys: list[str]
    now: dict[str, list[Pin | None]]  # by mode; None where the case's turn has not come
    then: dict[str, list[Pin | None]]


@dataclass
class Tally:
    # By dtype and field of `Counts`. The failed are in `failures` instead.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    trivial: int = 0
    better: int = 0
    added: int = 0
    notes: Counter[tuple[str, str, Verdict]] = field(default_factory=Counter)
    failures: Failures = field(default_factory=dict)
    fixed: Failures = field(default_factory=dict)  # those of the previous build
    supported: list[tuple[str, str]] = field(default_factory=list)
    refusal: str = ""
    adapter_error: str = ""
    restart_cost: float = 0
    outgrown_by: list[Case] = field(default_factory=list)  # some that ran as the memory filled up
    unfinished: list[Case] = field(default_factory=list)
    unfinished_place: Place | None = None
    record: Record | None = None


@dataclass(frozen=True)
class Rules:
    """What counts as a failure, beyond a wrong answer to a valid case."""

    strict: bool = False
    # The dtypes in which an operator's plain case has to run, as a baseline remembers them.
    supported: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def is_fault(self, prepared: PreparedCase, verdict: Verdict) -> bool:
        if verdict in (Verdict.PASS, Verdict.UNSUPPORTED):
            return False
        if isinstance(prepared.expectation, Invalid) or verdict is Verdict.DISPUTED:
            return self.strict
        return isinstance(prepared.expectation, Returns)

    def must_run(self, case: Case, comparison: Comparison) -> bool:
        """Return whether a refusal of the case is a finding."""
        if comparison.standing not in (Standing.UNSEEN, Standing.UNREVIEWED):
            return comparison.standing is not Standing.AS_BEFORE
        dtypes = self.supported.get(case.name, ())
        return case.name == RAN_BEFORE or case_dtype(case.graph) in dtypes


def judge_unit(
    prepared: Sequence[PreparedCase], results: Sequence[Outcomes | None], modes: tuple[str, ...]
) -> Verdicts:
    return {
        position: judge_each(expectation, modes, outcomes)
        for position, ((_, expectation), outcomes) in enumerate(zip(prepared, results, strict=True))
        if outcomes is not None
        # Nearly every case ends here.
        and not (type(expectation) is Returns and outcomes.count(expectation[0]) == len(modes))
    }


def tally_unit(
    prepared: Sequence[PreparedCase],
    results: Sequence[Outcomes | None],
    verdicts: Verdicts,
    comparisons: Mapping[Run, Comparison],
    rules: Rules,
    probes: bool,
) -> Tally:
    """`probes` says that these are the plain cases by which support is measured."""
    tally = Tally(failures=failures_of(prepared, verdicts, comparisons, rules))
    failed = {position for failure in tally.failures.values() for position in failure.positions}
    graph, dtype, constants = None, "", set()
    for position, (case, expectation) in enumerate(prepared):
        if results[position] is None:
            tally.unfinished.append(case)
            continue
        if case.graph is not graph:
            graph, dtype = case.graph, case_dtype(case.graph)
            constants = {constant.tensor for constant in graph.constants}
        column = "passed"
        if position in verdicts:
            judged = verdicts[position]
            column = "failed" if position in failed else _column(tally, prepared[position], judged)
        if column != "failed":
            tally.counts[dtype, column] += 1
        if column in ("unsupported", "skipped", "not_asked"):
            continue
        if isinstance(expectation, Returns):
            answer = expectation.outputs[-1]
            tally.trivial += not answer.data or answer in case.feeds or answer in constants
        if probes and case.name and not _is_refused(verdicts.get(position)):
            tally.supported.append((case.name, dtype))
    return tally


def _is_refused(judged: dict[str, Judged] | None) -> bool:
    return judged is not None and most_severe(judged.values()).verdict is Verdict.UNSUPPORTED


def _column(tally: Tally, prepared: PreparedCase, modes: dict[str, Judged]) -> str:
    """Return the field of `Counts` for a case that fails no one."""
    if not modes:
        return "skipped"
    for outcome in filter(was_not_asked, (each.outcome for each in modes.values())):
        assert isinstance(outcome, BackendError)
        tally.adapter_error = tally.adapter_error or outcome.message
        return "not_asked"
    verdict, _, outcome, _ = most_severe(modes.values())
    if verdict is Verdict.UNSUPPORTED:
        assert isinstance(outcome, BackendError)
        tally.refusal = tally.refusal or outcome.message
        return "unsupported"
    match prepared.expectation:
        case Unspecified(rule):
            tally.notes[rule, "unspecified", verdict] += 1
            return "unspecified"
        case Invalid(rule) if verdict is Verdict.PASS:
            return "invalid_rejected"
        case Invalid(rule):
            tally.notes[rule, "invalid", verdict] += 1
            return "invalid_mishandled"
    if verdict is Verdict.DISPUTED:
        tally.notes[DISPUTED_RULE, "disputed", verdict] += 1
        return "disputed"
    return "passed"


def failures_of(
    prepared: Sequence[PreparedCase],
    verdicts: Verdicts,
    comparisons: Mapping[Run, Comparison],
    rules: Rules,
) -> Failures:
    """A case whose modes fail in two ways is in two failures, and is counted in one."""
    failures: Failures = {}
    failed: set[int] = set()
    firsts = _firsts_of_graphs(prepared) if verdicts else []
    for position, modes in verdicts.items():
        case = prepared[position].case
        ways: defaultdict[tuple[Verdict, Comparison], list[Judged]] = defaultdict(list)
        for mode, judged in modes.items():
            comparison, verdict = comparisons.get((position, mode), UNSEEN), judged.verdict
            if rules.is_fault(prepared[position], verdict) or (
                verdict is Verdict.UNSUPPORTED
                and not was_not_asked(judged.outcome)
                and rules.must_run(case, comparison)
            ):
                ways[verdict.kind, comparison].append(judged)
        if not ways:
            continue
        traits = EvaluatedCase.of(case).traits
        order = sorted(ways, key=lambda way: (way[1].standing, SEVERITY[way[0]]), reverse=True)
        for way in order:
            judged = most_severe(ways[way])
            key = (signature_of(case, traits, judged), way[1])
            failure = failures.get(key)
            positions, counted = (failure.positions, failure.counted) if failure else ([], 0)
            if not failure or size_in_bytes(case) < size_in_bytes(failure.case):
                earlier_cases = _earlier_cases(prepared, firsts[position], position, failed)
                failure = Failure(*key, case, judged, positions, 0, earlier_cases, bool(failed))
            positions.append(position)
            failures[key] = failure._replace(counted=counted + (way is order[0]))
        failed.add(position)
    return failures


def _firsts_of_graphs(prepared: Sequence[PreparedCase]) -> list[int]:
    """Return for each case the position at which its graph was compiled."""
    firsts: list[int] = []
    for _, alike in itertools.groupby([id(case.graph) for case, _ in prepared]):
        firsts += [len(firsts)] * len([*alike])
    return firsts


def _earlier_cases(
    prepared: Sequence[PreparedCase], first: int, position: int, failed: set[int]
) -> tuple[Case, ...]:
    """Return the run that the compiled graph saw first, and those just before this one."""
    before = {first, *range(max(0, position - _EARLIER_CASES), position)} - {position} - failed
    return tuple(prepared[n].case for n in sorted(before))
