"""A report's folder. Only what an earlier report wrote there is ever replaced or removed."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from refops_conformance.formats.cases import read_cases
from refops_conformance.formats.document import convert, one_of, read_versioned
from refops_conformance.formats.onnx_layout import remove_test_data, write_test_data
from refops_conformance.formats.reproducers import render_cases
from refops_conformance.graph import ALL_PROFILES, Case, UsageError
from refops_conformance.reports import html, issue, junit, markdown
from refops_conformance.reports.repro import script
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.results import MODEL, Finding, Report, Result

# What stands near the start of each file, and tells ours from someone else's of the same name.
_MARKS = {
    "report.json": '"refops": "',
    "scoreboard.json": '"refops": "',
    "junit.xml": '<testsuites name="refops"',
    "summary.md": "<!-- refops -->",
    "index.html": '<meta name="generator" content="refops">',
}
_OF_A_PIECE = ("model.onnx", "inputs.npz", "expected.npz", "repro.py", "issue.md")
_ID = re.compile(r"[0-9a-f]{12}")
_COLUMN = re.compile(r"backend-\d+")


def claim_folder(folder: Path) -> None:
    """Make sure, before a run starts, that its report can be written without harm."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        foreign = [name for name in _MARKS if _is_foreign(folder / name)]
    except OSError as error:
        raise UsageError(f"cannot write a report to {folder}: {error.strerror}") from None
    findings = folder / "findings"
    if findings.is_symlink() or findings.is_file():
        foreign.append(findings.name)
    if foreign:
        raise UsageError(f"{folder / foreign[0]} was not written by refops; use another folder")


def _is_foreign(file: Path) -> bool:
    if not file.is_file() or file.is_symlink():
        return file.is_symlink() or file.exists()
    with file.open(errors="replace") as text:
        return _MARKS[file.name] not in text.read(400)


def withdraw_verdict(folder: Path) -> None:
    """However a run ends, what an earlier one concluded must not be taken for its result."""
    for name in _MARKS:
        if not _is_foreign(folder / name):
            (folder / name).unlink(missing_ok=True)


def _clear(folder: Path) -> None:
    withdraw_verdict(folder)
    for finding in folder.glob("findings/*"):
        if _ID.fullmatch(finding.name):
            remove_test_data(finding, r"case\.json|repro\.py|issue\.md|(inputs|expected)\.npz")
    columns = [p for p in folder.iterdir() if _COLUMN.fullmatch(p.name) and not p.is_symlink()]
    for column in columns:
        if (column / "report.json").is_file():
            _clear(column)
    for emptied in (folder / "findings", *columns):
        if emptied.is_dir() and not any(emptied.iterdir()):
            emptied.rmdir()


def _write(folder: Path, texts: Mapping[str, str]) -> None:
    claim_folder(folder)
    _clear(folder)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _json(document: object) -> str:
    return json.dumps(msgspec.to_builtins(document), indent=2) + "\n"


def write_folder(folder: Path, result: Result) -> None:
    report = result.report
    texts = {
        "report.json": _json(report),
        "junit.xml": junit.render([report]),
        "summary.md": markdown.render(report),
        "index.html": html.render(report),
    }
    _write(folder, texts)
    for finding in report.findings:
        if finding.op == MODEL:
            write_reproducer(folder, result, finding)
        else:
            _write_finding(folder, report, finding, result.examples[finding.id])


def write_reproducer(folder: Path, result: Result, finding: Finding) -> None:
    """Write what it takes to run the finding again."""
    (file := folder / finding.reproducer).parent.mkdir(parents=True, exist_ok=True)
    if finding.op != MODEL:
        file.write_text(render_cases([result.examples[finding.id]]), encoding="utf-8")
    for name, content in result.files.get(finding.id, {}).items():
        file.with_name(name).write_bytes(content)


def _write_finding(folder: Path, report: Report, finding: Finding, case: Case) -> None:
    own = (folder / finding.reproducer).parent
    own.mkdir(parents=True, exist_ok=True)
    source = script.render(report.backend, finding, case)
    texts = {
        "case.json": render_cases([case._replace(name=case.name or finding.id)]),
        "repro.py": source,
        "issue.md": issue.render(report, finding, case, source),
    }
    for name, text in texts.items():
        if text:
            (own / name).write_text(text, encoding="utf-8")
    if not script.is_large(case):
        write_test_data(own, [*(step for step in case.earlier if step.graph == case.graph), case])


def write_scoreboard(folder: Path, scoreboard: Scoreboard, results: list[Result]) -> None:
    texts = {
        "scoreboard.json": _json(scoreboard),
        "junit.xml": junit.render([result.report for result in results]),
        "summary.md": markdown.render_scoreboard(scoreboard),
        "index.html": html.render_scoreboard(scoreboard),
    }
    _write(folder, texts)
    for column, result in zip(scoreboard.columns, results, strict=True):
        write_folder(folder / column.folder, result)


def read_folder(path: Path) -> Result:
    """Read a report from its folder, or from its report.json."""
    file = path if path.is_file() else path / "report.json"
    if not file.is_file():
        raise UsageError(f"{path} is not a report's folder: it has no report.json")
    report = convert(read_versioned(file), Report, str(file))
    one_of(report.profile, ALL_PROFILES, "profile", str(file))
    examples, files = {}, {}
    for finding in report.findings:
        name = "model.onnx" if finding.op == MODEL else "case.json"
        if not _ID.fullmatch(finding.id) or finding.reproducer != f"findings/{finding.id}/{name}":
            raise UsageError(
                f"{file}: the finding {finding.id!r} has an id or path of another form"
            )
        if finding.op == MODEL:
            own = (file.parent / finding.reproducer).parent
            files[finding.id] = {name: (own / name).read_bytes() for name in _OF_A_PIECE}
            continue
        for case in read_cases([file.parent / finding.reproducer])[:1]:
            examples[finding.id] = case
        if finding.id not in examples:
            raise UsageError(f"{file.parent / finding.reproducer}: the file holds no case")
    return Result(report, examples, files)
