"""The suite of onnx.Slice."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from refops.strided_slice import Span
from refops_conformance.graph import DEFAULT_OPSET, Case, Graph, Tensor
from refops_conformance.graph.tensors import DTYPES, index_list
from refops_conformance.operators.shared.spans import (
    INT32_MAX,
    INT64_MAX,
    around,
    draw_span,
    limits,
)
from refops_conformance.search.one_node import open_graph, probes
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Family, Subject, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, run_again
from refops_conformance.spec.values import Shape, ValueKind, distinct

OP = "onnx.Slice"
LENGTHS = range(7)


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
    while not trailing_names and next(reversed(arguments.values())) is None:
        arguments.popitem()
    return arguments


def _generator(random: Random, rank: int, _dtype: str, opset: int) -> ArgumentGenerator:
    count = random.pick((1, 1, min(2, rank), rank, random.between(1, rank)))
    has_axes, has_steps = not random.chance(25), opset >= 10 and not random.chance(20)
    dtype = "int32" if opset >= 10 and random.chance(20) else "int64"
    trailing_names = opset >= 10 and random.chance(15)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        axes = random.sample(range(rank), count) if has_axes else list(range(count))
        longest = shape.index(max(shape))
        if has_axes and shape[longest] > 7 and longest not in axes and random.chance(50):
            axes[0] = longest
        if count > 1 and random.chance(50):
            axes.sort()
        spans = [draw_span(random, shape[axis], dtype, not has_steps) for axis in axes]
        if opset >= 11 and random.chance(40):
            axes = [axis - rank if count == 1 or random.chance(60) else axis for axis in axes]
        return spell(spans, axes if has_axes else None, has_steps, dtype, trailing_names)

    return ArgumentGenerator({}, draw)


SUBJECT = Subject(OP, 1, DTYPES, (9, 10, 11, 13), _generator)


class _Place(NamedTuple):
    """Where the axis under test lies, between axes of these lengths."""

    before: Shape
    after: Shape
    index_dtype: str = "int64"


_PLACES = (
    *(_Place((), ()), _Place((), (2,)), _Place((2,), ()), _Place((2,), (3,))),
    *(_Place((), (), "int32"), _Place((2,), (3,), "int32")),
)


def _sweep(place: _Place, first: int, rows: Iterable[tuple[int, int, int, int]]) -> Iterator[Case]:
    """Yield a case per (length, start, end, step), all for one compiled graph."""
    before, after, dtype = place
    data = [distinct("float32", (*before, length, *after), first) for length in LENGTHS]
    axes = index_list((len(before),), dtype)

    @cache
    def one(value: int) -> Tensor:
        return index_list((value,), dtype)

    graph = open_graph(OP, data[0], dict.fromkeys(("starts", "ends", "axes", "steps"), axes), {})
    for length, start, end, step in rows:
        yield Case(graph, (data[length], one(start), one(end), axes, one(step)))


def _every_value(length: int, dtype: str) -> list[int]:
    return [*around(length), *limits(dtype)]


_EVERY_UNIT = [
    (place, length, starts)
    for place in _PLACES
    for length in LENGTHS
    for starts in (_every_value(length, place.index_dtype)[i::8] for i in range(8))
]


def _every_bound(_random: Random, number: int) -> Iterator[Case]:
    # 101 shares no factor with the count, and spreads the places and lengths over any prefix.
    place, length, starts = _EVERY_UNIT[number * 101 % len(_EVERY_UNIT)]
    values = _every_value(length, place.index_dtype)
    steps = [step for step in values if step]
    return _sweep(place, 100, itertools.product([length], starts, values, steps))


def bound_rows() -> list[tuple[int, int, int, int]]:
    """All that lies near the axis; each limit with each class of the other two; all limit pairs."""
    rows: set[tuple[int, int, int, int]] = set()
    every_limit = limits("int64")
    for length in LENGTHS:
        near = around(length)
        rows.update(itertools.product([length], near, near, filter(None, near)))
    for length in (0, 1, 5):
        bounds, steps = {-length - 1, -length, -1, 0, 2, length}, (1, -1, 2, -2)
        rows.update(itertools.product([length], every_limit, bounds, steps))
        rows.update(itertools.product([length], bounds, every_limit, steps))
        rows.update(itertools.product([length], (0, -1, 2), (-length - 1, 1, length), every_limit))
    rows.update(itertools.product([4], every_limit, every_limit, (1, -1, 2, -3)))
    rows.update(itertools.product([4], (1, -1), every_limit, every_limit))
    rows.update(itertools.product([4], every_limit, (2, 4, -5), every_limit))
    return sorted(rows)


def _bounds(random: Random, rows: Sequence[tuple[int, int, int, int]]) -> Iterator[Case]:
    narrow = [row for row in rows if all(-INT32_MAX - 1 <= value <= INT32_MAX for value in row)]
    yield from _sweep(random.pick(_PLACES[:4]), 50, rows)
    # The int32 limits are limits only to int32 arithmetic, so they run in both types.
    yield from _sweep(random.pick(_PLACES[4:]), 50, [r for r in narrow if max(map(abs, r)) > 99])


@cache
def _selections(length: int) -> list[Span]:
    """Every way to select at least one element, spelled from the front."""
    found = {}
    for first, last in itertools.product(range(length), repeat=2):
        sign = 1 if last >= first else -1
        for step in range(sign, last - first + sign, sign) or [1]:
            end = last + sign if last + sign >= 0 else -length - 1
            if (last - first) % step == 0:
                found[first, last, step] = Span(first, end, step)
    return list(found.values())


def _shapes(rank: int, longest: int) -> list[Shape]:
    return list(itertools.product(range(1, longest + 1), repeat=rank))


def _selection_family(name: str, shapes: list[Shape], units: tuple[int, int, int]) -> Family:
    """Every selection on all axes at once, where kernels merge axes into longer copies."""

    def unit(_random: Random, number: int) -> Iterator[Case]:
        graphs: dict[int, Graph] = {}
        for at, shape in enumerate(shapes):
            data, axes = distinct("float32", shape, 30), index_list(tuple(range(len(shape))))
            arguments: Arguments = dict.fromkeys(("starts", "ends", "axes", "steps"), axes)
            graph = graphs.setdefault(len(shape), open_graph(OP, data, arguments, {}))
            every = itertools.product(*map(_selections, shape))
            for spans in itertools.islice(every, (number + at) % units[2], None, units[2]):
                starts, ends, steps = map(index_list, zip(*spans, strict=True))
                yield Case(graph, (data, starts, ends, axes, steps))

    return Family(name, unit, units, comes_last=True)


def _constant_rows() -> list[tuple[int, int, int, int]]:
    """Each class of start, end and step with each other; then each limit in each role."""
    edges = (INT32_MAX, INT64_MAX, -INT32_MAX - 1, -INT64_MAX - 1)
    bounds = (-7, -6, -5, -3, -1, 0, 1, 4, 5, 6, *edges)
    rows = set(itertools.product([5], bounds, bounds, (1, -1, 2, -2)))
    for limit in limits("int64"):
        rows.update((5, limit, end, step) for end, step in ((3, 1), (1, -1), (5, 2)))
        rows.update((5, start, limit, step) for start, step in ((1, 1), (3, -1), (0, 3)))
        rows.update((5, start, end, limit) for start, end in ((1, 5), (3, -6)))
    for length in (0, 1):
        rows.update(itertools.product([length], (-1, 0, 1), (-2, 0, 1, *edges[1::2]), (1, -1)))
    return sorted(rows)


def _constant_bounds(
    through_shape: bool, random: Random, rows: Sequence[tuple[int, int, int, int]]
) -> Iterator[Case]:
    """Constants take other paths: they are read at load time, and by shape inference."""
    for length, *span in rows:
        builder = RandomGraphBuilder(
            random, random.pick((*FORMS[1:], "initializer")), random.pick((DEFAULT_OPSET, 13))
        )
        before, after, _ = random.pick(_PLACES)
        fits = all(-INT32_MAX - 1 <= value <= INT32_MAX for value in span)
        arguments = spell(
            [Span(*span)],
            [builder.axis(len(before), len(before + after) + 1)]
            if before or random.chance(75)
            else None,
            span[2] != 1 or random.chance(50),
            "int32" if fits and random.chance(15) else "int64",
        )
        shape = (*before, length, *after)
        data = builder.data("float32", shape, constant=10, open_dims=0 if through_shape else 20)
        value = builder.node(OP, data, arguments)
        case = builder.case(builder.add("onnx.Shape", value) if through_shape else value)
        yield case
        if not through_shape:
            yield from run_again(random, case)


FAMILIES = [
    probes(OP, spell([Span(1, 3, 1)], [1])),
    enumerated("bounds", bound_rows, _bounds, 80),
    _selection_family("selections", _shapes(2, 6) + _shapes(3, 4), (1, 67, 67)),
    _selection_family(
        "deep_selections", [(5, 6, 5), (6, 5, 6), *_shapes(4, 3), (4,) * 4], (0, 0, 131)
    ),
    Family("every_bound", _every_bound, (0, 0, len(_EVERY_UNIT))),
    enumerated(
        "constant_bounds", _constant_rows, partial(_constant_bounds, False), 30, is_bulk=False
    ),
    enumerated(
        "inferred_bounds", _constant_rows, partial(_constant_bounds, True), 30, is_bulk=False
    ),
]
