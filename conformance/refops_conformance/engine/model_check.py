"""Check the patterns of a user's model, and tell the result in terms of its nodes."""

from pathlib import Path

from msgspec.structs import replace

from refops_conformance.backends.interface import about
from refops_conformance.engine.plan import Unit, selected_ops
from refops_conformance.engine.settings import Selection
from refops_conformance.model import UsageError
from refops_conformance.results import Pattern, Report


def model_units(selection: Selection, model: Path) -> tuple[list[Unit], list[Pattern]]:
    from refops_conformance.survey.inventory import take_inventory  # late, as it imports onnx

    backend = about(selection.backend)
    if not backend.takes_onnx:
        raise UsageError(f"{selection.backend} does not run ONNX, so it cannot check a model")
    inputs = None if selection.inputs is None else Path(selection.inputs)
    # A slow backend gets the sweep of the next smaller profile.
    is_slow = backend.is_slow and selection.profile == "standard"
    profile = "smoke" if is_slow else selection.profile
    entries = take_inventory(model, inputs, selected_ops(selection), profile, selection.seed)
    units = [Unit(each.op, each.name, 0, cases) for each, cases in entries if cases]
    return units, [entry.pattern for entry in entries]


def about_the_model(report: Report, model: Path, patterns: list[Pattern]) -> Report:
    judged = {cell.family for cell in report.cells if cell.passed or cell.findings}
    partial = {
        cell.family for cell in report.cells if cell.unsupported or cell.skipped or report.stopped
    }
    refused = {cell.family for cell in report.cells if cell.unsupported}

    def after_the_run(pattern: Pattern) -> Pattern:
        if pattern.unchecked or pattern.name in judged:
            # The case that was left out may have been the exact one.
            return replace(pattern, exact=0) if pattern.name in partial else pattern
        why = (
            "the backend does not support it"
            if pattern.name in refused
            else "none of its cases was judged"
        )
        return replace(pattern, exact=0, unchecked=why)

    # That everyone knows of a fault does not make this model's results right.
    accepts = report.baseline != "shipped"
    findings = [
        replace(
            finding,
            known=finding.known and accepts,
            nodes=[n for p in patterns if f"{p.op}/{p.name}" in finding.families for n in p.nodes],
        )
        for finding in report.findings
    ]
    return replace(
        report,
        model=str(model),
        patterns=list(map(after_the_run, patterns)),
        findings=findings,
        counts=replace(report.counts, known=report.counts.known * accepts),
    )
