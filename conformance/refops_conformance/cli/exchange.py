"""refops export and refops verify."""

import os
import tempfile
from pathlib import Path
from typing import Any

import click

from refops_conformance.cli.common import Command, judging_options, selection_options
from refops_conformance.cli.output import say
from refops_conformance.cli.progress import progress


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=Path)
@selection_options("smoke")
def export(folder: Path, **given: Any) -> int:
    """Write the cases as ONNX test data, for any language."""
    from refops_conformance.exchange import export as exporting
    from refops_conformance.run.settings import Selection

    with progress() as show, tempfile.TemporaryDirectory() as storage:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = storage
        manifest = exporting.export(
            Selection(**given), folder, lambda n, of: show(n, of, "writing")
        )
    cases = sum(model.data_sets for model in manifest.models)
    say(f"wrote {cases:,} cases in {len(manifest.models):,} models to {folder}")
    return 0 if cases else 2


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--name", default="runner", help="Of the runtime, for the report.")
@click.option("--runtime-version", default="unknown", metavar="TEXT", help="For the report.")
@judging_options()
def verify(
    folder: Path,
    name: str,
    runtime_version: str,
    baseline: str | None,
    write_baseline: str | None,
    strict: bool,
    report: str | None,
    verbose: bool,
) -> int:
    """Judge the outputs that a runner wrote into an export.

    In each test_data_set_N the runner writes actual_0.pb and so on, or error.txt or
    unsupported.txt. The last two may also stand beside model.onnx.
    """
    from refops_conformance.cli.conclude import Conclusion
    from refops_conformance.exchange import verify as verifying
    from refops_conformance.results import BackendInfo

    conclusion = Conclusion(report, baseline, write_baseline, verbose)
    backend = BackendInfo(name, runtime_version)
    result = verifying.verify(folder, backend, conclusion.baseline, strict, conclusion.recorder)
    status = conclusion.conclude(result)
    if status == 1 and any(finding.before for finding in result.report.findings):
        say("If such an answer varies from run to run, give its entry `intermittent = true`.")
    return status
