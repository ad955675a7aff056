"""Sweep a table of small calls: all at run time, and a sample as constants among other nodes."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from refops_conformance.graph import Case, Tensor
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner
from refops_conformance.spec.cases import feeds_of, open_graph
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape, distinct

_MOST_PER_GRAPH = 150


class Corner(NamedTuple):
    """A call on float32. One that has no single right answer is left out of the run."""

    shape: Shape
    arguments: Mapping[str, Tensor | None] = {}
    attributes: Mapping[str, Any] = {}
    opset: int = 0  # if it needs another than the operator's usual one


def every_shape(ranks: Iterable[int], lengths: Sequence[int]) -> list[Shape]:
    return [shape for rank in ranks for shape in itertools.product(lengths, repeat=rank)]


def other_data(shape: Shape, number: int = 1, dtype: str = "float32") -> Tensor:
    """Return a further input, with values that the data and the other inputs do not have."""
    return distinct(dtype, shape, 100 * number + 100)


def _by_graph(corners: Iterable[Corner]) -> list[list[Corner]]:
    groups: dict[object, list[Corner]] = {}
    for corner in corners:
        given = {"data": distinct("float32", corner.shape), **corner.arguments}.items()
        types = [(name, each and (each.dtype, len(each.shape))) for name, each in given]
        groups.setdefault((*types, *corner.attributes.items(), corner.opset), []).append(corner)
    return [
        group[first : first + _MOST_PER_GRAPH]
        for group in groups.values()
        for first in range(0, len(group), _MOST_PER_GRAPH)
    ]


def _at_run_time(
    subject: Spelling, _random: Random, groups: Sequence[list[Corner]]
) -> Iterator[Case]:
    for group in groups:
        graph = None
        for shape, arguments, attributes, opset in group:
            data = distinct("float32", shape, 20)
            opset = opset or subject.usual_opsets[0]
            graph = graph or open_graph(subject.name, data, {**arguments}, attributes, opset)
            yield Case(graph, feeds_of(data, {**arguments}))


def _as_constants(subject: Spelling, table: Callable[[], list[Corner]], random: Random) -> Case:
    shape, arguments, attributes, opset = random.pick(table())
    form = random.pick((*FORMS[1:], "initializer"))
    builder = RandomGraphBuilder(random, form, opset or subject.draw_opset(random, 40))
    data = builder.data("float32", shape, open_dims=15)
    if not subject.is_onnx:  # its backend may have none of the neighbours
        return builder.case(builder.node(subject.name, data, {**arguments}, **attributes))
    data = data if "data" in arguments else maybe_inner(builder, data, 30)
    result = builder.node(subject.name, data, {**arguments}, **attributes)
    return finish(builder, maybe_inner(builder, result, 40))


def corner_families(subject: Spelling, corners: Callable[[], Iterable[Corner]]) -> list[Family]:
    table = cache(lambda: list(corners()))
    return [
        enumerated("corners", lambda: _by_graph(table()), partial(_at_run_time, subject), 3),
        context_family("constant_corners", partial(_as_constants, subject, table), 2),
    ]
