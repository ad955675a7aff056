"""Graphs that match the rules which optimisers have for Slice, and graphs that just miss them.

The rules are those of ONNX Runtime (no-op elimination, Concat with Slice, Slices to Split, space
to depth), onnxscript (collapsing slices) and onnxoptimizer (Slice after Shape, chained slices).
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from refops.strided_slice import Span
from refops_conformance.model import Case
from refops_conformance.suites import neighbours
from refops_conformance.suites.contexts import context_family, finish, maybe_inner, start
from refops_conformance.suites.data import small_shape
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import enumerated
from refops_conformance.suites.forms import Misfit, Scene, run_again
from refops_conformance.suites.slice import OP, SUBJECT, spell
from refops_conformance.suites.spans import INT32_MAX, INT64_MAX, draw_span
from refops_conformance.tensors import tensor_of

_LENGTH = 4
_Lookalike: TypeAlias = tuple[int, int, int | None, bool, str]


def _cut(scene: Scene, data: str, spans: dict[int, Span], brief: bool = False) -> str:
    """Add a Slice. `brief` leaves out the optional inputs that say nothing."""
    rank = len(scene.shape(data))
    axes = [scene.axis(axis, rank) for axis in spans]
    omits_axes = brief and list(spans) == list(range(len(spans)))
    has_steps = any(span.step != 1 for span in spans.values()) or (scene.opset >= 10 and not brief)
    return scene.node(
        OP, data, spell(list(spans.values()), None if omits_axes else axes, has_steps)
    )


def _respelled(dice: Dice, span: Span, size: int) -> Span:
    """Write a forward range as models do: at times from the back, or open at the end."""
    first, end, step = span
    if 0 <= first < size and dice.chance(12):
        first -= size
    if end >= size and dice.chance(50):
        end = dice.pick((INT64_MAX, INT64_MAX, INT32_MAX, size + 1))
    elif 0 < end < size and dice.chance(12):
        end -= size
    return Span(first, end, step)


def _near_miss(dice: Dice, span: Span) -> Span:
    first, end, step = span
    backward = Span(end - 1, first - 1 if first else -INT64_MAX, -1)
    shifted = [
        Span(first + by, end + other, step) for by, other in ((1, 0), (0, 1), (1, 1), (0, -1))
    ]
    widened = Span(max(first - 1, 0), end, step)
    return dice.pick((*shifted, widened, Span(first, end, step + 1), Span(first, end, 2), backward))


def _lookalike_rows() -> list[_Lookalike]:
    starts = (0, 1, -1, -_LENGTH)
    ends = (_LENGTH, _LENGTH - 1, -1, INT32_MAX, INT64_MAX, -INT64_MAX - 1)
    places = ("first", "inner", "last")
    return list(itertools.product(starts, ends, (None, 1, 2, -1), (True, False), places))


def _lookalikes(dice: Dice, rows: Sequence[_Lookalike]) -> Iterator[Case]:
    """Each usual spelling of "everything", and each one-step change of it, in each position."""
    for first, end, step, has_axes, place in rows:
        scene = Scene(dice, "node" if dice.chance(20) else "initializer")
        axis = dice.below(2) if has_axes else 0
        shape = [dice.between(2, 5) for _ in range(dice.between(axis + 1, 2))]
        shape[axis] = _LENGTH
        value = scene.data("float32", tuple(shape), constant=0)
        value = value if place == "first" else neighbours.arithmetic(scene, value)
        axes = [scene.axis(axis, len(shape))] if has_axes else None
        value = scene.node(OP, value, spell([Span(first, end, step or 1)], axes, step is not None))
        case = scene.case(value if place == "last" else neighbours.arithmetic(scene, value))
        yield case
        yield from run_again(dice, case)


def _mostly_whole(dice: Dice) -> Case:
    """Several axes, of which all or all but one are kept whole."""
    scene, data = start(SUBJECT, dice)
    data, shape = maybe_inner(scene, data), scene.shape(data)
    axes = dice.sample(range(len(shape)), dice.between(1, len(shape)))
    axes = sorted(axes) if dice.chance(60) else axes
    spans = {axis: _respelled(dice, Span(0, shape[axis], 1), shape[axis]) for axis in axes}
    odd, style = dice.pick(axes), dice.below(4)
    if style == 1:
        spans[odd] = _near_miss(dice, Span(0, shape[odd], 1))
    elif style == 2:
        spans[odd] = Span(0, dice.pick(shape), 1)  # the length of another axis
    elif style == 3:
        spans[odd] = draw_span(dice, shape[odd], "int64")
    return finish(scene, maybe_inner(scene, _cut(scene, data, spans, dice.chance(40)), 65))


def _pieces(dice: Dice, lengths: Sequence[int], miss: int) -> list[Span]:
    """Return the ranges that tile an axis; in `miss` percent of cases, one is a little off."""
    edges = [0, *itertools.accumulate(lengths)]
    spans = [Span(first, end, 1) for first, end in itertools.pairwise(edges)]
    if dice.chance(miss):
        odd = dice.below(len(spans))
        spans[odd] = _near_miss(dice, spans[odd]) if dice.chance(85) else spans[odd - 1]
    return [_respelled(dice, span, edges[-1]) for span in spans]


def _tiles(dice: Dice) -> Case:
    """Siblings that look like a Split, at times joined again."""
    count, each, style = dice.pick((2, 2, 3, 4)), dice.between(1, 3), dice.below(5)
    lengths = [each] * count if style < 3 else [dice.between(1, 3) for _ in range(count)]
    if style == 2:  # an odd length cut in halves
        lengths[dice.pick((0, -1))] += 1
    shape = list(small_shape(dice, dice.pick((1, 2, 2, 3))))
    axis = dice.pick((len(shape) - 1, dice.below(len(shape))))
    shape[axis] = sum(lengths) + dice.chance(10)
    scene, data = start(SUBJECT, dice, tuple(shape))
    data, brief = maybe_inner(scene, data), dice.chance(25)
    spans = _pieces(dice, lengths, 35)
    if dice.chance(10):  # interleaved
        spans = [Span(i, INT64_MAX, count) for i in range(count)]
    cuts = [{axis: span} for span in (dice.shuffled(spans) if dice.chance(35) else spans)]
    if len(shape) > 1 and dice.chance(15):  # one sibling cuts another axis, too or instead
        odd, other = dice.pick(cuts), (axis + 1) % len(shape)
        odd[other] = odd.pop(axis) if dice.chance(50) else Span(0, shape[other] - 1, 1)
    values = [_cut(scene, data, cut, brief) for cut in cuts]
    if dice.chance(50):
        onto = axis if dice.chance(55) else dice.below(len(shape))
        order = values[::-1] if dice.chance(20) else values
        joined = scene.add("onnx.Concat", *order, axis=scene.axis(onto, len(shape)))
        return finish(scene, maybe_inner(scene, joined))
    inner = dice.pick((0, 100))
    return finish(scene, *(maybe_inner(scene, value, inner) for value in values))


def _space_to_depth(dice: Dice) -> Case:
    """The four phases of an image, joined on the channel axis."""
    height, width = dice.pick((2, 4)), dice.pick((4, 6))
    scene, data = start(SUBJECT, dice, (dice.between(1, 2), dice.between(1, 3), height, width))
    data = maybe_inner(scene, data)
    phases = [(0, 0), (0, 1), (1, 0), (1, 1)]
    phases = dice.pick((phases, [(y, x) for x, y in phases], dice.shuffled(phases)))
    style, twice = dice.below(6), dice.chance(30)
    if style == 1:
        phases[dice.below(4)] = dice.pick(phases)
    ends = (height, width - 2) if style == 2 else dice.pick(((INT64_MAX,) * 2, (height, width)))
    values = []
    for y, x in phases:
        rows, columns = {2: Span(y, ends[0], 2)}, {3: Span(x, ends[1], 2)}
        channels = {1: Span(0, 1, 1)} if style == 3 else {}
        source, cut = (_cut(scene, data, rows), columns) if twice else (data, rows | columns)
        values.append(_cut(scene, source, channels | cut))
    joined = scene.add("onnx.Concat", *values, axis=dice.pick((0, 2)) if style == 4 else 1)
    return finish(scene, maybe_inner(scene, joined))


def _concat_undone(dice: Dice) -> Case:
    """Slices that take the parts of a Concat back out."""
    scene = Scene.for_optimisers(dice, SUBJECT)
    lengths = [dice.between(1, 3) for _ in range(dice.pick((2, 3, 3)))]
    if dice.chance(40):
        lengths = lengths[:1] * len(lengths)
    shape = small_shape(dice, dice.pick((1, 1, 2, 2, 3)))
    axis, constant = dice.below(len(shape)), dice.pick((0, 50, 100))
    parts = [
        scene.data("float32", (*shape[:axis], n, *shape[axis + 1 :]), constant, 0, after=50 * i)
        for i, n in enumerate(lengths)
    ]
    joined = scene.add("onnx.Concat", *parts, axis=scene.axis(axis, len(shape)))
    spans, brief = _pieces(dice, lengths, 45), dice.chance(25)
    spans = dice.pick((spans, spans, dice.shuffled(spans), [dice.pick(spans)], [dice.pick(spans)]))
    onto = axis if dice.chance(85) else dice.below(len(shape))
    values = [_cut(scene, joined, {onto: span}, brief) for span in spans]
    if dice.chance(50):  # as the biases of an attention layer
        flipped = dice.chance(25)
        for i, value in enumerate(values):
            other = scene.data("float32", scene.shape(value), 0, 0, after=200)
            values[i] = scene.add("onnx.Add", *((value, other) if flipped else (other, value)))
    return finish(scene, *values)


def _pad_undone(dice: Dice) -> Case:
    """A Slice that removes what a Pad added, or a Pad that restores the length."""
    scene, data = start(SUBJECT, dice)
    shape = scene.shape(data)
    axes = sorted(dice.sample(range(len(shape)), dice.between(1, min(2, len(shape)))))
    before, after = (
        [dice.below(3) if axis in axes or dice.chance(10) else 0 for axis in range(len(shape))]
        for _ in range(2)
    )
    pads, pad_first = scene.integers("pads", before + after), dice.chance(70)
    spans = {}
    for axis in axes:
        size = shape[axis] + (before[axis] + after[axis]) * pad_first
        span = Span(before[axis], size - after[axis], 1)
        if dice.chance(40):
            span = dice.pick((_near_miss(dice, span), Span(0, shape[axis], 1)))
        spans[axis] = _respelled(dice, span, size)
    value = scene.add("onnx.Pad", data, pads) if pad_first else data
    value = _cut(scene, value, spans, dice.chance(30))
    value = value if pad_first else scene.add("onnx.Pad", value, pads)
    return finish(scene, maybe_inner(scene, value))


def _of_shape(dice: Dice) -> Case:
    """A Slice of a Shape, which is folded by code of its own."""
    rank = dice.between(2, 5)
    scene, data = start(SUBJECT, dice, tuple(dice.sample(range(1, 6), rank)))
    dims = neighbours.shape_of(scene, data)
    value = _cut(scene, dims, {0: draw_span(dice, scene.shape(dims)[0], "int64")}, dice.chance(40))
    if dice.chance(30):
        value = scene.add("onnx.Concat", value, scene.integers("rest", [-1]), axis=0)
        value = scene.add("onnx.Reshape", data, value) if dice.chance(60) else value
    return finish(scene, value)


def _computed_bounds(dice: Dice) -> Case:
    """Bounds that the graph works out from a shape, as exported `x[: x.shape[0] - 1]` does."""
    scene, data = start(SUBJECT, dice)
    rank = len(scene.shape(data))
    axis = dice.below(rank)
    source = data if dice.chance(80) else scene.data("float32", small_shape(dice, rank), 0, 70)
    which = scene.integers("indices", [axis if dice.chance(75) else dice.below(rank)])
    bound = scene.add("onnx.Gather", scene.add("onnx.Shape", source), which)
    if dice.chance(60):
        by = scene.constant("operand", tensor_of(dice.pick((1, 1, 2, 7)), "int64"))
        bound = scene.add("onnx.Sub", *((by, bound) if dice.chance(25) else (bound, by)))
    step = dice.pick((1, 1, 2, -1))
    fixed = scene.integers("bound", [dice.pick((0, 0, 1, -1, INT64_MAX, -INT64_MAX))])
    bounds = (bound, fixed) if dice.chance(40) else (fixed, bound)
    rest = scene.integers("axes", [axis]), scene.integers("steps", [step])
    value = scene.add(OP, data, *bounds, *rest)
    if not scene.value(value).size and dice.chance(80):
        raise Misfit
    return finish(scene, maybe_inner(scene, value))


def _one_element(dice: Dice) -> Case:
    """Slice then Squeeze, which becomes a Gather."""
    scene, data = start(SUBJECT, dice)
    shape = scene.shape(data)
    axis = dice.below(len(shape))
    at = dice.between(-shape[axis] - 1, shape[axis])
    spans = [Span(at, at + 1 or INT64_MAX, 1), Span(at, at - 1, -1), Span(at, INT64_MAX, 9)]
    value = _cut(scene, data, {axis: dice.pick(spans)}, dice.chance(30))
    return finish(scene, neighbours.squeeze(scene, value))


def _same_axis_twice(dice: Dice) -> Case:
    """Two cuts of one axis, which fuse by composing their bounds."""
    shape = [dice.between(2, 3) for _ in range(dice.between(1, 3))]
    axis = dice.below(len(shape))
    shape[axis] = dice.between(6, 12)
    scene, value = start(SUBJECT, dice, tuple(shape))
    for _ in range(2):
        span = draw_span(dice, scene.shape(value)[axis], "int64", dice.chance(30))
        value = _cut(scene, value, {axis: span}, dice.chance(30))
    return finish(scene, maybe_inner(scene, value, 25))


FAMILIES = [
    enumerated("lookalikes", _lookalike_rows, _lookalikes, 24, is_bulk=False),
    context_family("mostly_whole", _mostly_whole, 14),
    context_family("tiles", _tiles, 22),
    context_family("space_to_depth", _space_to_depth, 4),
    context_family("concat_undone", _concat_undone, 16),
    context_family("pad_undone", _pad_undone, 8),
    context_family("of_shape", _of_shape, 12),
    context_family("computed_bounds", _computed_bounds, 6),
    context_family("one_element", _one_element, 5),
    context_family("same_axis_twice", _same_axis_twice, 14),
]
