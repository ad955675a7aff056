"""The report as plain text, a finding to a screen."""

from collections.abc import Callable

from refops_conformance.evaluate.verdict import FATAL
from refops_conformance.reports import coverage, wording
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.results import Finding, Report
from refops_conformance.triage.titles import entry_title

_MOST_NOTES = 8
_MOST_PATTERNS = 12


def render_finding(finding: Finding, rerun: str = "", label: str = "") -> str:
    """`rerun` is a command, or just the path of the case file."""
    label = label or (wording.status(finding) if finding.known else "")
    words = [
        label.upper(),
        wording.verdict_title(finding.verdict).upper(),
        finding.op,
        wording.finding_title(finding),
    ]
    lines = ["  ".join(filter(None, words))]
    details = [*wording.detail_lines(finding), f"seen in   {wording.extent(finding)}"]
    details += [f"{'rerun' if ' ' in rerun else 'case':9} {rerun}"] if rerun else []
    return wording.printable("\n".join([*lines, *(f"  {line}" for line in details)]))


def render(report: Report, rerun: Callable[[Finding], str], gates: bool = True) -> str:
    """New findings come last, where they stay on the screen. A run that `gates` can fail."""
    blocks = [f"{wording.backend_title(report)}: {wording.run_title(report)}"]
    if report.patterns:
        blocks.append(_pattern_table(report))
    blocks += [render_finding(finding, label="fixed") for finding in report.fixed]
    findings = sorted(report.findings, key=lambda finding: (not finding.known, finding.unreviewed))
    blocks += [render_finding(finding, rerun(finding)) for finding in findings]
    lines = [
        f"STALE  {entry_title(entry)}: in the baseline, but no case failed so"
        for entry in report.stale
    ]
    lines += [f"limit: {limit}" for limit in report.limits]
    notes = [note for note in report.notes if note.verdict != "pass"]
    notes.sort(key=lambda note: note.verdict not in FATAL)
    lines += [f"note: {wording.note_line(note)}" for note in notes[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        lines.append(f"note: {len(notes) - _MOST_NOTES} more like these are in the report")
    warnings = coverage.warning_lines(report)
    lines += [f"warning: {line}" for line in warnings[:_MOST_NOTES]]
    if len(warnings) > _MOST_NOTES:
        lines.append(f"warning: {len(warnings) - _MOST_NOTES:,} more are in the report")
    lines += [
        *coverage.whole_lines(report),
        *coverage.coverage_lines(report),
        wording.counts_line(report),
    ]
    lines += [f"apart: {apart}"] if (apart := wording.apart_line(report)) else []
    lines += wording.gate_lines(report) if gates else []
    if gates or not report.new_findings or report.stopped:
        lines.append(wording.outcome_line(report))
    return wording.printable("\n\n".join([*blocks, "\n".join(lines)]))


def _pattern_table(report: Report) -> str:
    """Those that fail come first."""
    results = [(coverage.result_of(each, report), each) for each in report.patterns]
    results.sort(key=lambda pair: (pair[0] != "FAILS", pair[0] in ("ok", "-")))
    rows = [
        f"{len(each.nodes):5}  {coverage.how_checked(each):11}  {result:7}  "
        + " ".join(each.call.split())
        for result, each in results[:_MOST_PATTERNS]
    ]
    more = len(results) - len(rows)
    rows += [f"and {wording.counted(more, 'more pattern')}, which --report lists"] * bool(more)
    return "\n".join(["nodes  checked      result   pattern", *rows])


def render_scoreboard(scoreboard: Scoreboard) -> str:
    lines = []
    for number, column in enumerate(scoreboard.columns, 1):
        lines.append(
            f"{number}. {column.title}: {column.counts.checked:,} checked. {column.outcome}"
        )
    if scoreboard.rows:
        lines += ["", "".join(f"{n:<13}" for n in range(1, len(scoreboard.columns) + 1)).rstrip()]
    for row in scoreboard.rows:
        states = "".join(f"{state:13}" for state in row.states)
        lines.append(f"{states}{row.title}")
        lines += [f"{'':{len(states)}}  {line}" for line in (*row.call, row.dtypes_line)]
    lines += ["", scoreboard.outcome] if scoreboard.outcome else []
    return wording.printable("\n".join(lines))
