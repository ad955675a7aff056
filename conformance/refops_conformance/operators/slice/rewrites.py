"""Graphs that match the rules which optimisers have for Slice, and graphs that just miss them.

The rules are those of ONNX Runtime (no-op elimination, Concat with Slice, space to depth),
onnxscript (collapsing slices) and onnxoptimizer (Slice after Shape, chained slices).
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from refops.strided_slice import Span
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import tensor_of
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.spans import INT32_MAX, INT64_MAX, draw_span
from refops_conformance.operators.slice.draw import spell
from refops_conformance.operators.slice.spellings import SLICE
from refops_conformance.spec.family import enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw, run_again
from refops_conformance.spec.values import small_shape

_LENGTH = 4
_Lookalike: TypeAlias = tuple[int, int, int | None, bool, str]


def _cut(
    builder: RandomGraphBuilder, data: str, spans: dict[int, Span], brief: bool = False
) -> str:
    """Add a Slice. `brief` leaves out the optional inputs that say nothing."""
    rank = len(builder.shape(data))
    axes = [builder.axis(axis, rank) for axis in spans]
    omits_axes = brief and list(spans) == list(range(len(spans)))
    has_steps = any(span.step != 1 for span in spans.values()) or (
        builder.opset >= 10 and not brief
    )
    return builder.node(
        SLICE.name, data, spell(list(spans.values()), None if omits_axes else axes, has_steps)
    )


def _respelled(random: Random, span: Span, size: int) -> Span:
    """Write a forward range as models do: at times from the back, or open at the end."""
    first, end, step = span
    if 0 <= first < size and random.chance(12):
        first -= size
    if end >= size and random.chance(50):
        end = random.pick((INT64_MAX, INT64_MAX, INT32_MAX, size + 1))
    elif 0 < end < size and random.chance(12):
        end -= size
    return Span(first, end, step)


def _near_miss(random: Random, span: Span) -> Span:
    first, end, step = span
    backward = Span(end - 1, first - 1 if first else -INT64_MAX, -1)
    shifted = [
        Span(first + by, end + other, step) for by, other in ((1, 0), (0, 1), (1, 1), (0, -1))
    ]
    widened = Span(max(first - 1, 0), end, step)
    return random.pick(
        (*shifted, widened, Span(first, end, step + 1), Span(first, end, 2), backward)
    )


def _lookalike_rows() -> list[_Lookalike]:
    starts = (0, 1, -1, -_LENGTH)
    ends = (_LENGTH, _LENGTH - 1, -1, INT32_MAX, INT64_MAX, -INT64_MAX - 1)
    places = ("first", "inner", "last")
    return list(itertools.product(starts, ends, (None, 1, 2, -1), (True, False), places))


def _lookalikes(random: Random, rows: Sequence[_Lookalike]) -> Iterator[Case]:
    """Each usual spelling of "everything", and each one-step change of it, in each position."""
    for first, end, step, has_axes, place in rows:
        builder = RandomGraphBuilder(random, "node" if random.chance(20) else "initializer")
        axis = random.below(2) if has_axes else 0
        shape = [random.between(2, 5) for _ in range(random.between(axis + 1, 2))]
        shape[axis] = _LENGTH
        value = builder.data("float32", tuple(shape), constant=0)
        value = value if place == "first" else neighbours.arithmetic(builder, value)
        axes = [builder.axis(axis, len(shape))] if has_axes else None
        value = builder.node(
            SLICE.name, value, spell([Span(first, end, step or 1)], axes, step is not None)
        )
        case = builder.case(value if place == "last" else neighbours.arithmetic(builder, value))
        yield case
        yield from run_again(random, case)


def _mostly_whole(random: Random) -> Case:
    """Several axes, of which all or all but one are kept whole."""
    builder, data = start(SLICE, random)
    data, shape = maybe_inner(builder, data), builder.shape(data)
    axes = random.sample(range(len(shape)), random.between(1, len(shape)))
    axes = sorted(axes) if random.chance(60) else axes
    spans = {axis: _respelled(random, Span(0, shape[axis], 1), shape[axis]) for axis in axes}
    odd, style = random.pick(axes), random.below(4)
    if style == 1:
        spans[odd] = _near_miss(random, Span(0, shape[odd], 1))
    elif style == 2:
        spans[odd] = Span(0, random.pick(shape), 1)  # the length of another axis
    elif style == 3:
        spans[odd] = draw_span(random, shape[odd], "int64")
    return finish(builder, maybe_inner(builder, _cut(builder, data, spans, random.chance(40)), 65))


def _pieces(random: Random, lengths: Sequence[int], miss: int) -> list[Span]:
    """Return the ranges that tile an axis; in `miss` percent of cases, one is a little off."""
    edges = [0, *itertools.accumulate(lengths)]
    spans = [Span(first, end, 1) for first, end in itertools.pairwise(edges)]
    if random.chance(miss):
        odd = random.below(len(spans))
        spans[odd] = _near_miss(random, spans[odd]) if random.chance(85) else spans[odd - 1]
    return [_respelled(random, span, edges[-1]) for span in spans]


def _space_to_depth(random: Random) -> Case:
    """The four phases of an image, joined on the channel axis."""
    height, width = random.pick((2, 4)), random.pick((4, 6))
    builder, data = start(
        SLICE, random, (random.between(1, 2), random.between(1, 3), height, width)
    )
    data = maybe_inner(builder, data)
    phases = [(0, 0), (0, 1), (1, 0), (1, 1)]
    phases = random.pick((phases, [(y, x) for x, y in phases], random.shuffled(phases)))
    style, twice = random.below(6), random.chance(30)
    if style == 1:
        phases[random.below(4)] = random.pick(phases)
    ends = (height, width - 2) if style == 2 else random.pick(((INT64_MAX,) * 2, (height, width)))
    values = []
    for y, x in phases:
        rows, columns = {2: Span(y, ends[0], 2)}, {3: Span(x, ends[1], 2)}
        channels = {1: Span(0, 1, 1)} if style == 3 else {}
        source, cut = (_cut(builder, data, rows), columns) if twice else (data, rows | columns)
        values.append(_cut(builder, source, channels | cut))
    joined = builder.add("onnx.Concat", *values, axis=random.pick((0, 2)) if style == 4 else 1)
    return finish(builder, maybe_inner(builder, joined))


def _concat_undone(random: Random) -> Case:
    """Slices that take the parts of a Concat back out."""
    builder = RandomGraphBuilder.for_optimisers(random, SLICE)
    lengths = [random.between(1, 3) for _ in range(random.pick((2, 3, 3)))]
    if random.chance(40):
        lengths = lengths[:1] * len(lengths)
    shape = small_shape(random, random.pick((1, 1, 2, 2, 3)))
    axis, constant = random.below(len(shape)), random.pick((0, 50, 100))
    parts = [
        builder.data("float32", (*shape[:axis], n, *shape[axis + 1 :]), constant, 0, after=50 * i)
        for i, n in enumerate(lengths)
    ]
    joined = builder.add("onnx.Concat", *parts, axis=builder.axis(axis, len(shape)))
    spans, brief = _pieces(random, lengths, 45), random.chance(25)
    spans = random.pick(
        (spans, spans, random.shuffled(spans), [random.pick(spans)], [random.pick(spans)])
    )
    onto = axis if random.chance(85) else random.below(len(shape))
    values = [_cut(builder, joined, {onto: span}, brief) for span in spans]
    if random.chance(50):  # as the biases of an attention layer
        flipped = random.chance(25)
        for i, value in enumerate(values):
            other = builder.data("float32", builder.shape(value), 0, 0, after=200)
            values[i] = builder.add("onnx.Add", *((value, other) if flipped else (other, value)))
    return finish(builder, *values)


def _pad_undone(random: Random) -> Case:
    """A Slice that removes what a Pad added, or a Pad that restores the length."""
    builder, data = start(SLICE, random)
    shape = builder.shape(data)
    axes = sorted(random.sample(range(len(shape)), random.between(1, min(2, len(shape)))))
    before, after = (
        [random.below(3) if axis in axes or random.chance(10) else 0 for axis in range(len(shape))]
        for _ in range(2)
    )
    pads, pad_first = builder.integers("pads", before + after), random.chance(70)
    spans = {}
    for axis in axes:
        size = shape[axis] + (before[axis] + after[axis]) * pad_first
        span = Span(before[axis], size - after[axis], 1)
        if random.chance(40):
            span = random.pick((_near_miss(random, span), Span(0, shape[axis], 1)))
        spans[axis] = _respelled(random, span, size)
    value = builder.add("onnx.Pad", data, pads) if pad_first else data
    value = _cut(builder, value, spans, random.chance(30))
    value = value if pad_first else builder.add("onnx.Pad", value, pads)
    return finish(builder, maybe_inner(builder, value))


def _of_shape(random: Random) -> Case:
    """A Slice of a Shape, which is folded by code of its own."""
    rank = random.between(2, 5)
    builder, data = start(SLICE, random, tuple(random.sample(range(1, 6), rank)))
    dims = neighbours.shape_of(builder, data)
    value = _cut(
        builder, dims, {0: draw_span(random, builder.shape(dims)[0], "int64")}, random.chance(40)
    )
    if random.chance(30):
        value = builder.add("onnx.Concat", value, builder.integers("rest", [-1]), axis=0)
        value = builder.add("onnx.Reshape", data, value) if random.chance(60) else value
    return finish(builder, value)


def _computed_bounds(random: Random) -> Case:
    """Bounds that the graph works out from a shape, as exported `x[: x.shape[0] - 1]` does."""
    builder, data = start(SLICE, random)
    rank = len(builder.shape(data))
    axis = random.below(rank)
    source = (
        data if random.chance(80) else builder.data("float32", small_shape(random, rank), 0, 70)
    )
    which = builder.integers("indices", [axis if random.chance(75) else random.below(rank)])
    bound = builder.add("onnx.Gather", builder.add("onnx.Shape", source), which)
    if random.chance(60):
        by = builder.constant("operand", tensor_of(random.pick((1, 1, 2, 7)), "int64"))
        bound = builder.add("onnx.Sub", *((by, bound) if random.chance(25) else (bound, by)))
    step = random.pick((1, 1, 2, -1))
    fixed = builder.integers("bound", [random.pick((0, 0, 1, -1, INT64_MAX, -INT64_MAX))])
    bounds = (bound, fixed) if random.chance(40) else (fixed, bound)
    rest = builder.integers("axes", [axis]), builder.integers("steps", [step])
    value = builder.add(SLICE.name, data, *bounds, *rest)
    if not builder.value(value).size and random.chance(80):
        raise Redraw
    return finish(builder, maybe_inner(builder, value))


def _one_element(random: Random) -> Case:
    """Slice then Squeeze, which becomes a Gather."""
    builder, data = start(SLICE, random)
    shape = builder.shape(data)
    axis = random.below(len(shape))
    at = random.between(-shape[axis] - 1, shape[axis])
    spans = [Span(at, at + 1 or INT64_MAX, 1), Span(at, at - 1, -1), Span(at, INT64_MAX, 9)]
    value = _cut(builder, data, {axis: random.pick(spans)}, random.chance(30))
    return finish(builder, neighbours.squeeze(builder, value))


def _same_axis_twice(random: Random) -> Case:
    """Two cuts of one axis, which fuse by composing their bounds."""
    shape = [random.between(2, 3) for _ in range(random.between(1, 3))]
    axis = random.below(len(shape))
    shape[axis] = random.between(6, 12)
    builder, value = start(SLICE, random, tuple(shape))
    for _ in range(2):
        span = draw_span(random, builder.shape(value)[axis], "int64", random.chance(30))
        value = _cut(builder, value, {axis: span}, random.chance(30))
    return finish(builder, maybe_inner(builder, value, 25))


FAMILIES = [
    enumerated("lookalikes", _lookalike_rows, _lookalikes, 24, is_bulk=False),
    context_family("mostly_whole", _mostly_whole, 14),
    context_family("space_to_depth", _space_to_depth, 4),
    context_family("concat_undone", _concat_undone, 16),
    context_family("pad_undone", _pad_undone, 8),
    context_family("of_shape", _of_shape, 12),
    context_family("computed_bounds", _computed_bounds, 6),
    context_family("one_element", _one_element, 5),
    context_family("same_axis_twice", _same_axis_twice, 14),
]
