"""Several backends, or versions of one, side by side."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

import refops
from refops_conformance.backends.interface import BUILT_IN
from refops_conformance.graph import includes
from refops_conformance.reports import wording
from refops_conformance.reports.text import counted
from refops_conformance.results import FORMAT, BackendInfo, Counts, Finding, Report
from refops_conformance.triage.signature import same_cause


class Column(Struct, frozen=True):
    title: str
    backend: BackendInfo
    run: str
    outcome: str
    counts: Counts
    folder: str  # of its own report


class Row(Struct, frozen=True):
    """One cause. A column is compared with the one to its left, unless they are two runtimes."""

    op: str
    verdict: str
    title: str
    cause: str  # its traits
    call: list[str]
    dtypes: list[str]  # none: every dtype
    states: list[str]  # fails, new, fixed, not found, or not checked
    cases: list[int]

    @property
    def dtypes_line(self) -> str:
        return f"in {', '.join(self.dtypes) or 'any dtype'}"


class Scoreboard(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    refops: str
    columns: list[Column]
    rows: list[Row]
    outcome: str = ""  # of a comparison of versions
    exit_status: int = 0


def build_scoreboard(reports: Sequence[Report]) -> Scoreboard:
    causes: list[tuple[Finding, list[int]]] = []
    for position, report in enumerate(reports):
        for finding in report.findings:
            alike = [(lead, n) for lead, n in causes if lead.id == finding.id] or [
                (lead, n)
                for lead, n in causes
                if not n[position] and same_cause(lead.cause, finding.cause)
            ]
            if not alike:
                alike = [(finding, [0] * len(reports))]
                causes += alike
            alike[0][1][position] += finding.cases
    columns = [
        Column(
            wording.backend_title(report),
            report.backend,
            wording.run_title(report),
            wording.outcome_line(report),
            report.counts,
            f"backend-{number}",
        )
        for number, report in enumerate(reports, 1)
    ]
    rows = [
        Row(
            lead.op,
            wording.verdict_title(lead.verdict),
            wording.finding_title(lead),
            ", ".join(lead.cause.traits) or "the plainest case",
            lead.call,
            lead.cause.dtypes,
            _states(lead, cases, reports),
            cases,
        )
        for lead, cases in causes
    ]
    status, outcome = max(report.exit_status for report in reports), ""
    if status < 2 and len(reports) > 1 and len(set(map(_what_was_asked, reports))) == 1:
        # Versions of one backend: what failed before too is no news, unless pins say it is worse.
        worse = _worse_in_last(reports)
        status = int(bool(worse))
        outcome = (
            f"FAILED: {counted(worse, 'new finding')} in the last run."
            if worse
            else "OK: nothing got worse in the last run."
        )
    return Scoreboard(
        refops=refops.__version__, columns=columns, rows=rows, outcome=outcome, exit_status=status
    )


def _what_was_asked(report: Report) -> tuple[object, ...]:
    """Runs that differ in nothing of this can differ only in the build."""
    backend = replace(report.backend, version="", name=report.backend.name.lower())
    selection = (*report.ops, *report.case_files, report.model, report.opset, report.strict)
    return (wording.build_title(backend), report.profile, report.seed, *selection)


def _worse_in_last(reports: Sequence[Report]) -> int:
    """Count its new findings that the column before it lacks, or that pins show to be worse."""
    *_, before, last = reports
    return sum(
        bool(finding.before) or not any(_is_within(finding, old) for old in before.findings)
        for finding in last.new_findings
    )


def _is_within(finding: Finding, old: Finding) -> bool:
    now, then = finding.cause, old.cause
    has_no_more_dtypes = not then.dtypes or (bool(now.dtypes) and {*now.dtypes} <= {*then.dtypes})
    return finding.id == old.id or (same_cause(now, then) and has_no_more_dtypes)


def _states(lead: Finding, cases: Sequence[int], reports: Sequence[Report]) -> list[str]:
    states: list[str] = []
    met = [report for count, report in zip(cases, reports, strict=True) if count]
    for count, report, left in zip(cases, reports, [reports[0], *reports], strict=False):
        names = {report.backend.name.lower(), left.backend.name.lower()}
        are_rivals = len(names) > 1 and not names.isdisjoint(BUILT_IN)
        before = states[-1] if states and not are_rivals else "not checked"
        if count:
            states.append("new" if before in ("not found", "fixed") else "fails")
        elif not any(_could_have_met(lead, report, other) for other in met):
            states.append("not checked")
        else:  # not to meet a fault that comes and goes proves no fix
            is_fixed = before in ("fails", "new") and not lead.intermittent
            states.append("fixed" if is_fixed else "not found")
    return states


def _could_have_met(lead: Finding, report: Report, other: Report) -> bool:
    """Return whether a run searched at least as widely as another that met the finding."""
    cells = [cell for cell in report.cells if cell.op == lead.op and cell.dtype in lead.dtypes]
    return (
        any(cell.passed for cell in cells)
        and not (report.stopped or report.missing_shards)
        and (report.case_files, report.opset, report.model)
        == (other.case_files, other.opset, other.model)
        and report.strict >= other.strict
        and includes(report.profile, other.profile)
    )
