"""The cases of a report by operator and dtype."""

import re
from typing import NamedTuple

from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.results import Report


class Square(NamedTuple):
    state: str  # fail, known, pass, unsupported or none
    cases: int  # that gave it this state


def operators(report: Report) -> list[str]:
    return sorted({cell.op for cell in report.cells})


def heading(op: str) -> str:
    """Return its name in words, which can wrap in a narrow column."""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", op.rpartition(".")[2])


def matrix(report: Report) -> dict[str, list[Square]]:
    """Return a row per dtype, with a square for each of `operators`."""
    known = {finding.id for finding in report.findings if finding.known}

    def square(op: str, dtype: str) -> Square:
        cells = [cell for cell in report.cells if (cell.op, cell.dtype) == (op, dtype)]
        failed = [item for cell in cells for item in cell.findings.items()]
        candidates = (
            Square("fail", sum(count for identity, count in failed if identity not in known)),
            Square("known", sum(count for identity, count in failed if identity in known)),
            Square("pass", sum(cell.passed for cell in cells)),
            Square("unsupported", sum(cell.unsupported for cell in cells)),
        )
        return next((each for each in candidates if each.cases), Square("none", 0))

    seen = {cell.dtype for cell in report.cells}
    return {
        dtype: [square(op, dtype) for op in operators(report)]
        for dtype in ALL_DTYPES
        if dtype in seen
    }
