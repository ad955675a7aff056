"""PyTorch's narrow, slice_scatter and flip."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from refops.dialects import torch
from refops_conformance.graph.tensors import Array, dtype_name, index_list, index_scalar
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.corners import Corner, every_shape, other_data
from refops_conformance.operators.shared.indices import draw_given_axis
from refops_conformance.operators.shared.items import item_changes, item_traits
from refops_conformance.operators.shared.libraries import DIM, NO_STRINGS
from refops_conformance.operators.shared.moving import moving, searched_natively
from refops_conformance.operators.shared.spans import around, draw_forward_span, limits
from refops_conformance.spec.call import Call, Edit
from refops_conformance.spec.cases import probes
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Role, Spelling, named, without_opset
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct, distinct_array, fill

_BOUNDS = ("start", "end", "step")
_ALL = slice(None)


def _narrow_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, dim = draw_given_axis(random, request.rank)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        size = shape[axis]
        start = random.pick((0, random.below(size or 1), random.below(size or 1)))
        length = random.pick((size - start, random.between(min(size, 1), size - start)))
        start -= size * random.chance(35)
        return {"start": index_scalar(start), "length": index_scalar(length)}

    return ArgumentGenerator({"dim": dim}, draw)


def _narrow_corners() -> Iterator[Corner]:
    for size in range(5):
        for start, length in itertools.product(range(-size, size + 1), range(size + 1)):
            arguments = {"start": index_scalar(start), "length": index_scalar(length)}
            yield Corner((size,), arguments, {"dim": 0})
            yield Corner((2, size), arguments, {"dim": -1})


def _scalars(span: slice) -> Arguments:
    bounds = zip(_BOUNDS, (span.start, span.stop, span.step), strict=True)
    return {name: None if bound is None else index_scalar(bound) for name, bound in bounds}


def _selected(shape: Shape, axis: int, span: slice) -> Shape:
    return with_length(shape, axis, len(range(shape[axis])[span]))


def _scatter_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, dim = draw_given_axis(random, request.rank)
    are_given = [random.chance(75) for _ in _BOUNDS]

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        drawn = zip(draw_forward_span(random, shape[axis]), are_given, strict=True)
        span = slice(*(bound if is_given else None for bound, is_given in drawn))
        src = fill(random, request.dtype, _selected(shape, axis, span), value_kind, after=100)
        return {"src": src, **_scalars(span)}

    return ArgumentGenerator({"dim": dim}, draw)


def _scatter_corners() -> Iterator[Corner]:
    far = [n for n in limits("int64") if abs(n) in (2**31, 2**63 - 1)]
    for size in (0, 1, 4):
        bounds, steps = (None, *around(size), *far), (1, 2, 3, *(n for n in far if n > 0))
        for span in itertools.starmap(slice, itertools.product(bounds, bounds, steps)):
            yield Corner(
                (size,), {"src": other_data(_selected((size,), 0, span)), **_scalars(span)}
            )


def _flip_generator(random: Random, request: Request) -> ArgumentGenerator:
    count = 0 if random.chance(4) else random.between(1, request.rank)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        axes = random.sample(range(len(shape)), count)
        return {"dims": index_list(tuple(axis - len(shape) * random.chance(30) for axis in axes))}

    return ArgumentGenerator({}, draw)


def _flip_corners() -> Iterator[Corner]:
    for shape in every_shape(range(1, 4), (2, 3, 1, 0)):
        for count in range(len(shape) + 1):
            for axes in itertools.combinations(range(len(shape)), count):
                yield Corner(shape, {"dims": index_list(axes)})


def _items(call: Call) -> tuple[slice, ...]:
    start, end, step = (next(iter(call.values(name)), None) for name in _BOUNDS)
    if "length" in call.inputs:
        end = call.values("start")[0] + call.values("length")[0] or None
    return (*[_ALL] * (call.attribute("dim", 0) % call.data.ndim), slice(start, end, step))


def _traits(call: Call) -> set[str]:
    found = item_traits(_items(call), call.data.shape)
    return found | names_where_true(negative_axis=call.attribute("dim", 0) < 0)


def _scatter_edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    items = _items(call)
    for replaced, other in [({}, None), *item_changes(items, call.data, owns_data)]:
        *before, span = [
            each for i, item in enumerate(items) for each in replaced.get(i, [item])
        ] or [_ALL]
        data = call.data if other is None else other
        if len(before) < data.ndim and all(each == _ALL for each in before):
            src = distinct_array(dtype_name(data), _selected(data.shape, len(before), span), 100)
            bounds = zip(_BOUNDS, (span.start, span.stop, span.step), strict=True)
            inputs = {name: None if n is None else np.array(n) for name, n in bounds}
            inputs |= {"src": src} if other is None else {"src": src, "data": data}
            yield from (Edit(inputs, {"dim": len(before) - n}) for n in (0, data.ndim))


def _slice_scatter(data: Array, src: Array, *bounds: Any, dim: int = 0) -> Array:
    given: Any = {name: n for name, n in zip(_BOUNDS, bounds, strict=False) if n is not None}
    return torch.slice_scatter(data, src, dim, **given)


NARROW = Spelling(
    "torch.narrow",
    lambda data, start, length, dim, opset: torch.narrow(data, dim, start, length),
    (DATA, *named(Role.INDEX, "start", "length")),
    DIM,
    required_attributes=("dim",),
    generator=_narrow_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    traits=_traits,
)
SLICE_SCATTER = Spelling(
    "torch.slice_scatter",
    without_opset(_slice_scatter),
    (DATA, Input("src"), *named(Role.INDEX, *_BOUNDS, occurs="optional")),
    DIM,
    generator=_scatter_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    traits=_traits,
    edits=_scatter_edits,
)
FLIP = moving(
    "torch.flip",
    without_opset(torch.flip),
    (DATA, Input("dims", Role.AXES)),
    generator=_flip_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
)

_ONE = index_scalar(1)
SEARCHES = [
    searched_natively(
        NARROW, probes(NARROW, {"start": _ONE, "length": _ONE}, dim=1), _narrow_corners
    ),
    searched_natively(
        SLICE_SCATTER,
        probes(SLICE_SCATTER, lambda dtype: {"src": distinct(dtype, (1, 3), 9), "start": _ONE}),
        _scatter_corners,
    ),
    searched_natively(FLIP, probes(FLIP, {"dims": index_list((1,))}), _flip_corners),
]
