"""The report as plain text, in about one screen."""

import textwrap
from collections.abc import Callable, Sequence

from refops_conformance.evaluate.verdict import FATAL
from refops_conformance.reports import coverage, wording
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.reports.text import printable
from refops_conformance.results import Finding, Report

_MOST_IN_FULL, _MOST_LINES, _WIDTH = 2, 4, 116
_MARKS = {"fails": "x", "new": "N", "fixed": "F", "not found": ".", "not checked": "?"}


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
    return printable("\n".join([*lines, *(f"  {line}" for line in details)]))


def render(
    report: Report,
    rerun: Callable[[Finding], str],
    gates: bool = True,
    is_verbose: bool = False,
    has_folder: bool = False,
) -> str:
    """What needs attention comes last, where it stays on the screen. A run that `gates` can fail.

    Unless it `is_verbose`, most findings get a line, or are only counted.
    """
    blocks = [f"{wording.backend_title(report)}: {wording.run_title(report)}"]
    blocks += [table] if (table := _pattern_table(report, is_verbose)) else []
    accepted = [finding for finding in report.findings if finding.known and not finding.unreviewed]
    unreviewed = [finding for finding in report.findings if finding.unreviewed]
    new = report.new_findings
    if is_verbose:
        blocks += [render_finding(finding, label="fixed") for finding in report.fixed]
        blocks += [render_finding(each, rerun(each)) for each in (*accepted, *unreviewed, *new)]
    else:
        # A wrong answer is what a user of the backend would never notice.
        accepted, new = (
            sorted(
                f,
                key=lambda each: (
                    each.cause.deliberate,
                    not each.verdict.is_silent,
                    len(each.call),
                ),
            )
            for f in (accepted, new)
        )
        in_full = new[:_MOST_IN_FULL] or accepted[:1]
        blocks += _titles("Fixed since the previous build", report.fixed)
        blocks += _titles("Known, and not failing the run", [] if new else accepted[1:])
        blocks += _titles("Not yet reviewed, and not failing the run", unreviewed)
        blocks += _titles("More new findings", new[_MOST_IN_FULL:])
        blocks += [render_finding(finding, rerun(finding)) for finding in in_full]
    lines = [f"limit: {limit}" for limit in report.limits]
    lines += _some("stale", [wording.stale_line(entry) for entry in report.stale], is_verbose)
    if is_verbose:
        notes = sorted(report.notes, key=lambda note: note.verdict not in FATAL)
        lines += [f"note: {wording.note_line(note)}" for note in notes if note.verdict != "pass"]
    lines += _some("warning", coverage.warning_lines(report), is_verbose)
    lines += [*coverage.whole_lines(report), *coverage.coverage_lines(report)]
    lines += [wording.counts_line(report), *wording.other_count_lines(report)]
    lines += wording.gate_lines(report) if gates else []
    if gates and (step := wording.next_step(report, is_verbose, has_folder)):
        lines.append(f"Next: {step}")
    if gates or not report.new_findings or report.stopped:
        lines.append(wording.outcome_line(report))
    return printable("\n\n".join([*blocks, "\n".join(lines)]))


def _titles(heading: str, findings: Sequence[Finding]) -> list[str]:
    titles = [wording.finding_title(finding) for finding in findings]
    lines = [textwrap.shorten(title, _WIDTH, placeholder=" ...") for title in titles[:_MOST_LINES]]
    lines += [f"and {len(titles) - len(lines):,} more"] * (len(titles) > len(lines))
    return ["\n  ".join([f"{heading}:", *lines])] * bool(lines)


def _some(label: str, texts: list[str], is_verbose: bool) -> list[str]:
    shown = texts if is_verbose else texts[:_MOST_LINES]
    more = [f"{len(texts) - len(shown):,} more, which --verbose shows"] * (len(texts) > len(shown))
    return [f"{label}: {text}" for text in (*shown, *more)]


def _pattern_table(report: Report, is_verbose: bool) -> str:
    """Those that fail come first. Unless it `is_verbose`, those that are in order are left out."""
    results = [(coverage.result_of(each, report), each) for each in report.patterns]
    results.sort(key=lambda pair: (pair[0] != "FAILS", pair[0] in ("ok", "-")))
    if not is_verbose:
        results = [pair for pair in results if pair[0] not in ("ok", "-")][:_MOST_LINES]
    rows = [
        f"{len(each.nodes):5}  {coverage.how_checked(each):11}  {result:7}  "
        + " ".join(each.call.split())
        for result, each in results
    ]
    return "\n".join(["nodes  checked      result   pattern", *rows]) if rows else ""


def render_scoreboard(scoreboard: Scoreboard) -> str:
    """A line for each run, and one for each fault. Only a new one has its example."""
    lines = [
        f"{number}. {column.title}: {column.counts.checked:,} checked. {column.outcome}"
        for number, column in enumerate(scoreboard.columns, 1)
    ]
    if scoreboard.rows:
        states = {state for row in scoreboard.rows for state in row.states}
        lines += ["", "   ".join(f"{m} {state}" for state, m in _MARKS.items() if state in states)]
        lines.append("".join(f"{n:<3}" for n in range(1, len(scoreboard.columns) + 1)).rstrip())
    for row in scoreboard.rows:
        marks = "".join(f"{_MARKS[state]:3}" for state in row.states)
        example = [*row.call, row.dtypes_line] if "new" in row.states else []
        lines += [marks + row.title, *(f"{'':{len(marks)}}  {line}" for line in example)]
    lines += ["", scoreboard.outcome] if scoreboard.outcome else []
    return printable("\n".join(lines))
