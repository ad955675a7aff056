"""Several backends, or versions of one, side by side."""

from collections.abc import Sequence

from msgspec import Struct

import refops
from refops_conformance.backends.interface import BUILT_IN
from refops_conformance.model import PROFILES
from refops_conformance.reports import wording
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
    cause: str
    call: list[str]
    states: list[str]  # fails, new, fixed, not found, or not checked
    cases: list[int]


class Scoreboard(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    refops: str
    columns: list[Column]
    rows: list[Row]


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
            wording.cause_title(lead.cause),
            lead.call,
            _states(lead, cases, reports),
            cases,
        )
        for lead, cases in causes
    ]
    return Scoreboard(refops=refops.__version__, columns=columns, rows=rows)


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
        and report.profile in PROFILES[PROFILES.index(other.profile) :]
    )
