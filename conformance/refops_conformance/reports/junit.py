"""JUnit XML: a test per operator, family and dtype."""

import itertools
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from msgspec.structs import replace

from refops_conformance.reports import terminal, wording
from refops_conformance.reports.text import printable
from refops_conformance.results import Cell, Report


def render(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="refops")
    for report, backend in zip(reports, _names(reports), strict=True):
        for op, cells in itertools.groupby(report.cells, lambda cell: cell.op):
            suite = _suite(root, report, f"{op} on {backend}")
            suite.extend([_test(report, backend, cell) for cell in cells])
        # A reader that sees only this file must not turn green.
        if report.exit_status > 1 or (report.whole_model and report.whole_model.wrong_exports):
            suite = _suite(root, report, f"the run on {backend}")
            test = SubElement(suite, "testcase", classname=backend, name="run", time="0")
            SubElement(test, "error", message=printable(wording.outcome_line(report)))
    for element in (root, *root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(name, str(sum(1 for _ in element.iter(tag))))
        if element is not root:
            element.set("skipped", str(sum(1 for _ in element.iter("skipped"))))
        element.set("time", f"{sum(r.seconds for r in reports) if element is root else 0:g}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _names(reports: Sequence[Report]) -> list[str]:
    """A reader keeps a test's history by its name, so that has no version, and no twin."""
    names, seen = [], Counter[str]()
    for report in reports:
        name = printable(wording.build_title(replace(report.backend, version="unknown")))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _suite(root: Element, report: Report, name: str) -> Element:
    suite = SubElement(root, "testsuite", name=printable(name))
    version = printable(report.backend.version)
    SubElement(SubElement(suite, "properties"), "property", name="version", value=version)
    return suite


def _test(report: Report, backend: str, cell: Cell) -> Element:
    place = printable(f"{backend}.{cell.op}.{cell.family}")
    test = Element("testcase", classname=place, name=printable(cell.dtype), time="0")
    findings = [finding for finding in report.findings if finding.id in cell.findings]
    new = [finding for finding in findings if not finding.known]
    if new:
        message = printable("; ".join(map(wording.finding_title, new)))
        failure = SubElement(test, "failure", message=message, type=str(new[0].verdict))
        failure.text = "\n\n".join(terminal.render_finding(f, f.reproducer) for f in new)
    elif findings:
        message = printable("; ".join(map(wording.excuse, findings)))
        SubElement(test, "skipped", message=message)
    elif not cell.passed:
        why = "unsupported" if cell.unsupported else "not run" if cell.skipped else "not judged"
        SubElement(test, "skipped", message=why)
    return test
