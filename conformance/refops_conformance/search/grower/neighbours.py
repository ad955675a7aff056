"""The plainest nodes that can stand next to a value, as those are what most rules match."""

import contextlib
import math

import numpy as np

from refops_conformance.graph.tensors import to_tensor
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.search.grower.drafts import Draft, emit
from refops_conformance.search.grower.elementwise import elementwise, unary
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.targets import TO_TARGET, slice_of
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.values import Shape, distinct_array

_MOVES = (*TO_TARGET, *("onnx.Slice",) * 2, "onnx.Reshape", "onnx.Transpose", "onnx.Expand")
_BINARY = ("onnx.Add", "onnx.Add", "onnx.Mul", "onnx.Sub")


def _with_unit_axes(random: Random, shape: Shape) -> Shape:
    dims = list(shape)
    for _ in range(2):
        dims.insert(random.below(len(dims) + 1), 1)
    return tuple(dims)


def _one_step_from(random: Random, shape: Shape) -> list[Shape]:
    """An axis is added, dropped, resized, divided or merged, or the axes are reordered."""
    found = [
        (2, *shape),
        (*shape, 1),
        tuple(random.shuffled(shape)),
        _with_unit_axes(random, shape),
    ]
    for axis, n in enumerate(shape):
        before, after = shape[:axis], shape[axis + 1 :]
        lengths = (1, random.between(1, max(n - 1, 1)), n + random.between(1, 3), 2 * n)
        found += [with_length(shape, axis, length) for length in lengths if length != n]
        found += [(*before, 1, n, *after), (*before, *after)]
        found += [
            (*before, *random.shuffled((k, n // k)), *after) for k in (2, 3) if n > k and not n % k
        ]
        found += [(*before, math.prod(shape[axis : axis + 2]), *after[1:])] * bool(after)
    return random.shuffled(found)


def _move(growth: Growth, op: str, dtype: str, shape: Shape, target: Shape) -> Draft:
    axes = [axis for axis, n in enumerate(shape) if len(target) == len(shape) and target[axis] != n]
    if op != "onnx.Slice" or len(axes) != 1 or growth.random.chance(25):
        return TO_TARGET[op](growth, dtype, shape, target)
    count, room = target[axes[0]], shape[axes[0]] - target[axes[0]]
    if room < 0:
        raise Redraw
    start = growth.random.between(0, room)
    return slice_of(growth, shape, {axes[0]: (start, start + count, 1)}, brief=False)


def moved(growth: Growth, value: str, op: str = "") -> str:
    """Add a node that changes one axis, or the order of them."""
    op, shape = op or growth.random.pick(_MOVES), growth.shape(value)
    for target in _one_step_from(growth.random, shape):
        with contextlib.suppress(Redraw):
            return emit(growth, value, _move(growth, op, growth.dtype(value), shape, target))
    raise Redraw


def moved_from_new_data(growth: Growth, like: str) -> str:
    """The result has the shape of `like`. At times the input is computed, and still needed."""
    random, dtype, shape = growth.random, growth.dtype(like), growth.shape(like)
    own = growth.palette[0].name  # an operator that follows itself has the most rules
    op = own if own in TO_TARGET and random.chance(15) else random.pick(_MOVES)
    for source in _one_step_from(random, shape):
        try:
            made = _move(growth, op, dtype, source, shape)
        except Redraw:
            continue
        data = growth.more_data(dtype, source, constant=3)
        if random.chance(15):
            growth.keep(unary(growth, data := unary(growth, data)))
        return emit(growth, data, made)
    raise Redraw


def _broadcast_dims(random: Random, shape: Shape) -> Shape:
    """One element at any rank, a vector along any axis, or nearly the whole shape."""
    rank = len(shape)
    axis, style = random.below(rank or 1), random.below(10)
    if style < 2 or not rank:
        return (1,) * random.between(0, rank + 2)
    if style < 4:
        return shape[-1:]
    if style < 6:
        return (*[1] * random.pick((0, axis)), shape[axis], *[1] * (rank - 1 - axis))
    if style < 7:
        return (2, *shape)
    return tuple(n if random.chance(60) else 1 if n > 1 else 3 for n in shape)


def broadcast_with(growth: Growth, value: str) -> str:
    """Combine it with operands that broadcast in any way: by arithmetic, or as an arm of Where."""
    random, shape = growth.random, growth.shape(value)
    if random.chance(20):
        return elementwise(growth, value)
    other = growth.more_data(growth.dtype(value), _broadcast_dims(random, shape), constant=65)
    both = (other, value) if random.chance(25) else (value, other)
    if random.chance(70):
        return growth.add(random.pick(_BINARY), *both)
    mask = np.asarray(distinct_array("bool", _broadcast_dims(random, shape), 1 + random.below(5)))
    return growth.add("onnx.Where", growth.argument("condition", to_tensor(mask)), *both)
