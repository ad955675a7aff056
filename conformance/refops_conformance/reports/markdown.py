"""A summary for a GitHub job page or a pull-request comment."""

import re
from collections.abc import Iterable, Sequence

from refops_conformance.reports import coverage, terminal, wording
from refops_conformance.reports.matrix import operators
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.results import Report
from refops_conformance.triage.titles import entry_title

_MARK = "<!-- refops -->"
_MOST_CHARACTERS = 55_000  # a comment holds 65,536


def _text(text: str) -> str:
    """Character references render as text, even next to Markdown, HTML or an @mention."""
    flat = " ".join(wording.printable(text).split())[:500]
    escaped = re.sub(
        r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda m: f"&#{ord(m[0])};", flat
    )
    return escaped.replace("@", "@&#8203;")


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    return f"{fence}text\n{text}\n{fence}"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [list(map(_text, head)), ["---"] * len(head), *(list(map(_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(report: Report) -> str:
    apart = wording.apart_line(report)
    known = {finding.id for finding in report.findings if finding.known}
    rows = []
    for op in operators(report):
        cells = [cell for cell in report.cells if cell.op == op]
        failed = [item for cell in cells for item in cell.findings.items()]
        numbers = (
            sum(cell.passed for cell in cells),
            sum(count for identity, count in failed if identity not in known),
            sum(count for identity, count in failed if identity in known),
            sum(cell.unsupported for cell in cells),
        )
        rows.append([op, *(f"{number:,}" for number in numbers)])
    blocks = [
        f"{_MARK}\n## refops: {_text(wording.backend_title(report))}",
        f"**{_text(wording.outcome_line(report))}**",
        _text(f"{wording.counts_line(report)} ({wording.run_title(report)})."),
        *([_text(f"Apart: {apart}.")] if apart else []),
        *(_text(f"{line}.") for line in wording.gate_lines(report)),
        *(_text(f"Limit: {limit}.") for limit in report.limits),
        _table(["Operator", "Passed", "New failures", "Known failures", "Unsupported"], rows),
    ]
    if report.patterns:
        warnings = [f"Warning: {line}" for line in coverage.warning_lines(report)[:20]]
        blocks.append(
            "\n".join(f"- {_text(x)}" for x in coverage.coverage_lines(report) + warnings)
        )
    if report.stale:
        items = [f"- {_text(entry_title(e))}" for e in report.stale[:20]]
        blocks += ["### Stale baseline entries", "\n".join(items)]
    labelled = [(wording.status(finding), finding) for finding in report.findings]
    labelled += [("fixed", finding) for finding in report.fixed]
    for shown, (label, finding) in enumerate(labelled):
        title = f"{label.capitalize()}: {_text(wording.finding_title(finding))}"
        body = _fenced(terminal.render_finding(finding, finding.reproducer, label))
        if sum(map(len, blocks)) + len(body) > _MOST_CHARACTERS:
            left = wording.counted(len(labelled) - shown, "more finding")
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
    blocks += [f"**{_text(scoreboard.outcome)}**"] if scoreboard.outcome else []
    if rows:
        blocks += [
            "New and fixed are against the column to the left.",
            _table(["Cause", *titles, "Example"], rows),
        ]
    return "\n\n".join(blocks) + "\n"
