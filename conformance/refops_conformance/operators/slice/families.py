"""The families of onnx.Slice."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from refops.strided_slice import Span
from refops_conformance.graph import DEFAULT_OPSET, Case, Graph, Tensor
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.bounds import LENGTHS, bound_rows
from refops_conformance.operators.shared.spans import (
    INT32_MAX,
    INT64_MAX,
    around,
    limits,
)
from refops_conformance.operators.slice.draw import spell
from refops_conformance.operators.slice.spellings import SLICE
from refops_conformance.spec.cases import open_graph, probes
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, run_again
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import Shape, distinct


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

    graph = open_graph(
        SLICE.name, data[0], dict.fromkeys(("starts", "ends", "axes", "steps"), axes), {}
    )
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
            graph = graphs.setdefault(len(shape), open_graph(SLICE.name, data, arguments, {}))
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
        value = builder.node(SLICE.name, data, arguments)
        case = builder.case(builder.add("onnx.Shape", value) if through_shape else value)
        yield case
        if not through_shape:
            yield from run_again(random, case)


FAMILIES = [
    probes(SLICE, spell([Span(1, 3, 1)], [1])),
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
