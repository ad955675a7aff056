"""The traits of a subscript's items, and how to make them plainer, however a node spells them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from refops.subscript import axes_taken, is_mask, read_index
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.axis_slices import AxisSlice, cut_traits, plainer_cuts
from refops_conformance.operators.shared.index_traits import fewer, on_shorter_axes, respellings
from refops_conformance.spec.call import other_lengths, resized, without_axis
from refops_conformance.spec.traits import at_least, names_where_true

_ALL = slice(None)

# Which items to replace, by position, with which others; and the data, if that changes too.
Change = tuple[dict[int, list[Any]], Array | None]


def axes_of(items: Sequence[Any], rank: int) -> list[range]:
    """Return the axes of each item and, last, those that no item reaches."""
    taken = list(map(axes_taken, read_index("", tuple(items))))
    counts = [rank - sum(taken) if item is ... else n for item, n in zip(items, taken, strict=True)]
    return list(
        itertools.starmap(range, itertools.pairwise([0, *itertools.accumulate(counts), rank]))
    )


def _cut(item: slice, size: int) -> AxisSlice:
    step = 1 if item.step is None else item.step
    front, behind = (0, size) if step > 0 else (max(size - 1, 0), -size - 1)
    start, end = (
        front if item.start is None else item.start,
        behind if item.stop is None else item.stop,
    )
    return AxisSlice(size, start, end, step)


def item_traits(items: Sequence[Any], shape: tuple[int, ...]) -> set[str]:
    """The plainest is `[0:2]`. A bare `:` has no trait."""
    *reaches, rest = axes_of(items, len(shape))
    found, cutting, arrays = names_where_true(partial_axes=rest), [], []
    for position, (item, axes) in enumerate(zip(items, reaches, strict=True)):
        if item is None or item is ...:
            found.add("new_axis" if item is None else "ellipsis")
            found |= names_where_true(empty_ellipsis=item is ... and not axes)
        elif isinstance(item, slice):
            if item != _ALL:
                own = cut_traits(_cut(item, shape[axes[0]]))
                found |= {t for t in own if item.stop is not None or not t.startswith("end_")}
                found |= names_where_true(open_start=item.start is None, open_end=item.stop is None)
                cutting.append(axes[0])
        else:
            array = np.asarray(item)
            cutting += axes[:1]
            arrays += [position] if array.ndim or is_mask(array) else []
            found |= _array_traits(array)
    found |= names_where_true(
        inner_axis=any(cutting),
        several_arrays=len(arrays) > 1,
        separated_arrays=arrays and arrays[-1] - arrays[0] >= len(arrays),
    )
    return found | at_least("axes", len(cutting))


def _array_traits(array: Array) -> set[str]:
    if is_mask(array):
        return {"mask" if array.ndim else "bool_index"} | names_where_true(
            no_tuples=not array.any()
        )
    return at_least("indices_rank", array.ndim) | names_where_true(
        shrink=not array.ndim,
        index_array=array.ndim,
        negative_index=(array < 0).any(),
        duplicates=len(np.unique(array)) < array.size,
        no_tuples=not array.size,
        int32_indices=array.dtype == np.int32,
    )


def item_changes(items: Sequence[Any], data: Array, owns_data: bool) -> Iterator[Change]:
    *reaches, rest = axes_of(items, data.ndim)
    placed = list(enumerate(zip(items, reaches, strict=True)))
    free = [*rest, *(axis for _, (item, axes) in placed if item is ... for axis in axes)]
    for axis in free if owns_data else ():
        yield {}, without_axis(data, axis)
    for position, (item, axes) in placed:
        if owns_data and item is not ... and axes:
            smaller = data
            for axis in reversed(axes):
                smaller = without_axis(smaller, axis)
            yield {position: []}, smaller
        yield {position: []}, None
        yield {position: [_ALL] * len(axes)}, None
    yield {len(items): [_ALL] * len(rest)}, None
    for position, (item, axes) in placed:
        if item is not ... and axes:
            for new, length in _others(item, data.shape[axes[0]], owns_data):
                changed = length != data.shape[axes[0]]
                yield {position: new}, resized(data, axes[0], length) if changed else None
    for axis in free if owns_data else ():
        yield from (({}, resized(data, axis, n)) for n in other_lengths(data.shape[axis]))


def _others(item: Any, size: int, may_resize: bool) -> Iterator[tuple[list[Any], int]]:
    """Yield what could stand for an item, each with the length of its first axis."""
    lengths = list(other_lengths(size)) if may_resize else []
    if isinstance(item, slice):
        yield from (([item], n) for n in lengths)
        cut = _cut(item, size)
        for other in () if item == _ALL else (*plainer_cuts(cut, not may_resize), cut):
            step = None if other.step == 1 else other.step
            closed = slice(other.start, other.end, step)
            start = None if item.start is None else other.start
            still_open = slice(start, None if item.stop is None else other.end, step)
            yield from (([each], other.size) for each in (closed, still_open))
        return
    array = np.asarray(item)
    if is_mask(array):
        yield list(array.nonzero()), size
        yield from (([resized(array, 0, n)], n) for n in lengths)
        yield [array & (np.cumsum(array).reshape(array.shape) == 1)], size
        return
    plainer = [*(fewer(array) if array.ndim else ()), *respellings(array, size)]
    shorter = on_shorter_axes(array, size) if may_resize else ()
    for length, new in (*((size, new) for new in plainer), *shorter):
        yield [new if new.ndim else int(new)], length
