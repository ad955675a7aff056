"""A finding as an issue, to paste into the runtime's tracker."""

import importlib.metadata
import platform

from refops_conformance.evaluate.expectation import Expectation, Invalid, Returns, expect
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import Case
from refops_conformance.reports import wording
from refops_conformance.reports.coverage import HOLDS_WEIGHTS
from refops_conformance.reports.markup import fenced, plain
from refops_conformance.reports.text import printable
from refops_conformance.reports.wording import finding_title
from refops_conformance.results import Finding, Report, Shown

_LONGEST_SCRIPT = 50_000  # an issue holds 65,536 characters


def render(report: Report, finding: Finding, case: Case | None, script: str | None) -> str:
    """A finding in a piece of a model has no case."""
    expectation = case and expect(case)
    sections = {
        "Versions": _versions(report),
        "To reproduce": "\n\n".join([_reproduction(finding, script), *_remarks(finding, case)]),
        "Expected": _code(_expected(finding, expectation)),
        "Actual": _actual(finding),
        "The rule": _rule(finding, expectation),
    }
    blocks = [f"# {plain(finding_title(finding))}"]
    blocks += [f"## {heading}\n\n{text}" for heading, text in sections.items()]
    return "\n\n".join(blocks) + "\n"


def _code(text: str) -> str:
    return fenced(printable(text))


def _versions(report: Report) -> str:
    """A report does not say where its backend ran, so this names where it is written."""
    packages = ", ".join(f"{n} {importlib.metadata.version(n)}" for n in ("numpy", "onnx"))
    system = f"{platform.system()} {platform.machine()}"
    lines = [
        wording.backend_title(report),
        f"Found by refops {report.refops}",
        f"Reported from Python {platform.python_version()}, {packages}, {system}",
    ]
    return "\n".join(f"- {plain(line)}" for line in lines)


def _reproduction(finding: Finding, script: str | None) -> str:
    if script and len(script) <= _LONGEST_SCRIPT:
        return fenced(script.rstrip(), "python")
    attached = "\n\nThe script is too long to paste: see the attached repro.py." if script else ""
    return _code("\n".join(finding.call)) + attached


def _remarks(finding: Finding, case: Case | None) -> list[str]:
    files = ["The script reads the attached model.onnx, inputs.npz and expected.npz."] * (
        case is None
    )
    return files + [f"The reproducer {HOLDS_WEIGHTS}."] * finding.holds_weights


def _tensor(finding: Finding, tensor: Shown) -> str:
    name = f"{finding.output}: " if finding.output else ""
    return name + wording.tensor_line(tensor, finding.differing)


def _expected(finding: Finding, expectation: Expectation | None) -> str:
    if finding.expected:
        unchanged = ", and unchanged inputs" * (finding.verdict is Verdict.MUTATED_INPUT)
        return _tensor(finding, finding.expected) + unchanged
    return "an error" if isinstance(expectation, Invalid) else "any answer, or an error"


def _actual(finding: Finding) -> str:
    lines = [_tensor(finding, finding.actual)] if finding.actual else [finding.message]
    notes = [f"It shows with the {' and with the '.join(finding.modes)}."] * bool(finding.modes)
    notes += ["It shows only in some runs."] * finding.intermittent
    blocks = [_code("\n".join(lines)), *map(plain, notes)]
    if finding.passes:
        blocks.append(plain(f"It comes from {wording.passes_text(finding)}. This avoids it:"))
        blocks.append(_code("\n".join(finding.setting)))
    return "\n\n".join(blocks)


def _rule(finding: Finding, expectation: Expectation | None) -> str:
    if expectation is None:
        return "The expected value is what a reference runtime gives without optimising the model."
    if not isinstance(expectation, Returns):
        kind = "invalid" if isinstance(expectation, Invalid) else "valid, with no one answer"
        return plain(f"The input is {kind}: {expectation.message} ({expectation.rule}).")
    dialect, _, op = finding.cause.op.partition(".")
    if dialect == "onnx":
        link = f"[{op}](https://onnx.ai/onnx/operators/onnx__{op}.html)"
        source = f"See {link if op.isalnum() else plain(op)} in the ONNX specification."
    else:
        source = plain(f"The expected value is that of refops's model of {finding.cause.op}.")
    in_numpy = f"In NumPy's notation:\n\n{_code(finding.numpy)}" if finding.numpy else ""
    rule = wording.rule_of(finding.cause.op)
    return "\n\n".join([f"{plain(rule)} {source}"] if rule else filter(None, [source, in_numpy]))
