"""The families for the short cuts that kernels take on one element, a constant or a version."""

from collections.abc import Iterator
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.operators.shared.contexts import context_family
from refops_conformance.spec.cases import fed, stream
from refops_conformance.spec.family import Family, repeated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape, ValueKind, small_shape

_WIDE = ("float32", "float32", "float32", "float64", "float16", "int64", "int64", "int32", "bool")


def _nearly_one_element(random: Random, rank: int) -> Shape:
    return tuple(random.pick((1, 1, 1, 1, 2)) for _ in range(rank))


def _lone_values(subject: Spelling, random: Random, _number: int) -> Iterator[Case]:
    """One of a dtype's hardest values alone, which a kernel may compare instead of copying."""
    for dtype in ("float32", "float32", "float64", "float16", "int64", "string"):
        if dtype in subject.dtypes:
            rank = subject.near_rank(random.below(3))
            yield from stream(subject, random, dtype, rank, _nearly_one_element, ("hardest",), 30)


def _constant_values(subject: Spelling, random: Random) -> Case:
    """The hardest values as constants, which a compiler may fold in another precision."""
    builder = RandomGraphBuilder(random, random.pick(FORMS[1:]), subject.draw_opset(random, 25))
    builder.value_kind = "hardest"
    shape = small_shape(random, subject.near_rank(random.below(3)))
    result = builder.apply(subject, builder.data(random.pick(_WIDE), shape, constant=75))
    builder.value(result)
    return builder.case(result)


def _defaults(subject: Spelling, random: Random) -> Iterator[Case]:
    """The first feeds are initializers too, which an optimiser must not take for constants."""
    rank, graph = subject.near_rank(random.between(1, 3)), None
    for case in stream(subject, random, "float32", rank, small_shape, ("plain",), 6):
        names = (port.name for port in case.graph.inputs)
        graph = graph or case.graph._replace(defaults=tuple(zip(names, case.feeds, strict=True)))
        yield case._replace(graph=graph)


def _versions(subject: Spelling, random: Random, _number: int) -> Iterator[Case]:
    """Many feeds at each version of the operator, since each may have a kernel of its own."""
    for opset in subject.opsets:
        for _ in range(3 if opset >= subject.attributes_before else 0):
            rank = subject.near_rank(random.between(1, 4))
            generator = subject.generator_for(random, rank, "float32", opset)
            draws: list[tuple[Shape, ValueKind]] = [
                (small_shape(random, rank), "plain") for _ in range(10)
            ]
            yield from fed(subject.name, random, generator, "float32", opset, draws)


def short_cut_families(subject: Spelling) -> list[Family]:
    return [
        Family("lone_values", partial(_lone_values, subject), (1, 1, 2)),
        context_family("constant_values", partial(_constant_values, subject), 1),
        repeated("defaults", partial(_defaults, subject), 5, (1, 1, 2)),
        Family("versions", partial(_versions, subject), (1, 1, 2)),
    ]
