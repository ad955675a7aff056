"""Check the patterns of a user's model, and tell the result in terms of its nodes."""

from pathlib import Path

from msgspec.structs import replace

from refops_conformance.graph import UsageError
from refops_conformance.models.inventory import PatternCases, take_inventory
from refops_conformance.results import Finding, Pattern, Report
from refops_conformance.run.baselines import SHIPPED
from refops_conformance.run.plan import Unit, selected_ops
from refops_conformance.run.settings import Selection


def model_entries(selection: Selection, model: Path) -> list[PatternCases]:
    backend = selection.spec
    if not backend.takes_onnx:
        raise UsageError(f"{selection.backend} does not run ONNX, so it cannot check a model")
    inputs = None if selection.inputs is None else Path(selection.inputs)
    # A slow backend gets the sweep of the next smaller profile.
    is_slow = backend.is_slow and selection.profile == "standard"
    profile = "smoke" if is_slow else selection.profile
    return take_inventory(model, inputs, selected_ops(selection), profile, selection.seed)


def model_units(entries: list[PatternCases]) -> list[Unit]:
    return [Unit(each.op, part.family, 0, part.cases) for each, parts in entries for part in parts]


def about_the_model(report: Report, model: Path, entries: list[PatternCases]) -> Report:
    judged = {cell.family for cell in report.cells if cell.ran}
    refused = {cell.family for cell in report.cells if cell.unsupported}
    # That everyone knows of a fault does not make this model's results right.
    accepts = report.baseline != SHIPPED or report.against is not None
    findings = [_with_nodes(finding, entries) for finding in report.findings]
    return replace(
        report,
        model=str(model),
        patterns=[_after_the_run(entry, judged, refused) for entry in entries],
        findings=[replace(finding, known=finding.known and accepts) for finding in findings],
        counts=report.counts if accepts else replace(report.counts, known=0, loosely_known=0),
    )


def _after_the_run(entry: PatternCases, judged: set[str], refused: set[str]) -> Pattern:
    pattern, parts = entry
    families = {part.family for part in parts}
    if families and not families & judged:
        why = (
            "the backend does not support it"
            if families & refused
            else "none of its cases was judged"
        )
        return replace(pattern, unchecked=why)
    exact = {name for p in parts if p.is_exact and p.family in judged for name in p.nodes}
    return replace(pattern, exact=sum(name in exact for name in pattern.nodes))


def _with_nodes(finding: Finding, entries: list[PatternCases]) -> Finding:
    families = set(finding.families)
    failed = [
        (pattern, part)
        for pattern, parts in entries
        for part in parts
        if f"{pattern.op}/{part.family}" in families
    ]
    return replace(
        finding,
        nodes=list(dict.fromkeys(name for _, part in failed for name in part.nodes)),
        exact_nodes=list(dict.fromkeys(n for _, p in failed if p.is_exact for n in p.nodes)),
        patterns=list(dict.fromkeys(pattern.call for pattern, _ in failed)),
    )
