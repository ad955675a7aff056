"""The table of what each item of a subscript takes from its axis."""

from collections.abc import Iterator, Sequence
from typing import Any

from refops.subscript import axes_taken, has_ellipsis, is_mask, read_index
from refops_conformance.explain.question import Question
from refops_conformance.graph.subscript_text import index_text

_HEADINGS = ("item", "axis", "length", "takes", "result axis")
_MOST_LISTED = 8
_WIDEST_ITEM = 28


def axis_lines(question: Question) -> list[str]:
    rows = [_HEADINGS, *_rows(question)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    subscript = question.subscript
    if len(subscript.arrays) > 1:
        lines.append(f"The index arrays are read in step, broadcast to {list(subscript.picked)}.")
    if subscript.arrays and subscript.place != subscript.axes[0]:
        lines.append("The picked axes come first, as an item separates two arrays or integers.")
    return lines if len(rows) > 1 else []


def _rows(question: Question) -> Iterator[tuple[str, ...]]:
    shape, index, subscript, *_ = question
    entries = read_index("", index)
    labels = [_label(item) for item in index]
    if not has_ellipsis(entries):
        entries, labels = [*entries, ...], [*labels, "(rest)"]
    spare = len(shape) - sum(map(axes_taken, entries))
    axis = view_axis = 0
    for entry, label in zip(entries, labels, strict=True):
        if entry is None or (is_mask(entry) and not axes_taken(entry)):
            takes = "a new axis" if entry is None or entry else "a new, empty axis"
            yield label, "-", "-", takes, _result_axes(question, view_axis)
            view_axis += 1
            continue
        count = spare if entry is ... else axes_taken(entry)
        if not count and label == "...":
            yield label, "-", "-", "no axis", "-"
        for _ in range(count):
            size, kept = shape[axis], subscript.selection.ranges[axis]
            if isinstance(entry, int):
                takes, target = str(kept[0]), "dropped"
            else:
                arrays = dict(zip(subscript.axes, subscript.arrays, strict=True))
                if view_axis in arrays:
                    takes = _listed(
                        [i + size * (i < 0) for i in arrays[view_axis].ravel().tolist()]
                    )
                else:
                    takes = "all" if size and kept == range(size) else _listed(kept)
                target = _result_axes(question, view_axis)
                view_axis += 1
            yield label, str(axis), str(size), takes, target
            axis, label = axis + 1, ""


def _label(item: Any) -> str:
    text = index_text((item,))
    return text if len(text) <= _WIDEST_ITEM else f"{text[: _WIDEST_ITEM - 3]}..."


def _listed(positions: Sequence[int]) -> str:
    if len(positions) <= _MOST_LISTED:
        return ", ".join(map(str, positions)) or "nothing"
    return f"{', '.join(map(str, positions[:3]))}, ..., {positions[-1]} ({len(positions):,} in all)"


def _result_axes(question: Question, view_axis: int) -> str:
    subscript = question.subscript
    place, count = subscript.place, len(subscript.picked)
    if view_axis in subscript.axes:
        return ", ".join(map(str, range(place, place + count)))
    position = subscript.other_axes.index(view_axis)
    return str(position if position < place else position + count)
