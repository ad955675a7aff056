"""JUnit XML: a test per operator, family and dtype."""

import itertools
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from refops_conformance.reports import terminal, wording
from refops_conformance.results import Cell, Report


def render(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="refops")
    for report in reports:
        backend = wording.printable(wording.backend_title(report))
        for op, cells in itertools.groupby(report.cells, lambda cell: cell.op):
            suite = SubElement(root, "testsuite", name=wording.printable(f"{op} on {backend}"))
            suite.extend([_test(report, cell) for cell in cells])
        if report.exit_status > 1:  # a reader that sees only this file must not turn green
            suite = SubElement(root, "testsuite", name=f"the run on {backend}")
            test = SubElement(suite, "testcase", classname="refops", name="run", time="0")
            SubElement(test, "error", message=wording.printable(wording.outcome_line(report)))
    for element in (root, *root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(name, str(sum(1 for _ in element.iter(tag))))
        if element is not root:
            element.set("skipped", str(sum(1 for _ in element.iter("skipped"))))
        element.set("time", f"{sum(r.seconds for r in reports) if element is root else 0:g}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test(report: Report, cell: Cell) -> Element:
    place = wording.printable(f"{cell.op}.{cell.family}")
    test = Element("testcase", classname=place, name=wording.printable(cell.dtype), time="0")
    findings = [finding for finding in report.findings if finding.id in cell.findings]
    new = [finding for finding in findings if not finding.known]
    if new:
        titles = [
            f"{wording.verdict_title(f.verdict)}: {wording.cause_title(f.cause)}" for f in new
        ]
        message = wording.printable("; ".join(titles))
        failure = SubElement(test, "failure", message=message, type=str(new[0].verdict))
        failure.text = "\n\n".join(terminal.render_finding(f, f.reproducer) for f in new)
    elif findings:
        reasons = [f.cause.reason or wording.cause_title(f.cause) for f in findings]
        SubElement(test, "skipped", message=wording.printable(f"known: {'; '.join(reasons)}"))
    elif not cell.passed:
        why = "unsupported" if cell.unsupported else "not run" if cell.skipped else "not judged"
        SubElement(test, "skipped", message=why)
    return test
