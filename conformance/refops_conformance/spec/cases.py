"""One-node cases that take everything at run time, so that many share one compiled graph."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from refops_conformance.graph import DEFAULT_OPSET, PROBES, Case, Graph, Port, Tensor
from refops_conformance.spec.builder import make_node, symbolic
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.request import ArgumentGenerator, Arguments
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill


def feeds_of(data: Tensor, arguments: Arguments) -> tuple[Tensor, ...]:
    return tuple(filter(None, {"data": data, **arguments}.values()))


def open_graph(
    op: str,
    data: Tensor,
    arguments: Arguments,
    attributes: Mapping[str, Any],
    opset: int = DEFAULT_OPSET,
) -> Graph:
    """Return a graph for any shapes of these ranks."""
    given = {"data": data, **arguments}
    ports = [Port(name, t.dtype, symbolic(name, len(t.shape))) for name, t in given.items() if t]
    others = [name if tensor else "" for name, tensor in given.items()][1:]
    inputs = spelling_of(op).with_data("data", others)
    node = make_node(op, inputs, attributes, "y2" if "y" in given else "y")
    return Graph((node,), tuple(ports), (), tuple(map(Port, node.outputs)), opset)


def open_case(
    op: str, data: Tensor, arguments: Arguments, opset: int = DEFAULT_OPSET, **attributes: Any
) -> Case:
    return Case(open_graph(op, data, arguments, attributes, opset), feeds_of(data, arguments))


def probes(
    spelling: Spelling,
    arguments: Arguments | Callable[[str], Arguments],
    shape: Shape = (2, 3),
    **attributes: Any,
) -> Family:
    """Return the family of one plain case per dtype."""
    op = spelling.name

    def unit(_random: Random, _number: int) -> Iterator[Case]:
        for dtype in spelling.dtypes:
            given = arguments(dtype) if callable(arguments) else arguments
            data, opset = distinct(dtype, shape, 70), spelling.opset_for(dtype)
            yield open_case(op, data, given, opset, **attributes)._replace(name=op)

    return Family(PROBES, unit, (1, 1, 1))


def fed(
    op: str,
    random: Random,
    generator: ArgumentGenerator,
    dtype: str,
    opset: int,
    draws: Iterable[tuple[Shape, ValueKind]],
) -> Iterator[Case]:
    """Yield a case per shape, all for one compiled graph."""
    graph = None
    for wanted, value_kind in draws:
        shape = generator.fit(random, wanted)
        if (arguments := generator.draw(random, shape, value_kind)) is not None:
            data = fill(random, dtype, shape, value_kind)
            graph = graph or open_graph(op, data, arguments, generator.attributes, opset)
            yield Case(graph, feeds_of(data, arguments))


def stream(
    subject: Spelling,
    random: Random,
    dtype: str,
    rank: int,
    shapes: Callable[[Random, int], Shape],
    value_kinds: tuple[ValueKind, ...],
    count: int,
) -> Iterator[Case]:
    """Yield many cases for one drawn graph, which is where the volume comes from."""
    opset = subject.draw_opset(random, 25)
    if opset < max(10, subject.attributes_before) or not subject.takes(dtype, opset):
        opset = subject.opset_for(dtype)
    generator = subject.generator_for(random, rank, dtype, opset)
    draws = ((shapes(random, rank), random.pick(value_kinds)) for _ in range(count))
    return fed(subject.name, random, generator, dtype, opset, draws)
