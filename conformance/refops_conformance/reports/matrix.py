"""The cases of a report by operator, and by operator and dtype."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.results import Cell, Report

COLUMNS = ("Passed", "New failures", "Known failures", "Unsupported")


class Cases(NamedTuple):
    passed: int
    new: int
    known: int
    unsupported: int

    @property
    def state(self) -> str:
        states = {"fail": self.new, "known": self.known, "pass": self.passed}
        return next((state for state, count in states.items() if count), "unsupported")


def _cases(cells: Iterable[Cell], report: Report) -> Cases:
    accepted, own = {finding.id for finding in report.findings if finding.known}, list(cells)
    failed = [item for cell in own for item in cell.findings.items()]
    return Cases(
        sum(cell.passed for cell in own),
        sum(count for identity, count in failed if identity not in accepted),
        sum(count for identity, count in failed if identity in accepted),
        sum(cell.unsupported for cell in own),
    )


def by_operator(report: Report) -> dict[str, Cases]:
    cells = defaultdict(list)
    for cell in report.cells:
        cells[cell.op].append(cell)
    return {op: _cases(cells[op], report) for op in sorted(cells)}


def by_dtype(report: Report, op: str) -> dict[str, Cases]:
    own = [cell for cell in report.cells if cell.op == op]
    found = {dtype: _cases((c for c in own if c.dtype == dtype), report) for dtype in ALL_DTYPES}
    return {dtype: cases for dtype, cases in found.items() if any(cases)}
