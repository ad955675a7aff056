"""Grow whole graphs around an operator, in which shapes and numbers coincide.

That is when an optimiser rewrites a graph. No step here knows of any rule: each only makes a kind
of coincidence common, and the oracle says whether the result is valid.
"""

from collections.abc import Callable, Iterator
from functools import partial

from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.bodies import every_node
from refops_conformance.search.grower.growth import MOST_NODES, NOT_VALID, Growth, partners
from refops_conformance.search.grower.quantised import grow_quantised
from refops_conformance.search.grower.scopes import SCOPES
from refops_conformance.search.grower.sizes import at_other_sizes
from refops_conformance.search.grower.steps import (
    STEPS,
    Step,
    cut,
    elementwise,
    grow,
    measure,
    operate,
)
from refops_conformance.spec.builder import Form
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape

_DTYPES = ("float32",) * 10 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
# Most rewrite rules wait for constant arguments.
_FORMS: tuple[Form | None, ...] = (*("initializer",) * 8, "node", "node", "input", None, None)
_SIZES = (2, 2, 2, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 12, 17)  # at which a graph stops growing
_ATTEMPTS = 30
_WITH_BODIES_SINCE = 13


def begin(subject: Spelling, random: Random, opset: int) -> Growth:
    others = [random.pick(partners(opset)) for _ in range(random.pick((1, 2, 2, 3, 5)))]
    return Growth(random, random.pick(_FORMS), opset, [subject, *others])


def _first_shape(subject: Spelling, random: Random) -> Shape:
    """Its axes are mostly of one length, or of few."""
    rank, length = subject.near_rank(random.pick((2, 2, 2, 3, 3, 3, 1, 4))), random.between(2, 4)
    lengths = random.pick(
        ((length,), (length, length, 1), (length, 2, 3, 1), (2, 4, 6), (2, 3, 4, 5))
    )
    shape = [random.pick(lengths) for _ in range(rank)]
    if rank and random.chance(25 + 40 * (rank == 1)):  # room for a second cut
        shape[random.below(rank)] = random.between(5, 9)
    if rank and random.chance(2):
        shape[random.below(rank)] = 0
    generator = subject.generator_for(random, rank, "float32", subject.usual_opsets[0])
    return generator.fit(random, tuple(shape))


def _with_data(subject: Spelling, random: Random, opset: int) -> Growth:
    growth = begin(subject, random, opset)
    growth.value_kind = random.pick(("plain",) * 8 + ("signed", "special"))
    _new_data(growth)
    return growth


def _new_data(growth: Growth) -> str:
    shape = _first_shape(growth.palette[0], growth.random)
    return growth.keep(growth.more_data(growth.random.pick(_DTYPES), shape, constant=8))


def _partner(growth: Growth, value: str) -> str:
    return operate(growth, value, growth.random.pick(partners(growth.opset)))


_BEFORE: tuple[Step, ...] = (
    *(_partner,) * 8,
    operate,
    operate,
    elementwise,
    elementwise,
    measure,
    cut,
)
_AFTER: tuple[Step, ...] = (*(_partner,) * 4, *STEPS[5:])


def _around_subject(growth: Growth, value: str) -> str:
    """Most rules look at a node and its nearest neighbours, so add the three together."""
    random = growth.random
    before, after = random.pick(((1, 0), (1, 0), (0, 1), (0, 1), (1, 1), (1, 1), (1, 2), (2, 1)))
    for _ in range(before):
        value = grow(growth, _BEFORE, value)
    value = grow(growth, (partial(operate, spelling=growth.palette[0]),), value)
    for _ in range(after):
        value = grow(growth, _AFTER, value)
    return value


def _flat(subject: Spelling, random: Random) -> Growth:
    growth, size = _with_data(subject, random, subject.draw_opset(random, 25)), random.pick(_SIZES)
    _around_subject(growth, growth.pool[0])
    for _ in range(size):
        if len(growth.nodes) >= size:
            break
        if random.chance(45):
            growth.attempt(grow)
        else:
            growth.attempt(
                _around_subject, _new_data(growth) if random.chance(65) else growth.some_value()
            )
    return growth


def _newer_opset(subject: Spelling, random: Random) -> int:
    return max(subject.draw_opset(random, 40), random.pick((_WITH_BODIES_SINCE, DEFAULT_OPSET)))


def _with_bodies(subject: Spelling, random: Random) -> Growth:
    growth = _with_data(subject, random, _newer_opset(subject, random))
    if random.chance(40):
        grow(growth)
    grow(growth, (random.pick(SCOPES),))
    for _ in range(random.pick((0, 0, 1, 1, 2))):
        grow(growth, SCOPES if random.chance(20) else STEPS)
    return growth


def _quantised(subject: Spelling, random: Random) -> Growth:
    growth = begin(subject, random, _newer_opset(subject, random))
    grow_quantised(growth, _first_shape(subject, random))
    return growth


def grown_cases(build: Callable[[Random], Growth], random: Random) -> Iterator[Case]:
    """Yield one graph, with feeds of several sizes if it has open dims."""
    for _ in range(_ATTEMPTS):
        try:
            case = build(random).finished()
        except NOT_VALID:
            continue
        if 2 <= len([*every_node(case.graph.nodes)]) <= MOST_NODES:
            yield case
            yield from at_other_sizes(random, case)
            return


def _family(name: str, build: Callable[[Random], Growth], graphs: int, units: int) -> Family:
    def unit(random: Random, _number: int) -> Iterator[Case]:
        for _ in range(graphs):
            yield from grown_cases(build, random)

    return Family(name, unit, (1, units, 2 * units), is_bulk=False, is_context=True, is_grown=True)


def builders(subject: Spelling) -> dict[str, Callable[[Random], Growth]]:
    """By family. Another dialect's operator is lowered, which cannot be done inside a body."""
    found = {"grown": _flat}
    if subject.is_onnx and subject.last_opset >= DEFAULT_OPSET:
        found["subgraphs"] = _with_bodies
        if not subject.changes_dtype and subject.takes("int8", subject.last_opset):
            found["quantised"] = _quantised
    return {name: partial(build, subject) for name, build in found.items()}


def grown_families(subject: Spelling, units: int) -> list[Family]:
    sizes = {"grown": units}
    return [_family(name, each, 30, sizes.get(name, 1)) for name, each in builders(subject).items()]
