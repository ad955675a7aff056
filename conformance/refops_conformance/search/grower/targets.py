"""Nodes that bring a value to a given shape. They need not bring back its values.

With the shape of an earlier value that makes a near inverse, and with the value's own a near no-op.
"""

import contextlib
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import NUMPY_DTYPE, index_list, index_scalar, to_tensor
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.indices import regular_places, to_indices
from refops_conformance.operators.shared.spans import INT32_MAX, INT64_MAX
from refops_conformance.search.grower.drafts import Draft
from refops_conformance.search.grower.growth import Growth, partners
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, distinct

Range = tuple[int, int, int]  # start, end and step


def draft(op: str, arguments: Mapping[str, Any] = {}, **attributes: Any) -> Draft:
    """A list among the arguments stands for a tensor of int64."""
    given = {k: index_list(tuple(v)) if isinstance(v, list) else v for k, v in arguments.items()}
    return Draft(spelling_of(f"onnx.{op}"), given, attributes)


def _need(holds: object) -> None:
    if not holds:
        raise Redraw


def _differing(shape: Shape, target: Shape) -> list[int]:
    _need(shape and len(shape) == len(target))
    return [axis for axis in range(len(shape)) if shape[axis] != target[axis]]


def _one_axis(growth: Growth, shape: Shape, target: Shape) -> int:
    axes = _differing(shape, target)
    _need(len(axes) < 2)
    return axes[0] if axes else growth.random.below(len(shape))


def _offset(growth: Growth, room: int) -> int:
    """How much of the room goes in front: none, all, or what another node has there."""
    known = [abs(number) for number in growth.numbers if 0 < abs(number) <= abs(room)]
    share = growth.random.pick((0, abs(room), *known[-3:], growth.random.between(0, abs(room))))
    return share if room > 0 else -share


def slice_of(growth: Growth, shape: Shape, ranges: Mapping[int, Range], brief: bool) -> Draft:
    """Spell ranges as models do. `brief` leaves out the inputs that say nothing."""
    random, starts, ends = growth.random, [], []
    for axis, (start, end, step) in ranges.items():
        length = shape[axis]
        starts.append(start - length if 0 <= start < length and random.chance(15) else start)
        if step < 0 and end < 0:
            end = random.pick((-length - 1, -INT64_MAX, -INT64_MAX - 1))
        elif end >= length and random.chance(50):
            end = random.pick((INT64_MAX, INT64_MAX, INT32_MAX, length + 1))
        elif 0 < end < length and random.chance(15):
            end -= length
        ends.append(end)
    steps = [step for _, _, step in ranges.values()]
    arguments: dict[str, Any] = {"starts": starts, "ends": ends}
    if not (brief and list(ranges) == list(range(len(ranges)))):
        arguments["axes"] = [growth.axis(axis, len(shape)) for axis in ranges]
    if {*steps} != {1} or (growth.opset >= 10 and not brief):
        arguments |= {"axes": arguments.get("axes"), "steps": steps}
    return draft("Slice", arguments)


