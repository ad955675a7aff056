"""Write a report's folder."""

from pathlib import Path
import msgspec
from refops_conformance.files.cases import render_case
from refops_conformance.results import Result


def prepare_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)


def write_folder(folder: Path, result: Result) -> None:
    (folder / "report.json").write_bytes(msgspec.json.format(msgspec.json.encode(result.report)))
    for finding in result.report.findings:
        path = folder / finding.reproducer
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(render_case(result.examples[finding.id], finding.id))
