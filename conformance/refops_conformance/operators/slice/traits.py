"""The traits of a Slice node, and how to make it plainer."""

import itertools
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from refops.selection import zero_clamp
from refops_conformance.graph.tensors import Array
from refops_conformance.spec.call import (
    PLAIN_LIMITS,
    Call,
    Edit,
    limit_traits,
    names_where_true,
    other_lengths,
    resized,
    without_axis,
)
from refops_conformance.triage.vocabulary import at_least

_MOST_RESPELLINGS = 120


class AxisSlice(NamedTuple):
    size: int
    start: int
    end: int
    step: int


def _bound_traits(role: str, value: int, size: int) -> set[str]:
    holds = names_where_true(
        negative=value < 0,
        minus_one=value == -1,
        minus_length=value == -size < -1,
        before_front=value < -size,
        past_back=value > size or (value == size > 0 and role == "start"),
    )
    return {f"{role}_{name}" for name in holds} | limit_traits(role, value)


@lru_cache(maxsize=2**14)
def cut_traits(cut: AxisSlice) -> frozenset[str]:
    """The plainest cut is [0:2] of three elements."""
    size, start, end, step = cut
    kept = zero_clamp(*cut)
    front, behind = (0, size) if step > 0 else (size - 1, -1)
    traits = names_where_true(
        negative_step=step < 0,
        step_past_length=abs(step) > max(size, 1),
        uneven_stride=kept and (kept.stop - kept.start) % step,
        empty_result=not kept,
        crossed_bounds=(kept.stop - kept.start) * step < 0,
        single_element=len(kept) == 1,
        offset=kept and kept.start != front,
        reaches_edge=kept and kept.stop == behind,
        whole_axis=len(kept) == size > 0,
    )
    traits |= at_least("stride", abs(step)) | limit_traits("step", step)
    return frozenset(traits | _bound_traits("start", start, size) | _bound_traits("end", end, size))


def _read(call: Call) -> tuple[Array, list[int], list[AxisSlice]]:
    data, starts, ends = (call.inputs[name] for name in ("data", "starts", "ends"))
    axes = call.inputs["axes"].tolist() if "axes" in call.inputs else list(range(len(starts)))
    steps = call.inputs["steps"].tolist() if "steps" in call.inputs else [1] * len(starts)
    sizes = [data.shape[axis] for axis in axes]
    return data, axes, list(map(AxisSlice, sizes, starts.tolist(), ends.tolist(), steps))


def traits(call: Call) -> set[str]:
    data, axes, cuts = _read(call)
    fronts = [axis % data.ndim for axis in axes]
    found = names_where_true(
        negative_axis=min(axes, default=0) < 0,
        unsorted_axes=fronts != sorted(fronts),
        inner_axis=any(fronts),
        last_axis=data.ndim > 1 and data.ndim - 1 in fronts,
        partial_axes=len(axes) < data.ndim,
        axes_left_out="axes" not in call.inputs,
        steps_left_out="steps" not in call.inputs,
        int32_indices=call.inputs["starts"].dtype == np.int32,
    )
    return found.union(at_least("axes", len(axes)), *map(cut_traits, cuts))


@cache
def _small_cuts() -> list[AxisSlice]:
    return [
        AxisSlice(size, start, end, step)
        for size in range(7)
        for start, end in itertools.product(range(-size - 2, size + 2), repeat=2)
        for step in (1, -1, 2, -2, 3, -3, 4, -4, size + 1, -size - 1)
    ]


