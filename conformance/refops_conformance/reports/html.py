"""One page that needs no network."""

import math
from typing import NamedTuple

from refops_conformance.evaluate.notation import typed
from refops_conformance.reports import coverage, matrix, wording
from refops_conformance.reports.scoreboard import Scoreboard
from refops_conformance.reports.templating import templates
from refops_conformance.results import Finding, Report, Shown

_WINDOW_WIDTH = 8


class _GridRow(NamedTuple):
    label: str
    cells: list[tuple[str, bool]]  # the text, and whether it differs


def _grid(finding: Finding, tensor: Shown, other: Shown | None) -> list[_GridRow]:
    """Lay a tensor out with its last axis across. A window of a large one is labelled flat."""
    is_whole = len(tensor.values) == math.prod(tensor.shape)
    width = max(tensor.shape[-1] if is_whole and tensor.shape else _WINDOW_WIDTH, 1)
    differing = {index - tensor.first for index in finding.differing}
    if other is not None and other.shape != tensor.shape and is_whole:
        theirs = dict(zip(_coordinates(other.shape, len(other.values)), other.values, strict=True))
        ours = zip(_coordinates(tensor.shape, len(tensor.values)), tensor.values, strict=True)
        differing = {i for i, (at, text) in enumerate(ours) if theirs.get(at) != text}
    cells = [(text, i in differing) for i, text in enumerate(tensor.values)]
    starts = range(0, len(cells), width)
    if is_whole:
        labels = [", ".join(map(str, at)) for at in _coordinates(tensor.shape[:-1], len(starts))]
    else:
        labels = [f"#{tensor.first + start}" for start in starts]
    return [_GridRow(label, cells[s : s + width]) for label, s in zip(labels, starts, strict=True)]


def _coordinates(shape: list[int], count: int) -> list[tuple[int, ...]]:
    """Return those of the first elements."""
    strides = [math.prod(shape[axis + 1 :]) or 1 for axis in range(len(shape))]
    pairs = list(zip(strides, shape, strict=True))
    return [tuple(i // stride % (length or 1) for stride, length in pairs) for i in range(count)]


def render(report: Report) -> str:
    page = templates().get_template("report.html")
    return page.render(
        report=report, say=wording, table=matrix, cover=coverage, grid=_grid, typed=typed
    )


def render_scoreboard(scoreboard: Scoreboard) -> str:
    return templates().get_template("scoreboard.html").render(board=scoreboard)
