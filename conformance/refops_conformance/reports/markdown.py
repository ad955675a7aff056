"""A summary for a GitHub job page or a pull-request comment."""

from collections.abc import Iterable, Sequence

from refops_conformance.reports import coverage, terminal, wording
from refops_conformance.reports.markup import fenced, plain
from refops_conformance.reports.matrix import COLUMNS, by_operator
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.reports.text import counted
from refops_conformance.results import Report
from refops_conformance.triage.titles import entry_title

_MARK = "<!-- refops -->"
_MOST_CHARACTERS = 55_000  # a comment holds 65,536


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [list(map(plain, head)), ["---"] * len(head), *(list(map(plain, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(report: Report) -> str:
    rows = [[op, *(f"{count:,}" for count in counts)] for op, counts in by_operator(report).items()]
    blocks = [
        f"{_MARK}\n## refops: {plain(wording.backend_title(report))}",
        f"**{plain(wording.outcome_line(report))}**",
        plain(f"{wording.counts_line(report)} ({wording.run_title(report)})."),
        *(
            plain(f"{line}.")
            for line in wording.other_count_lines(report) + wording.gate_lines(report)
        ),
        *(plain(f"Limit: {limit}.") for limit in report.limits),
        _table(["Operator", *COLUMNS], rows),
    ]
    if report.model:
        warnings = [f"Warning: {line}" for line in coverage.warning_lines(report)[:20]]
        lines = [*coverage.whole_lines(report), *coverage.coverage_lines(report), *warnings]
        blocks.append("\n".join(f"- {plain(line)}" for line in lines))
    if report.stale:
        items = [f"- {plain(entry_title(e))}" for e in report.stale[:20]]
        blocks += ["### Faults in the baseline that did not show", "\n".join(items)]
    labelled = [(wording.status(finding), finding) for finding in report.findings]
    labelled += [("fixed", finding) for finding in report.fixed]
    for shown, (label, finding) in enumerate(labelled):
        title = f"{label.capitalize()}: {plain(wording.finding_title(finding))}"
        body = fenced(terminal.render_finding(finding, finding.reproducer, label))
        if sum(map(len, blocks)) + len(body) > _MOST_CHARACTERS:
            left = counted(len(labelled) - shown, "more finding")
            blocks.append(f"See index.html for {left}.")
            break
        if label == "new":
            blocks.append(f"### {title}\n\n{body}")
        else:
            blocks.append(f"<details><summary>{title}</summary>\n\n{body}\n\n</details>")
    return "\n\n".join(blocks) + "\n"


def render_scoreboard(scoreboard: Scoreboard) -> str:
    columns = scoreboard.columns
    titles = [column.title for column in columns]
    totals = [
        ["Result", *(column.outcome for column in columns)],
        *(
            [name.capitalize(), *(f"{getattr(column.counts, name):,}" for column in columns)]
            for name in ("checked", "failed", "unsupported")
        ),
    ]
    rows = [
        [row.title, *row.states, "; ".join([*row.call, row.dtypes_line])]
        for row in scoreboard.rows[:100]
    ]
    blocks = [f"{_MARK}\n## refops scoreboard", _table(["", *titles], totals)]
    blocks += [f"**{plain(scoreboard.outcome)}**"] if scoreboard.outcome else []
    if rows:
        blocks += [
            "New and fixed are against the column to the left.",
            _table(["Cause", *titles, "Example"], rows),
        ]
    return "\n\n".join(blocks) + "\n"
