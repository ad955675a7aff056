"""The families of one-node cases that every operator has."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from refops_conformance.backends.layouts import LAYOUTS
from refops_conformance.graph import Case, Port
from refops_conformance.graph.tensors import DTYPES
from refops_conformance.spec.cases import stream
from refops_conformance.spec.family import Family, repeated
from refops_conformance.spec.operator import Search
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, Redraw, run_again
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.request import ArgumentGenerator
from refops_conformance.spec.values import (
    Shape,
    ValueKind,
    large_shape,
    long_shape,
    small_shape,
)

_VALUE_KINDS: tuple[ValueKind, ...] = ("plain", "signed", "special")
_MOSTLY_PLAIN = _VALUE_KINDS[:1] * 5 + _VALUE_KINDS
# Kernels are mostly written per element size, and float32 has the most hand-tuned paths.
_COMMON = ("float32",) * 6 + ("int64", "int32", "float64", "float16", "uint8")
_LARGE_DTYPES = ("float32", "float32", "int32", "int64", "uint8", "float16", "float64")
_OF_EACH_SIZE = ("uint8", "float16", "int16", "float32", "int64")
RUNS_ON_THREADS = 3
LAID_OUT = "layouts"
_LIGHT = 0.15  # an operator of less weight has fewer cases of each size and opset, yet has them all


def _dtype(random: Random, subject: Spelling, choices: tuple[str, ...]) -> str:
    dtype = random.pick(choices)
    return dtype if dtype in subject.dtypes else "float32"


def any_dtype(random: Random, subject: Spelling, percent: int) -> str:
    return _dtype(random, subject, subject.dtypes if random.chance(percent) else _COMMON)


def _stream(
    search: Search,
    random: Random,
    dtype: str,
    rank: int,
    shapes: Callable[[Random, int], Shape],
    value_kinds: tuple[ValueKind, ...],
    count: int,
) -> Iterator[Case]:
    feeds = -(-count // search.feed_divisor)
    return stream(
        search.spelling, random, dtype, rank, shapes if rank else small_shape, value_kinds, feeds
    )


def _rank(random: Random, subject: Spelling, ranks: tuple[int, ...]) -> int:
    return subject.near_rank(random.pick(ranks))


def _arguments(search: Search, random: Random) -> Iterator[Case]:
    rank = _rank(random, search.spelling, (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8))
    return _stream(
        search, random, any_dtype(random, search.spelling, 10), rank, small_shape, _MOSTLY_PLAIN, 40
    )


def _values(search: Search, random: Random, number: int) -> Iterator[Case]:
    # Half of the dtypes in each unit, in turn.
    for dtype in DTYPES[number % 2 :: 2]:
        if dtype in search.spelling.dtypes:
            rank = _rank(random, search.spelling, (1, 2, 2, 3, 4, 6))
            yield from _stream(search, random, dtype, rank, small_shape, _VALUE_KINDS[1:], 24)


def _long_rows(search: Search, random: Random) -> Iterator[Case]:
    rank, dtype = (
        _rank(random, search.spelling, (1, 2, 2, 2, 3, 3, 4)),
        any_dtype(random, search.spelling, 60),
    )
    return _stream(search, random, dtype, rank, long_shape, _MOSTLY_PLAIN, 30)


def _large(search: Search, random: Random, number: int) -> Iterator[Case]:
    """The first units are the smaller ones, so that `smoke` stays quick."""
    elements = (2**13, 2**16, 2**15, 2**18, 2**20)[number % 5]
    count = ((12, 3, 4, 1, 1) if search.single < _LIGHT else (8, 8, 12, 3, 1))[number % 5]
    shapes = partial(large_shape, elements=elements)
    for i in range(count):
        rank, dtype = (
            _rank(random, search.spelling, (1, 2, 2, 3)),
            _dtype(random, search.spelling, _LARGE_DTYPES),
        )
        for case in _stream(search, random, dtype, rank, shapes, ("plain",), 1):
            yield case._replace(runs=RUNS_ON_THREADS if (i + number // 5) % 2 else 1)


def draw_forms(
    subject: Spelling, random: Random, ranks: tuple[int, ...], opset: int | None = None
) -> tuple[Case, ArgumentGenerator]:
    """Draw one node, with any form for each input."""
    opset = opset or subject.draw_opset(random, 50)
    builder = RandomGraphBuilder(
        random, random.pick((*FORMS, "initializer", None, None, None)), opset
    )
    dtype, rank = any_dtype(random, subject, 35), _rank(random, subject, ranks)
    if not subject.takes(dtype, opset):
        dtype = "float32"
    builder.value_kind = random.pick(("plain", "plain", *_VALUE_KINDS))
    shape = (long_shape if rank and random.chance(10) else small_shape)(random, rank)
    generator = subject.generator_for(random, rank, dtype, opset)
    shape = generator.fit(random, shape)
    arguments = generator.draw(random, shape, builder.value_kind)
    if arguments is None:
        raise Redraw
    data = builder.data(dtype, shape, constant=20, open_dims=45)
    output = builder.node(subject.name, data, arguments, **generator.attributes)
    if random.chance(15):  # an optimiser must not take an input's default for a constant
        for name, default in (generator.draw(random, shape, "plain") or {}).items():
            if name in builder.sources and builder.sources[name].dims is None:
                builder.sources[name] = builder.sources[name]._replace(default=default)
    return builder.case(output), generator


def _forms(subject: Spelling, random: Random) -> Iterator[Case]:
    try:
        case, generator = draw_forms(subject, random, (1, 2, 2, 3, 3, 4, 5))
    except Redraw:
        return
    yield case
    yield from run_again(random, case)
    # Then with other values for the arguments that arrive at run time.
    graph = case.graph
    given = dict(zip((port.name for port in graph.inputs), case.feeds, strict=True))
    data = given.get("data") or next(c.tensor for c in graph.constants if c.name == "data")
    for _ in range(3 if given.keys() - {"data"} else 0):
        drawn = generator.draw(random, data.shape, "plain") or {}
        if "data" in drawn and not drawn.keys() <= given.keys():  # they only go together
            return
        feeds = tuple(drawn.get(name) or feed for name, feed in given.items())
        again = case._replace(feeds=feeds)
        if all(map(Port.admits, graph.inputs, feeds)):
            yield again


def _opsets(search: Search, random: Random, _number: int) -> Iterator[Case]:
    """The newest first, as `smoke` may take no other."""
    subject = search.spelling
    for opset in range(subject.last_opset, subject.since - 1, -1):
        for _ in range(1 if search.single < _LIGHT else 2):
            with contextlib.suppress(Redraw):
                yield draw_forms(subject, random, (1, 2, 2, 3), opset)[0]


def opset_family(search: Search) -> Family:
    """Every opset at which the operator exists, where the other families draw some."""
    return Family("opsets", partial(_opsets, search), (1, 1, 1), is_bulk=False)


def _wide_shape(random: Random, rank: int) -> Shape:
    """Two axes past a tile, a row of one or two vectors, or one longer than float16 can count."""
    dims = random.pick(((17, 17), (17, 17), (17,), (17,), (2049,)))[:rank]
    return (
        *[random.between(1, 2) for _ in range(rank - len(dims))],
        *(n + random.below(n) for n in dims),
    )


def _element_sizes(search: Search, random: Random, _number: int) -> Iterator[Case]:
    for dtype, rank in itertools.product(_OF_EACH_SIZE, (1, 2, 2, 3)):
        if dtype in search.spelling.dtypes:
            rank = search.spelling.near_rank(rank)
            yield from _stream(search, random, dtype, rank, _wide_shape, _MOSTLY_PLAIN, 12)


def element_size_family(search: Search) -> Family:
    """A kernel for one size of element has paths of its own for wide data, which all get a turn."""
    return Family("element_sizes", partial(_element_sizes, search), (0, 1, 3))


def _layouts(search: Search, random: Random, _number: int) -> Iterator[Case]:
    for shapes, layout in itertools.product((small_shape,) * 3 + (long_shape,), LAYOUTS):
        rank = _rank(random, search.spelling, (2, 2, 3, 3, 4, 1))
        dtype = any_dtype(random, search.spelling, 30)
        for case in _stream(search, random, dtype, rank, shapes, ("plain",), 6):
            yield case._replace(graph=case.graph._replace(layout=layout))


def layout_family(search: Search) -> Family:
    return Family(LAID_OUT, partial(_layouts, search), (1, 4, 8))


def single_node_families(search: Search) -> list[Family]:
    subject, weight = search.spelling, search.single

    def units(standard: int, smoke: int = 1, least: int = 1) -> tuple[int, int, int]:
        return (
            smoke,
            max(smoke, least, round(standard * weight)),
            max(smoke, least, round(1.25 * standard * weight)),
        )

    return [
        repeated("arguments", partial(_arguments, search), 6, units(32)),
        repeated("forms", partial(_forms, subject), 30, units(42))._replace(is_bulk=False),
        Family("values", partial(_values, search), units(24, smoke=2)),
        repeated("long_rows", partial(_long_rows, search), 6, units(30)),
        Family("large", partial(_large, search), units(15, least=4)),
    ]
