"""Draw the arguments of a Slice, as each dialect spells them."""

import math
from collections.abc import Sequence
from typing import Any

from refops.slice import select_axes
from refops.strided_slice import Span
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.assignments import as_lists
from refops_conformance.operators.shared.indices import INDEX_TYPES, with_room
from refops_conformance.operators.shared.spans import draw_span
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request, without_trailing
from refops_conformance.spec.values import Shape, ValueKind, fill


def spell(
    spans: Sequence[Span],
    axes: Sequence[int] | None,
    has_steps: bool = True,
    dtype: str = "int64",
    trailing_names: bool = False,
) -> Arguments:
    """`trailing_names` keeps an empty name for an input that could simply be left off."""
    starts, ends, steps = zip(*spans, strict=True)
    arguments: Arguments = {
        "starts": index_list(starts, dtype),
        "ends": index_list(ends, dtype),
        "axes": None if axes is None else index_list(tuple(axes), dtype),
        "steps": index_list(steps, dtype) if has_steps else None,
    }
    return arguments if trailing_names else without_trailing(arguments)


def generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, opset = request.rank, request.opset
    count = random.pick((1, 1, min(2, rank), rank, random.between(1, rank)))
    for name in ("steps", "axes", "ends", "starts"):
        count = request.length(name, count)
    has_axes = request.has("axes", not random.chance(25))
    has_steps = request.has("steps", opset >= 10 and not random.chance(20))
    dtype = "int32" if opset >= 10 and random.chance(20) else "int64"
    trailing_names = opset >= 10 and random.chance(15)
    steps = request.values("steps", [0 if has_steps else 1] * count)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        axes = random.sample(range(rank), count) if has_axes else list(range(count))
        longest = shape.index(max(shape))
        if has_axes and shape[longest] > 7 and longest not in axes and random.chance(50):
            axes[0] = longest
        if count > 1 and random.chance(50):
            axes.sort()
        if request.is_for_a_model:
            axes = request.values("axes", axes)
            spans = [_modest(random, shape[a], step) for a, step in zip(axes, steps, strict=True)]
            return spell(spans, axes, has_steps)
        spans = [draw_span(random, shape[axis], dtype, not has_steps) for axis in axes]
        if opset >= 11 and random.chance(40):
            axes = [axis - rank if count == 1 or random.chance(60) else axis for axis in axes]
        return spell(spans, axes if has_axes else None, has_steps, dtype, trailing_names)

    def fit(random: Random, shape: Shape) -> Shape:
        """A model's own bounds mostly lie within the data."""
        if not request.is_for_a_model or random.chance(25):
            return shape
        bounds = request.values(random.pick(("starts", "ends")))
        pairs = zip(request.values("axes", range(count)), bounds, strict=False)
        return with_room(shape, {axis: abs(at) - 1 for axis, at in pairs})

    return ArgumentGenerator({}, draw, fit)


def _modest(random: Random, size: int, step: int) -> Span:
    """What a model computes comes from its shapes, and so is never near an integer limit."""
    for _ in range(50):
        span = draw_span(random, size, "int64", unit_step=step > 0)
        if max(map(abs, span)) <= 2 * size + 2 and step * span.step >= 0:
            return span
    raise Redraw


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    """ONNX's Slice, with mandatory steps that come before the axes."""

    def respell(_random: Random, _shape: Shape, _value_kind: ValueKind, drawn: Any) -> Arguments:
        starts, axes = drawn["starts"], drawn.get("axes")
        step = drawn.get("steps") or index_list((1,) * starts.shape[0], starts.dtype)
        bounds = {"start": starts, "stop": drawn["ends"], "step": step}
        return bounds | ({"axes": axes} if axes else {})

    return generator(random, request._replace(opset=DEFAULT_OPSET)).then(respell)


def scatter_generator(random: Random, request: Request) -> ArgumentGenerator:
    def add_updates(random: Random, shape: Shape, value_kind: ValueKind, drawn: Any) -> Arguments:
        start, stop, step, *axes = as_lists(drawn).values()
        listed = axes[0] if axes else list(range(len(start)))
        due = select_axes("", shape, start, stop, listed, step).shape
        return {
            "updates": fill(random, request.dtype, due, value_kind, math.prod(shape) + 1),
            **drawn,
        }

    return openvino_generator(random, request).then(add_updates)


def sized_generator(random: Random, request: Request) -> ArgumentGenerator:
    index = random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        begin = tuple(random.pick((0, random.below(n or 1), random.below(n + 1))) for n in shape)
        rests = [n - first for n, first in zip(shape, begin, strict=True)]
        size = tuple(random.pick((-1, n, min(1, n), random.between(min(1, n), n))) for n in rests)
        return {"begin": index_list(begin, index), "size": index_list(size, index)}

    return ArgumentGenerator({}, draw)
