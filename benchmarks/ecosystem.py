"""Write docs/faults.md from the shipped baselines and the reports of any backends.

    refops-check --backend onnxruntime --backend openvino ... --report all
    python benchmarks/ecosystem.py all/backend-*

With --reproduce it also runs each finding's repro.py, and fails if one shows no fault.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

import refops_cases
from refops_conformance.backends.interface import backend_spec
from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.formats.baseline import read_baseline
from refops_conformance.reports.folder import read_folder
from refops_conformance.results import BaselineEntry, Finding, Report

PAGE = Path(__file__).parent.parent / "docs" / "faults.md"
SHIPPED = list(refops_cases.baselines())
_INTRODUCTION = """\
# Known faults

`benchmarks/ecosystem.py` writes this page from the
[shipped baselines](../cases/refops_cases/baselines) and from runs of `standard` with two jobs on
shared x86-64 cores. For the backends that take ONNX, that run also wrote the baseline, which takes
longer than a check. Some faults need `hunt` or `huge`. A line is one cause, model-labelled from the
failing cases, and a stated mechanism may be inferred from behaviour. Each was reproduced without
refops. None was reported from here.

A *difference* is a line that its maintainers document, pin with a test or would not call a bug. It
is not counted as a fault, but it matters to whoever moves a model between runtimes. Lines that are
known to have one root are counted once, for a backend and overall, so the total is less than the
sum of the column. Further lines may share a root.
"""


class Line(NamedTuple):
    """The entries of a shipped baseline that have one title, numbered by their place there."""

    backend: str
    number: int
    known: BaselineEntry

    @property
    def name(self) -> str:
        return f"{self.backend} {self.number}"

    @property
    def root(self) -> str:
        return self.known.root or self.name


def known_faults(backend: str) -> list[BaselineEntry]:
    """Return every entry of a backend's baseline, the differences included."""
    path = refops_cases.baseline_for(backend)
    return read_baseline(path).known if path else []


def fault_count() -> int:
    """Return the number of distinct roots, over all backends, that are not deliberate."""
    return _count(SHIPPED, deliberate=False)


def difference_count() -> int:
    """Return the number of distinct roots, over all backends, that are deliberate."""
    return _count(SHIPPED, deliberate=True)


def _lines(backends: Iterable[str]) -> list[Line]:
    lines = []
    for backend in backends:
        by_title: dict[str, BaselineEntry] = {}
        for known in known_faults(backend):
            first = by_title.setdefault(known.title, known)
            others = [op for op in (*first.other_ops, known.op) if op != first.op]
            by_title[known.title] = msgspec.structs.replace(first, other_ops=others)
        lines += [Line(backend, n, known) for n, known in enumerate(by_title.values(), 1)]
    return lines


def _count(backends: Iterable[str], *, deliberate: bool) -> int:
    return len({line.root for line in _lines(backends) if line.known.deliberate == deliberate})


def _name(report: Report) -> str:
    backend = report.backend
    return backend_spec(backend.name, backend.options).baseline or backend.name


def scoreboard(reports: Sequence[Report], page: str) -> str:
    """A backend without a report keeps its row of the page."""
    old = {name: re.search(rf"^\| {name} \|.*", page, re.MULTILINE) for name in SHIPPED}
    rows = {name: found[0] for name, found in old.items() if found} | {
        name: f"| {name} | {report.backend.version} | {_count([name], deliberate=False)} "
        f"| {_count([name], deliberate=True)} | {counts.checked:,} | {counts.failed:,} "
        f"| {counts.unsupported:,} | {report.seconds:.0f} |"
        for report in reports
        for name, counts in [(_name(report), report.counts)]
    }
    head = (
        "| Backend | Version | Faults | Differences "
        "| Cases checked | Failed | Unsupported | Seconds |"
    )
    return "\n".join([head, "|---" * 8 + "|", *map(rows.__getitem__, sorted(rows))]) + "\n"


def fault_tables() -> str:
    """Return the totals, then for each backend a table of faults and one of differences."""
    lines = _lines(SHIPPED)
    blocks = [f"In all, {fault_count()} faults and {difference_count()} differences.\n"]
    for backend in filter(known_faults, SHIPPED):
        blocks.append(f"## {backend}\n")
        for kind, deliberate in (("Fault", False), ("Difference", True)):
            rows = [
                _row(line, lines)
                for line in lines
                if line.backend == backend and line.known.deliberate == deliberate
            ]
            if rows:
                head = [f"| Line | Operator | {kind} | Smallest example |", "|---" * 4 + "|"]
                blocks.append("\n".join([*head, *rows]) + "\n")
    return "\n".join(blocks)


def _row(line: Line, lines: Sequence[Line]) -> str:
    known = line.known
    op = known.op.removeprefix("onnx.") + " and others" * bool(known.other_ops)
    text = f"**{known.title}.** {known.reason}"
    if known.link:
        text += f" ([source]({known.link}))"
    if kin := [other for other in lines if other.root == line.root and other != line]:
        links = " and ".join(f"[{other.name}](#{other.backend})" for other in kin)
        text += f" Same root as {links}."
    return f"| {line.number} | {op} | {text} | `{'; '.join(known.example)}` |"


def reproduces(script: Path, python: str, finding: Finding) -> bool:
    """A script must fail as its finding says, and not of a mistake in it."""
    for _ in range(5 if finding.intermittent else 1):
        try:
            run = subprocess.run(
                [python, script], capture_output=True, text=True, errors="replace", timeout=60
            )
        except subprocess.TimeoutExpired:
            return finding.verdict is Verdict.TIMEOUT
        if _fails_alike(finding, run.returncode, run.stderr):
            return True
    return False


def _fails_alike(finding: Finding, status: int, errors: str) -> bool:
    if finding.verdict in FATAL:  # a runaway case meets a limit of time or of memory
        return status < 0 or any(sign in errors for sign in ("Timeout (", "MemoryError", "alloc"))
    if finding.verdict is not Verdict.REJECTED_VALID:
        return "FAULT" in errors
    said, got = (set(re.findall(r"[A-Za-z]{3,}", text)) for text in (finding.message, errors))
    return status != 0 and 2 * len(said & got) > len(said)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--reproduce", nargs="?", const=sys.executable, metavar="PYTHON")
    asked = parser.parse_args()
    reports = [read_folder(folder).report for folder in asked.folders]
    if not asked.reproduce:
        table = scoreboard(reports, PAGE.read_text())
        PAGE.write_text("\n".join([_INTRODUCTION, table, fault_tables()]))
        return 0
    silent = [
        script
        for folder, report in zip(asked.folders, reports, strict=True)
        for finding in report.findings
        for script in [(folder / finding.reproducer).with_name("repro.py")]
        if not reproduces(script, asked.reproduce, finding)
    ]
    for script in silent:
        print(f"no fault shows in {script}")
    count = sum(len(report.findings) for report in reports)
    print(f"{count - len(silent)} of {count} scripts show their fault")
    return int(bool(silent))


if __name__ == "__main__":
    sys.exit(main())
