"""The families of one-node cases that every operator has."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from refops_conformance.draft import symbolic
from refops_conformance.model import (
    DEFAULT_OPSET,
    NEWEST_OPSET,
    PROBES,
    Case,
    Graph,
    Node,
    Port,
    Tensor,
)
from refops_conformance.suites.data import (
    Flavour,
    Shape,
    distinct,
    fill,
    large_shape,
    long_shape,
    small_shape,
)
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Arguments, Family, Recipe, Subject, repeated
from refops_conformance.suites.forms import FORMS, Misfit, Scene, run_again
from refops_conformance.tensors import DTYPES

_FLAVOURS: tuple[Flavour, ...] = ("plain", "signed", "special")
_MOSTLY_PLAIN = _FLAVOURS[:1] * 5 + _FLAVOURS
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

    def unit(_dice: Dice, _number: int) -> Iterator[Case]:
        for dtype in dtypes:
            given = arguments(dtype) if callable(arguments) else arguments
            yield open_case(op, distinct(dtype, (2, 3), 70), given, **attributes)._replace(name=op)

    return Family(PROBES, unit, (1, 1, 1))


def stream(
    subject: Subject,
    dice: Dice,
    dtype: str,
    rank: int,
    shapes: Callable[[Dice, int], Shape],
    flavours: tuple[Flavour, ...],
    count: int,
) -> Iterator[Case]:
    """Yield many cases for one compiled graph, which is where the volume comes from."""
    opset = subject.draw_opset(dice, 25)
    opset = DEFAULT_OPSET if opset < (13 if dtype == "bfloat16" else 10) else opset
    recipe = subject.recipe(dice, rank, dtype, opset)
    graph = None
    for _ in range(-(-count // subject.thrift)):
        shape, flavour = shapes(dice, rank), dice.pick(flavours)
        arguments = recipe.draw(dice, shape, flavour)
        if arguments is not None:
            data = fill(dice, dtype, shape, flavour)
            graph = graph or open_graph(subject.op, data, arguments, recipe.attributes, opset)
            yield Case(graph, (data, *filter(None, arguments.values())))


def any_dtype(dice: Dice, subject: Subject, percent: int) -> str:
    return dice.pick(subject.dtypes if dice.chance(percent) else _COMMON)


def _rank(dice: Dice, subject: Subject, ranks: tuple[int, ...]) -> int:
    return max(dice.pick(ranks), subject.least_rank)


def _arguments(subject: Subject, dice: Dice) -> Iterator[Case]:
    rank = _rank(dice, subject, (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8))
    return stream(subject, dice, any_dtype(dice, subject, 10), rank, small_shape, _MOSTLY_PLAIN, 40)


def _values(subject: Subject, dice: Dice, number: int) -> Iterator[Case]:
    # Half of the dtypes in each unit, in turn.
    for dtype in DTYPES[number % 2 :: 2]:
        if dtype in subject.dtypes:
            rank = _rank(dice, subject, (1, 2, 2, 3, 4, 6))
            yield from stream(subject, dice, dtype, rank, small_shape, _FLAVOURS[1:], 24)


def _long_rows(subject: Subject, dice: Dice) -> Iterator[Case]:
    rank, dtype = _rank(dice, subject, (1, 2, 2, 2, 3, 3, 4)), any_dtype(dice, subject, 60)
    return stream(subject, dice, dtype, rank, long_shape, _MOSTLY_PLAIN, 30)


def _large(subject: Subject, dice: Dice, number: int) -> Iterator[Case]:
    """The first units are the smaller ones, so that `smoke` stays quick."""
    elements, count = ((2**13, 8), (2**16, 8), (2**15, 12), (2**18, 3), (2**20, 1))[number % 5]
    shapes = partial(large_shape, elements=elements)
    for i in range(count):
        rank, dtype = _rank(dice, subject, (1, 2, 2, 3)), dice.pick(_LARGE_DTYPES)
        for case in stream(subject, dice, dtype, rank, shapes, ("plain",), 1):
            yield case._replace(runs=RUNS_ON_THREADS if (i + number // 5) % 2 else 1)


def draw_forms(
    subject: Subject, dice: Dice, ranks: tuple[int, ...], opset: int | None = None
) -> tuple[Case, Recipe]:
    """Draw one node, with any form for each input."""
    opset = opset or subject.draw_opset(dice, 50)
    scene = Scene(dice, dice.pick((*FORMS, "initializer", None, None, None)), opset)
    dtype, rank = any_dtype(dice, subject, 35), _rank(dice, subject, ranks)
    if dtype == "bfloat16" and opset < 13:
        dtype = "float32"
    scene.flavour = dice.pick(("plain", "plain", *_FLAVOURS))
    shape = (long_shape if rank and dice.chance(10) else small_shape)(dice, rank)
    recipe = subject.recipe(dice, rank, dtype, opset)
    arguments = recipe.draw(dice, shape, scene.flavour)
    if arguments is None:
        raise Misfit
    data = scene.data(dtype, shape, constant=20, open_dims=45)
    output = scene.node(subject.op, data, arguments, **recipe.attributes)
    if dice.chance(15):  # an optimiser must not take an input's default for a constant
        for name, default in (recipe.draw(dice, shape, "plain") or {}).items():
            if name in scene.sources and scene.sources[name].dims is None:
                scene.sources[name] = scene.sources[name]._replace(default=default)
    return scene.case(output), recipe


def _forms(subject: Subject, dice: Dice) -> Iterator[Case]:
    try:
        case, recipe = draw_forms(subject, dice, (1, 2, 2, 3, 3, 4, 5))
    except Misfit:
        return
    yield case
    yield from run_again(dice, case)
    # Then with other values for the arguments that arrive at run time.
    graph = case.graph
    given = dict(zip((port.name for port in graph.inputs), case.feeds, strict=True))
    data = given.get("data") or graph.constants[0].tensor
    for _ in range(3 if given.keys() - {"data"} else 0):
        drawn = recipe.draw(dice, data.shape, "plain") or {}
        feeds = tuple(drawn.get(name) or feed for name, feed in given.items())
        again = case._replace(feeds=feeds)
        if all(map(Port.admits, graph.inputs, feeds)):
            yield again


def _opsets(subject: Subject, dice: Dice, _number: int) -> Iterator[Case]:
    """The newest first, as `smoke` may take no other."""
    for opset in range(NEWEST_OPSET, subject.opsets[0] - 1, -1):
        for _ in range(_DRAWS_PER_OPSET):
            with contextlib.suppress(Misfit):
                yield draw_forms(subject, dice, (1, 2, 2, 3), opset)[0]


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