@lru_cache(maxsize=256)
def plainer_cuts(cut: AxisSlice, keep_size: bool) -> list[AxisSlice]:
    """Return other cuts with no trait that this one lacks, the plainest first."""
    have = cut_traits(cut)
    candidates = set() if keep_size and cut.size > 6 else set(_small_cuts())
    for size in {cut.size} if keep_size else {cut.size, 0, 1, *other_lengths(cut.size)}:
        kept = zero_clamp(size, *cut[1:])
        near = {0, 1, 2, size - 1, size, size + 1, -1, -size, -size - 1, kept.start, kept.stop}
        if size > 6 and size != cut.size:
            near = {0, 1, size - 1, size, -size - 1}
        sign = 1 if cut.step > 0 else -1
        starts, ends = (_with_limits(near, bound) for bound in cut[1:3])
        steps = _with_limits({1, sign, 2 * sign, 3 * sign}, cut.step)
        candidates.update(map(AxisSlice._make, itertools.product([size], starts, ends, steps)))
    plainer = [
        other
        for other in candidates
        if (other.size == cut.size or not keep_size)
        and other.size <= max(cut.size, 4)
        and cut_traits(other) <= have
        and _weight(other) < _weight(cut)
    ]
    # A few of each set of traits at each length are enough to tell whether that set will do.
    groups: dict[object, list[AxisSlice]] = {}
    for other in sorted(plainer, key=_weight):
        groups.setdefault((cut_traits(other), max(other.size, 3)), []).append(other)
    chosen = sorted((other for group in groups.values() for other in group[:2]), key=_weight)
    # The plainest may all pass, so the nearest are tried as well.
    half = _MOST_RESPELLINGS // 2
    return chosen if len(chosen) <= _MOST_RESPELLINGS else chosen[:half] + chosen[:-half:-1]


def _with_limits(near: set[int], value: int) -> set[int]:
    far = [limit for limit in PLAIN_LIMITS if limit * value > 0] if limit_traits("", value) else []
    return {*near, value, *far}


def _weight(cut: AxisSlice) -> tuple[int, ...]:
    length_traits = (cut.size < 2) + max(cut.size.bit_length() - 2, 0)
    return len(cut_traits(cut)) + length_traits, cut.size, sum(map(abs, cut[1:])), *cut


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, axes, cuts = _read(call)
    fronts = [axis % data.ndim for axis in axes]
    index_dtype = call.inputs["starts"].dtype

    def edit(
        axes: list[int],
        cuts: list[AxisSlice],
        new: Array | None = None,
        dtype: object = index_dtype,
    ) -> Edit:
        columns = {"starts": [c.start for c in cuts], "ends": [c.end for c in cuts]}
        if "axes" in call.inputs or axes != list(range(len(axes))):
            columns["axes"] = axes
        if "steps" in call.inputs or any(cut.step != 1 for cut in cuts):
            columns["steps"] = [cut.step for cut in cuts]
        lists = {name: np.array(values).astype(str(dtype)) for name, values in columns.items()}
        changed = {n: v for n, v in lists.items() if not _same(v, call.inputs.get(n))}
        return Edit(changed if new is None else {**changed, "data": new})

    for dropped in range(data.ndim if owns_data and data.ndim > 1 else 0):
        left = [(a, f, c) for a, f, c in zip(axes, fronts, cuts, strict=True) if f != dropped]
        if left:
            moved = [a - (f > dropped) if a >= 0 else a + (f < dropped) for a, f, _ in left]
            yield edit(moved, [cut for *_, cut in left], without_axis(data, dropped))
    for i in range(len(axes) if len(axes) > 1 else 0):
        yield edit(axes[:i] + axes[i + 1 :], cuts[:i] + cuts[i + 1 :])
    yield edit(fronts, cuts)
    order = sorted(range(len(axes)), key=fronts.__getitem__)
    yield edit([axes[i] for i in order], [cuts[i] for i in order])
    yield edit(axes, cuts, dtype="int64")
    yield Edit({"axes": np.array(axes, index_dtype)})
    yield Edit({"steps": np.array([cut.step for cut in cuts], index_dtype)})
    for axis in range(data.ndim if owns_data else 0):
        if axis not in fronts:
            for length in other_lengths(data.shape[axis]):
                yield Edit({"data": resized(data, axis, length)})
    for i, cut in enumerate(cuts):
        for other in plainer_cuts(cut, not owns_data):
            new = resized(data, fronts[i], other.size) if other.size != cut.size else None
            yield edit(axes, [*cuts[:i], other, *cuts[i + 1 :]], new)


def _same(new: Array, old: Array | None) -> bool:
    return old is not None and new.dtype == old.dtype and new.tolist() == old.tolist()
