"""Write docs/faults.md from the shipped baselines and a report for each backend.

    refops-check --backend onnxruntime --backend openvino ... --report all
    python benchmarks/ecosystem.py all/backend-*

With --reproduce it also runs each finding's repro.py, and fails if one shows no fault.
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import refops_cases
from refops_conformance.backends.interface import BUILT_IN
from refops_conformance.files.baseline import read_baseline
from refops_conformance.reports.folder import read_folder
from refops_conformance.results import Known, Report

PAGE = Path(__file__).parent.parent / "docs" / "faults.md"
_INTRODUCTION = """\
# Known faults

`benchmarks/ecosystem.py` writes this page from the
[shipped baselines](../cases/refops_cases/baselines) and from runs of `standard` with one job on
shared x86-64 cores; two jobs take about half as long. A line is one cause, model-labelled from the
failing cases. Two lines may have one root in the backend's source, and a stated mechanism is
inferred from behaviour. Each was reproduced without refops. None was reported from here.
"""


def known_faults(backend: str) -> list[Known]:
    path = refops_cases.baseline_for(backend)
    return read_baseline(path).known if path else []


def scoreboard(reports: Sequence[Report]) -> str:
    rows = [
        f"| {report.backend.name} | {report.backend.version} "
        f"| {len(known_faults(report.backend.name))} | {counts.checked:,} | {counts.failed:,} "
        f"| {counts.unsupported:,} | {report.seconds:.0f} |"
        for report in sorted(reports, key=lambda report: report.backend.name)
        for counts in [report.counts]
    ]
    head = "| Backend | Version | Faults | Cases checked | Failed | Unsupported | Seconds |"
    return "\n".join([head, "|---" * 7 + "|", *rows]) + "\n"


def fault_tables() -> str:
    blocks = []
    for backend in filter(known_faults, BUILT_IN):
        rows = [
            f"| {known.op.partition('.')[2] if known.op.startswith('onnx') else known.op}"
            f"{' and others' * bool(known.other_ops)} | {known.reason}"
            f"{f' ([report]({known.link}))' * bool(known.link)} | `{'; '.join(known.example)}` |"
            for known in known_faults(backend)
        ]
        head = [f"## {backend}\n", "| Operator | Fault | Smallest example |", "|---|---|---|"]
        blocks.append("\n".join([*head, *rows]) + "\n")
    return "\n".join(blocks)


def reproduces(script: Path, python: str, times: int) -> bool:
    runs = (subprocess.run([python, script], capture_output=True, timeout=60) for _ in range(times))
    try:
        return any(run.returncode for run in runs)
    except subprocess.TimeoutExpired:
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--reproduce", nargs="?", const=sys.executable, metavar="PYTHON")
    asked = parser.parse_args()
    reports = [read_folder(folder).report for folder in asked.folders]
    if not asked.reproduce:
        PAGE.write_text("\n".join([_INTRODUCTION, scoreboard(reports), fault_tables()]))
        return 0
    silent = [
        script
        for folder, report in zip(asked.folders, reports, strict=True)
        for finding in report.findings
        for script in [(folder / finding.reproducer).with_name("repro.py")]
        if not reproduces(script, asked.reproduce, 5 if finding.intermittent else 1)
    ]
    print(*(f"no fault shows in {script}" for script in silent), sep="\n")
    return int(bool(silent))


if __name__ == "__main__":
    sys.exit(main())
