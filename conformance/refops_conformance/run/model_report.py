"""Tell the result of a model's check in terms of its nodes."""

from msgspec.structs import replace

from refops_conformance.graph import Case
from refops_conformance.models.blaming import ByTheOracle, ByTheReference
from refops_conformance.models.guilty_nodes import guilty_nodes
from refops_conformance.models.inventory import PatternCases
from refops_conformance.models.protos import name_of
from refops_conformance.models.scope import CHECKED_IN_MODELS
from refops_conformance.reports.coverage import node_names
from refops_conformance.results import (
    MODEL,
    SHIPPED,
    WHOLE_MODEL,
    Cell,
    Finding,
    Pattern,
    Result,
    WholeModel,
)
from refops_conformance.run.passes import with_guilty_passes
from refops_conformance.run.piece_findings import piece_files, piece_finding
from refops_conformance.run.session import Session
from refops_conformance.run.whole_model import WholeRun

_NO_TURN = "the run stopped before its turn"


def about_the_model(
    result: Result,
    session: Session,
    whole: WholeRun,
    nodes: int,
    entries: list[PatternCases],
    waiting: list[Pattern],
) -> Result:
    """`waiting` are the patterns that were not reached."""
    report = result.report
    judged = {cell.family for cell in report.cells if cell.ran}
    refused = {cell.family for cell in report.cells if cell.unsupported}
    findings = [
        _with_nodes(each, result.examples[each.id], entries, whole) for each in report.findings
    ]
    counts = report.counts
    # That everyone knows of a fault does not make this model's results right.
    if report.baseline == SHIPPED and report.against is None:
        findings = [replace(f, known=f.known and _is_incidental(f, whole)) for f in findings]
        counts = replace(counts, known=sum(f.cases for f in findings if f.known), loosely_known=0)
    patterns = [_after_the_run(entry, judged, refused, report.stopped) for entry in entries]
    patterns += [replace(each, unchecked=each.unchecked or _NO_TURN) for each in waiting]
    report = replace(
        report,
        model=session.settings.model or "",
        whole_model=_with_guilty_nodes(whole, nodes, findings),
        patterns=patterns,
        findings=findings,
        counts=counts,
    )
    return _with_pieces(result._replace(report=report), session, whole)


def _with_guilty_nodes(whole: WholeRun, nodes: int, findings: list[Finding]) -> WholeModel:
    """A fault that the oracle judges counts only if its case has failed in the run too."""
    failed = {family.partition("/")[2] for each in findings for family in each.families}
    summary, guilty, doubts = whole.summary(nodes), [], []
    for number, (blame, _, _) in enumerate(whole.faults):
        names = list(map(name_of, blame.piece.nodes))
        if isinstance(blame, ByTheOracle) and f"{WHOLE_MODEL}.{number}" not in failed:
            where = node_names(names)
            doubts.append(f"a difference arises in {where}, but a second run did not confirm it")
        elif names not in guilty:
            guilty.append(names)
    doubts = list(dict.fromkeys([*summary.not_pinned_down, *doubts]))
    return replace(summary, guilty=guilty, not_pinned_down=doubts)


def _is_incidental(finding: Finding, whole: WholeRun) -> bool:
    """It needs no indexing node and drawn shapes, and the whole model came out right."""
    is_drawn = not finding.exact_nodes and finding.cause.op not in CHECKED_IN_MODELS
    return is_drawn and bool(whole.agreeing)


def _with_pieces(result: Result, session: Session, whole: WholeRun) -> Result:
    """Add the runs of the whole model, and their findings that no case can hold."""
    report, accepted = result.report, {entry.id: entry for entry in session.baseline.known}
    found: dict[str, Finding] = {}
    files = {}
    for blame, mode, guilt in whole.faults:
        if isinstance(blame, ByTheReference):
            finding = with_guilty_passes(piece_finding(blame, mode), guilt, session.settings.spec)
            if other := found.get(finding.id):
                names = list(dict.fromkeys(other.nodes + finding.nodes))
                found[finding.id] = replace(other, nodes=names, exact_nodes=names)
                continue
            cause = accepted.get(finding.id)
            found[finding.id] = finding = replace(
                finding, known=bool(cause), cause=cause or finding.cause
            )
            files[finding.id] = piece_files(report, finding, blame)
    if not (found or whole.agreeing):
        return result
    counts, known = report.counts, sum(finding.known for finding in found.values())
    cell = Cell(MODEL, WHOLE_MODEL, "any", whole.agreeing, findings=dict.fromkeys(found, 1))
    counts = replace(
        counts,
        checked=counts.checked + whole.agreeing + len(found),
        passed=counts.passed + whole.agreeing,
        failed=counts.failed + len(found),
        known=counts.known + known,
    )
    findings = sorted([*found.values(), *report.findings], key=lambda finding: finding.known)
    report = replace(report, counts=counts, findings=findings, cells=[cell, *report.cells])
    return Result(report, result.examples, files)


def _after_the_run(
    entry: PatternCases, judged: set[str], refused: set[str], stopped: str
) -> Pattern:
    pattern, parts = entry
    families = {part.family for part in parts}
    if families and not families & judged:
        why = _NO_TURN if stopped else "none of its cases was judged"
        return replace(
            pattern, unchecked="the backend does not support it" if families & refused else why
        )
    exact = {use.name for p in parts if p.is_exact and p.family in judged for use in p.uses}
    return replace(pattern, exact=sum(name in exact for name in pattern.nodes))


def _with_nodes(
    finding: Finding, example: Case, entries: list[PatternCases], whole: WholeRun
) -> Finding:
    families = {family.partition("/")[2] for family in finding.families}
    failed = [part for _, parts in entries for part in parts if part.family in families]
    reduced = [
        blame
        for number, (blame, _, _) in enumerate(whole.faults)
        if isinstance(blame, ByTheOracle) and f"{WHOLE_MODEL}.{number}" in families
    ]
    in_the_run = [name_of(node) for blame in reduced for node in blame.piece.nodes]
    nodes = dict.fromkeys(guilty_nodes(failed, example, in_the_run))
    exact = set(guilty_nodes((part for part in failed if part.is_exact), example, in_the_run))
    calls = (each.call for each, _ in entries if not nodes.keys().isdisjoint(each.nodes))
    return replace(
        finding,
        nodes=[*nodes],
        exact_nodes=[name for name in nodes if name in exact],
        patterns=list(dict.fromkeys(calls)),
        holds_weights=any(blame.holds_weights for blame in reduced),
    )
