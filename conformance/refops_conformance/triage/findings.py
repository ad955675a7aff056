"""Tell causes as findings: those that look like one fault together, with the plainest example."""

import hashlib
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import msgspec

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.notation import call_lines, numpy_notation, shown
from refops_conformance.evaluate.verdict import (
    SEVERITY,
    Verdict,
    worst_output,
)
from refops_conformance.graph import RAN_BEFORE, BackendError, Case, Nondeterministic
from refops_conformance.graph.huge import BLOCK, checksums, is_abridged
from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.results import BaselineEntry, Finding
from refops_conformance.triage.causes import Cause
from refops_conformance.triage.confirm import Example
from refops_conformance.triage.signature import is_one_finding, strongest, summarise
from refops_conformance.triage.titles import title_of
from refops_conformance.triage.traits import blamed_op

RARE = 50  # failed cases


class FindingGroup(NamedTuple):
    finding: Finding
    case: Case
    seen: Counter[tuple[str, str, str]]
    counted: int


def group_findings(causes: Sequence[Cause]) -> list[FindingGroup]:
    """Return the findings: new before known, then the most severe and the most frequent first."""
    groups: list[list[Cause]] = []
    for cause in causes:
        near = [group for group in groups if any(_belong_together(cause, c) for c in group)]
        groups = [group for group in groups if group not in near]
        groups.append([*(other for group in near for other in group), cause])
    taken: set[str] = set()
    # In an order that no run changes, as two findings may ask for one id.
    groups.sort(key=lambda group: (not group[0].known, not _is_silent(group[0]), _is_new(group)))
    findings = [_finding_group(group, taken) for group in groups]
    return sorted(
        findings, key=lambda t: (t.finding.known, -SEVERITY[t.finding.verdict], -t.finding.cases)
    )


def _belong_together(a: Cause, b: Cause) -> bool:
    if a.known or b.known:
        return a.known is b.known and _is_silent(a) is _is_silent(b) and a.is_new is b.is_new
    is_alike = (a.is_new or a.is_unreviewed) is (b.is_new or b.is_unreviewed)
    return is_alike and is_one_finding(a.signatures[0], b.signatures[0])


def _is_silent(cause: Cause) -> bool:
    return cause.signatures[0].kind.is_silent


def _is_new(group: list[Cause]) -> bool:
    return any(cause.is_new for cause in group)


def _finding_group(group: list[Cause], taken: set[str]) -> FindingGroup:
    lead = min(
        group,
        key=lambda c: (
            not c.is_new,
            len(c.example.evaluated.case.graph.nodes),
            len(c.example.evaluated.traits),
        ),
    )
    (case, _, values, traits), judged = lead.example
    seen: Counter[tuple[str, str, str]] = sum((cause.seen for cause in group), Counter())
    intermittent = any(cause.intermittent for cause in group)
    cause = lead.known or msgspec.structs.replace(
        summarise(
            [c.signatures[0] for c in group],
            [v for c in group for v in c.verdicts],
            seen.total() < RARE,
        ),
        intermittent=intermittent,
    )
    # A runtime sees StridedSlice only as Slice, which may not be among the operators asked for.
    suites = [op for op, _, _ in seen]
    identity = identify(cause, taken)
    taken.add(identity)
    for each in group:
        each.finding = identity
    before = {said for each in group for said in each.before}
    if judged.verdict is Verdict.UNSUPPORTED:
        case = case._replace(name=RAN_BEFORE)  # so that a replay fails too
        before = before or {"ran"}
    if (op := blamed_op(case.graph)) in cause.other_ops:  # tell of the one that the example has
        others = [cause.op if other == op else other for other in cause.other_ops]
        cause = msgspec.structs.replace(cause, op=op, other_ops=others)
    finding = Finding(
        id=identity,
        title=title_of(lead.example, cause),
        op=cause.op if cause.op in suites or not suites else suites[0],
        verdict=judged.verdict,
        known=not _is_new(group),
        unreviewed=not _is_new(group) and any(each.is_unreviewed for each in group),
        before=" or ".join(sorted(before)),
        reproducer=f"findings/{identity}/case.json",
        cases=seen.total(),
        families=[name for name, _ in _totals(seen, lambda k: f"{k[0]}/{k[1]}").most_common()],
        dtypes=sorted({dtype for _, _, dtype in seen}, key=ALL_DTYPES.index),
        traits=strongest(traits - {cause.op}),
        modes=[mode for mode in judged.modes if mode],
        intermittent=intermittent,
        cause=cause,
        call=call_lines(case),
        numpy=numpy_notation(case, values),
        subscript=min((call_lines(c.subscript) for c in group if c.subscript), key=len, default=[]),
        **_comparison(lead.example),
    )
    return FindingGroup(finding, case, seen, sum(each.counted for each in group))


def _totals(seen: Counter[tuple[str, str, str]], key: Any) -> Counter[str]:
    totals: Counter[str] = Counter()
    for cell, count in seen.items():
        totals[key(cell)] += count
    return totals


def identify(cause: BaselineEntry, taken: Container[str] = (), wanted: str = "") -> str:
    """Return a free id: `wanted`, or one made from what the cause is, not from its prose."""
    kinds = sorted({verdict.kind for verdict in cause.verdicts})
    facts = (cause.op, kinds, sorted(cause.traits), cause.any_of, cause.dtypes, cause.modes)
    identity = wanted
    while not identity or identity in taken:
        identity = hashlib.sha256(msgspec.json.encode(facts) + identity.encode()).hexdigest()[:12]
    return identity


def _comparison(example: Example) -> dict[str, Any]:
    expectation, outcome = example.evaluated.expectation, example.judged.outcome
    assert not isinstance(outcome, Nondeterministic)
    if not isinstance(expectation, Returns):
        message = f"{expectation.rule}: {expectation.message}"
        if isinstance(outcome, BackendError):
            return {"message": f"{outcome.message}\n{message}"}
        return {"message": message, "actual": shown(outcome[0]) if outcome else None}
    expected = expectation.outputs
    if isinstance(outcome, BackendError):
        return {"expected": shown(expected[0]), "message": outcome.message}
    if len(outcome) != len(expected):
        message = f"the graph has {len(expected)} outputs, and the backend returned {len(outcome)}"
        return {"expected": shown(expected[0]), "message": message}
    at, wrong = worst_output(expectation, outcome)
    if wrong and is_abridged(expected[at]):
        blocks, first = len(checksums(expected[at])), wrong[0] * BLOCK
        message = f"{len(wrong)} of {blocks} blocks differ, the first from element {first:,} on"
        return {"expected": shown(expected[at]), "actual": shown(outcome[at]), "message": message}
    wanted, got = (
        shown(tensor, wrong[0] if wrong else 0) for tensor in (expected[at], outcome[at])
    )
    return {
        "output": example.evaluated.case.graph.outputs[at].name if len(expected) > 1 else "",
        "expected": wanted,
        "actual": got,
        "differing": [
            i for i in wrong[: len(wanted.values)] if i < wanted.first + len(wanted.values)
        ],
    }