def _slice(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    random, axes, ranges = growth.random, _differing(shape, target), {}
    whole = random.pick((0, 0, 40, 100))
    axes = [axis for axis in range(len(shape)) if axis in axes or random.chance(whole)]
    for axis in random.pick((axes, axes, random.shuffled(axes))) or [random.below(len(shape))]:
        length, count = shape[axis], target[axis]
        _need(count <= length)
        most = (length - 1) // (count - 1) if count > 1 else 2
        step = random.between(1, most) if random.chance(45) else 1
        reach = max((count - 1) * step + 1, 0)
        start = _offset(growth, length - reach)
        end = min(start + count * step, length)
        is_backward = count and random.chance(15)
        ranges[axis] = (start + reach - 1, start - 1, -step) if is_backward else (start, end, step)
    return slice_of(growth, shape, ranges, random.chance(35))


def _pad(growth: Growth, dtype: str, shape: Shape, target: Shape) -> Draft:
    random, axes = growth.random, _differing(shape, target)
    has_axes, every = growth.opset >= 18 and random.chance(30), list(range(len(shape)))
    axes = random.shuffled(random.pick((axes or every, every))) if has_axes else every
    before = [_offset(growth, target[axis] - shape[axis]) for axis in axes]
    if random.chance(12):  # what is added in front is taken from the back
        before[random.below(len(before))] += random.pick((1, -1))
    after = [target[a] - shape[a] - front for a, front in zip(axes, before, strict=True)]
    arguments: dict[str, Any] = {"pads": before + after}
    fill = np.array(random.pick((0, 1, 7, -3))).astype(NUMPY_DTYPE[dtype])
    value = to_tensor(fill) if random.chance(45) else None
    arguments |= {"constant_value": value} if value or has_axes else {}
    arguments |= {"axes": [growth.axis(axis, len(shape)) for axis in axes]} if has_axes else {}
    mode = random.pick((None, None, None, "constant", "edge", "reflect", "wrap"))
    return draft("Pad", arguments, mode=None if mode == "wrap" and growth.opset < 19 else mode)


def _transpose(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    _need(len(shape) > 1 and sorted(shape) == sorted(target))
    left = growth.random.shuffled(range(len(shape)))
    perm = [left.pop([shape[axis] for axis in left].index(length)) for length in target]
    is_default = perm == sorted(perm, reverse=True) and growth.random.chance(50)
    return draft("Transpose", perm=None if is_default else tuple(perm))


def _reshape(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    _need(math.prod(shape) == math.prod(target))
    random, copies = growth.random, growth.random.pick((0, 0, 100, 50))
    same = [axis for axis, length in enumerate(target) if shape[axis : axis + 1] == (length,)]
    dims = [0 if a in same and random.chance(copies) else n for a, n in enumerate(target)]
    if dims and random.chance(50):
        dims[random.below(len(dims))] = -1
    allows_zero = growth.opset >= 14 and (0 in target or (0 not in dims and random.chance(15)))
    return draft("Reshape", {"shape": dims}, allowzero=1 if allows_zero else None)


def _unit_axes(growth: Growth, longer: Shape, shorter: Shape) -> list[int]:
    """Choose axes of length 1 without which the one shape is the other."""
    ones = [axis for axis, length in enumerate(longer) if length == 1]
    _need(0 < len(longer) - len(shorter) <= len(ones))
    for _ in range(4):
        axes = growth.random.sample(ones, len(longer) - len(shorter))
        if tuple(n for axis, n in enumerate(longer) if axis not in axes) == shorter:
            ordered = sorted(axes) if growth.random.chance(75) else axes
            return [growth.axis(axis, len(longer)) for axis in ordered]
    raise Redraw


def _squeeze(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    axes = _unit_axes(growth, shape, target)
    return draft("Squeeze", {} if 1 not in target and growth.random.chance(40) else {"axes": axes})


def _unsqueeze(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    return draft("Unsqueeze", {"axes": _unit_axes(growth, target, shape)})


def _flatten(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    halves = [(math.prod(shape[:at]), math.prod(shape[at:])) for at in range(len(shape) + 1)]
    _need(target in halves)
    axis = growth.random.pick([at for at, each in enumerate(halves) if each == target])
    return draft("Flatten", axis=growth.axis(axis, len(shape)) if axis < len(shape) else axis)


def _expand(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    padded = (1,) * (len(target) - len(shape)) + shape
    _need(
        len(padded) == len(target) and all(n in (1, m) for n, m in zip(padded, target, strict=True))
    )
    ones = growth.random.pick((0, 0, 50, 100))
    dims = [
        1 if n == m and growth.random.chance(ones) else m
        for n, m in zip(padded, target, strict=True)
    ]
    is_short = len(shape) == len(target) and dims[:1] == [1] and growth.random.chance(40)
    return draft("Expand", {"shape": dims[is_short:]})


def _tile(_growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    _need(all(shape[axis] and not target[axis] % shape[axis] for axis in _differing(shape, target)))
    return draft(
        "Tile", {"repeats": [m // n if n else 1 for n, m in zip(shape, target, strict=True)]}
    )


def _concat(growth: Growth, dtype: str, shape: Shape, target: Shape) -> Draft:
    axis = _one_axis(growth, shape, target)
    rest = target[axis] - shape[axis]
    _need(rest >= 0)
    first = growth.random.pick((rest, rest, growth.random.between(0, rest)))
    lengths = [n for n in (first, rest - first) if n or growth.random.chance(20)]
    parts = [
        distinct(dtype, with_length(shape, axis, n), 40 + 25 * i) for i, n in enumerate(lengths)
    ]
    return joining(parts, growth.axis(axis, len(shape)))


def joining(others: Sequence[Tensor | str], axis: int) -> Draft:
    return draft("Concat", {f"inputs{n}": part for n, part in enumerate(others, 2)}, axis=axis)


def _gather(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    random = growth.random
    dropped = [at for at in range(len(shape)) if shape[:at] + shape[at + 1 :] == target]
    axis = random.pick(dropped) if dropped else _one_axis(growth, shape, target)
    length = shape[axis]
    _need(length)
    if dropped:
        indices = index_scalar(
            growth.axis(random.pick((0, length - 1, random.below(length))), length)
        )
    else:
        places, count = regular_places(random, length), target[axis]
        first = _offset(growth, max(len(places) - count, 0))
        indices = to_indices(random, np.resize(places[first:], count), length, "int64")
    spelled = growth.axis(axis, len(shape))
    return draft("Gather", {"indices": indices}, axis=spelled or random.pick((0, None)))


def _split(growth: Growth, _dtype: str, shape: Shape, target: Shape) -> Draft:
    axis = _one_axis(growth, shape, target)
    rest = shape[axis] - target[axis]
    _need(rest >= 0)
    lengths = growth.random.shuffled([target[axis], rest]) if rest else [target[axis]]
    axis = growth.axis(axis, len(shape))
    return draft("Split", {"split": lengths}, axis=axis, outputs=len(lengths))


TO_TARGET: dict[str, Callable[[Growth, str, Shape, Shape], Draft]] = {
    "onnx.Slice": _slice,
    "onnx.Pad": _pad,
    "onnx.Transpose": _transpose,
    "onnx.Reshape": _reshape,
    "onnx.Squeeze": _squeeze,
    "onnx.Unsqueeze": _unsqueeze,
    "onnx.Flatten": _flatten,
    "onnx.Expand": _expand,
    "onnx.Tile": _tile,
    "onnx.Concat": _concat,
    "onnx.Gather": _gather,
    "onnx.Split": _split,
}


def reaching(growth: Growth, dtype: str, shape: Shape, target: Shape, preferred: str = "") -> Draft:
    """Use any operator that can."""
    others = (
        growth.random.pick(partners(growth.opset)).name for _ in range(20 * (shape != target))
    )
    tried = set()
    for op in itertools.chain([preferred], others):
        if op in TO_TARGET and op not in tried:
            tried.add(op)
            with contextlib.suppress(Redraw):
                return TO_TARGET[op](growth, dtype, shape, target)
    raise Redraw


def nearby_shape(growth: Growth, shape: Shape) -> Shape:
    """Draw a shape that one node could make of this one."""
    random, dims, style = growth.random, list(shape), growth.random.below(8)
    axis = random.below(len(shape) + (style == 0)) if shape else 0
    if style == 0 or not shape:
        dims.insert(axis, random.pick((1, 1, 1, 2)))
    elif style == 1:
        del dims[dims.index(1) if 1 in dims else axis]
    elif style == 2:
        dims = random.shuffled(dims)
    elif style == 3:
        dims[axis : axis + 2] = [math.prod(dims[axis : axis + 2])]
    elif style == 4 and not dims[axis] % 2:
        dims[axis : axis + 1] = random.shuffled((2, dims[axis] // 2))
    else:
        dims[axis] = other_length(growth, dims[axis])
    return tuple(dims)


def other_length(growth: Growth, n: int) -> int:
    shorter = (n - 1, n - 1, n - 2, (n + 1) // 2, n // 2, 1)
    return max(growth.random.pick((*shorter, n + 1, n + 2, n + 3, 2 * n, 2 * n, 3 * n)), 1)
