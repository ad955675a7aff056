"""The traits of one axis's start, end and step, and plainer ones to try in their place."""

import itertools
from functools import cache, lru_cache
from typing import NamedTuple

from refops.selection import zero_clamp
from refops_conformance.spec.call import other_lengths
from refops_conformance.spec.traits import PLAIN_LIMITS, at_least, limit_traits, names_where_true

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
