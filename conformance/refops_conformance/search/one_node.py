"""The families of one-node cases that every operator has."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from refops_conformance.graph import (
    DEFAULT_OPSET,
    NEWEST_OPSET,
    PROBES,
    Case,
    Graph,
    Node,
    Port,
    Tensor,
)
from refops_conformance.graph.tensors import DTYPES
from refops_conformance.spec.builder import symbolic
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Family, Subject, repeated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, Redraw, run_again
from refops_conformance.spec.values import (
    Shape,
    ValueKind,
    distinct,
    fill,
    large_shape,
    long_shape,
    small_shape,
)

_VALUE_KINDS: tuple[ValueKind, ...] = ("plain", "signed", "special")
_MOSTLY_PLAIN = _VALUE_KINDS[:1] * 5 + _VALUE_KINDS
# Kernels are mostly written per element size, and float32 has the most hand-tuned paths.
_COMMON = ("float32",) * 6 + ("int64", "int32", "float64", "float16", "uint8")
_LARGE_DTYPES = ("float32", "float32", "int32", "int64", "uint8", "float16", "float64")
RUNS_ON_THREADS = 3
_DRAWS_PER_OPSET = 2


def open_graph(
    op: str,
    data: Tensor,
    arguments: Arguments,
    attributes: Mapping[str, Any],
    opset: int = DEFAULT_OPSET,
) -> Graph:
    """Return a one-node graph that takes everything at run time, in any shape of these ranks."""
    given = {"data": data, **arguments}
    ports = [Port(name, t.dtype, symbolic(name, len(t.shape))) for name, t in given.items() if t]
    inputs = tuple(name if tensor else "" for name, tensor in given.items())
    spelled = tuple(sorted(item for item in attributes.items() if item[1] is not None))
    return Graph((Node(op, inputs, "y", spelled),), tuple(ports), (), (Port("y"),), opset)


def open_case(
    op: str, data: Tensor, arguments: Arguments, opset: int = DEFAULT_OPSET, **attributes: Any
) -> Case:
    graph = open_graph(op, data, arguments, attributes, opset)
    return Case(graph, (data, *filter(None, arguments.values())))


def probes(
    op: str,
    arguments: Arguments | Callable[[str], Arguments],
    dtypes: tuple[str, ...] = DTYPES,
    **attributes: Any,
) -> Family:
    """Return the family of one plain case per dtype, on data of shape [2, 3]."""

    def unit(_random: Random, _number: int) -> Iterator[Case]:
        for dtype in dtypes:
            given = arguments(dtype) if callable(arguments) else arguments
            yield open_case(op, distinct(dtype, (2, 3), 70), given, **attributes)._replace(name=op)

    return Family(PROBES, unit, (1, 1, 1))


def stream(
    subject: Subject,
    random: Random,
    dtype: str,
    rank: int,
    shapes: Callable[[Random, int], Shape],
    value_kinds: tuple[ValueKind, ...],
    count: int,
) -> Iterator[Case]:
    """Yield many cases for one compiled graph, which is where the volume comes from."""
    opset = subject.draw_opset(random, 25)
    opset = DEFAULT_OPSET if opset < (13 if dtype == "bfloat16" else 10) else opset
    generator = subject.generator(random, rank, dtype, opset)
    graph = None
    for _ in range(-(-count // subject.feed_divisor)):
        shape, value_kind = shapes(random, rank), random.pick(value_kinds)
        arguments = generator.draw(random, shape, value_kind)
        if arguments is not None:
            data = fill(random, dtype, shape, value_kind)
            graph = graph or open_graph(subject.op, data, arguments, generator.attributes, opset)
            yield Case(graph, (data, *filter(None, arguments.values())))


def any_dtype(random: Random, subject: Subject, percent: int) -> str:
    return random.pick(subject.dtypes if random.chance(percent) else _COMMON)


def _rank(random: Random, subject: Subject, ranks: tuple[int, ...]) -> int:
    return max(random.pick(ranks), subject.least_rank)


def _arguments(subject: Subject, random: Random) -> Iterator[Case]:
    rank = _rank(random, subject, (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8))
    return stream(
        subject, random, any_dtype(random, subject, 10), rank, small_shape, _MOSTLY_PLAIN, 40
    )


def _values(subject: Subject, random: Random, number: int) -> Iterator[Case]:
    # Half of the dtypes in each unit, in turn.
    for dtype in DTYPES[number % 2 :: 2]:
        if dtype in subject.dtypes:
            rank = _rank(random, subject, (1, 2, 2, 3, 4, 6))
            yield from stream(subject, random, dtype, rank, small_shape, _VALUE_KINDS[1:], 24)


def _long_rows(subject: Subject, random: Random) -> Iterator[Case]:
    rank, dtype = _rank(random, subject, (1, 2, 2, 2, 3, 3, 4)), any_dtype(random, subject, 60)
    return stream(subject, random, dtype, rank, long_shape, _MOSTLY_PLAIN, 30)


def _large(subject: Subject, random: Random, number: int) -> Iterator[Case]:
    """The first units are the smaller ones, so that `smoke` stays quick."""
    elements, count = ((2**13, 8), (2**16, 8), (2**15, 12), (2**18, 3), (2**20, 1))[number % 5]
    shapes = partial(large_shape, elements=elements)
    for i in range(count):
        rank, dtype = _rank(random, subject, (1, 2, 2, 3)), random.pick(_LARGE_DTYPES)
        for case in stream(subject, random, dtype, rank, shapes, ("plain",), 1):
            yield case._replace(runs=RUNS_ON_THREADS if (i + number // 5) % 2 else 1)


def draw_forms(
    subject: Subject, random: Random, ranks: tuple[int, ...], opset: int | None = None
) -> tuple[Case, ArgumentGenerator]:
    """Draw one node, with any form for each input."""
    opset = opset or subject.draw_opset(random, 50)
    builder = RandomGraphBuilder(
        random, random.pick((*FORMS, "initializer", None, None, None)), opset
    )
    dtype, rank = any_dtype(random, subject, 35), _rank(random, subject, ranks)
    if dtype == "bfloat16" and opset < 13:
        dtype = "float32"
    builder.value_kind = random.pick(("plain", "plain", *_VALUE_KINDS))
    shape = (long_shape if rank and random.chance(10) else small_shape)(random, rank)
    generator = subject.generator(random, rank, dtype, opset)
    arguments = generator.draw(random, shape, builder.value_kind)
    if arguments is None:
        raise Redraw
    data = builder.data(dtype, shape, constant=20, open_dims=45)
    output = builder.node(subject.op, data, arguments, **generator.attributes)
    if random.chance(15):  # an optimiser must not take an input's default for a constant
        for name, default in (generator.draw(random, shape, "plain") or {}).items():
            if name in builder.sources and builder.sources[name].dims is None:
                builder.sources[name] = builder.sources[name]._replace(default=default)
    return builder.case(output), generator


def _forms(subject: Subject, random: Random) -> Iterator[Case]:
    try:
        case, generator = draw_forms(subject, random, (1, 2, 2, 3, 3, 4, 5))
    except Redraw:
        return
    yield case
    yield from run_again(random, case)
    # Then with other values for the arguments that arrive at run time.
    graph = case.graph
    given = dict(zip((port.name for port in graph.inputs), case.feeds, strict=True))
    data = given.get("data") or graph.constants[0].tensor
    for _ in range(3 if given.keys() - {"data"} else 0):
        drawn = generator.draw(random, data.shape, "plain") or {}
        feeds = tuple(drawn.get(name) or feed for name, feed in given.items())
        again = case._replace(feeds=feeds)
        if all(map(Port.admits, graph.inputs, feeds)):
            yield again


def _opsets(subject: Subject, random: Random, _number: int) -> Iterator[Case]:
    """The newest first, as `smoke` may take no other."""
    for opset in range(NEWEST_OPSET, subject.opsets[0] - 1, -1):
        for _ in range(_DRAWS_PER_OPSET):
            with contextlib.suppress(Redraw):
                yield draw_forms(subject, random, (1, 2, 2, 3), opset)[0]


def opset_family(subject: Subject) -> Family:
    """Every opset at which the operator exists, where the other families draw some."""
    return Family("opsets", partial(_opsets, subject), (1, 1, 1), is_bulk=False)


def single_node_families(subject: Subject, weight: float = 1) -> list[Family]:
    """`weight` scales the number of units, for an operator with more or fewer corners."""

    def units(standard: int, smoke: int = 1) -> tuple[int, int, int]:
        return (
            smoke,
            max(smoke, round(standard * weight)),
            max(smoke, round(1.25 * standard * weight)),
        )

    return [
        repeated("arguments", partial(_arguments, subject), 6, units(32)),
        repeated("forms", partial(_forms, subject), 30, units(42))._replace(is_bulk=False),
        Family("values", partial(_values, subject), units(24, smoke=2)),
        repeated("long_rows", partial(_long_rows, subject), 6, units(30)),
        Family("large", partial(_large, subject), units(15)),
    ]
