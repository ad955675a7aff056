"""Several backends, or versions of one, side by side."""

from collections.abc import Sequence

from msgspec import Struct

import refops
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
    """One cause. Each column is compared with the one to its left."""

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
    for count, report in zip(cases, reports, strict=True):
        before = states[-1] if states else "not checked"
        ran = any(
            cell.op == lead.op and cell.dtype in lead.dtypes and cell.passed
            for cell in report.cells
        )
        if count:
            states.append("new" if before in ("not found", "fixed") else "fails")
        elif not ran:
            states.append("not checked")
        else:
            # Not meeting a fault that comes and goes, or in a run cut short, proves no fix.
            is_sure = not (lead.intermittent or report.stopped or report.missing_shards)
            states.append("fixed" if before in ("fails", "new") and is_sure else "not found")
    return states
