"""How a graph begins: with data, and its operator between nearest neighbours."""

from functools import partial

import numpy as np

from refops_conformance.graph.tensors import NUMPY_DTYPE, to_tensor
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.echoes import relate, repeat, undo
from refops_conformance.search.grower.elementwise import elementwise, unary
from refops_conformance.search.grower.growth import Growth, partners
from refops_conformance.search.grower.operating import operate
from refops_conformance.search.grower.parts import cut
from refops_conformance.search.grower.steps import Step, grow, measure, regroup
from refops_conformance.spec.builder import Form, data_of
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape

_DTYPES = ("float32",) * 12 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
# Most rewrite rules wait for constant arguments.
_FORMS: tuple[Form | None, ...] = (*("initializer",) * 12, "node", "node", "input", None, None)
_ON_DIMS = ("onnx.Gather", "onnx.Gather", "onnx.Slice", "onnx.Concat")


def begin(subject: Spelling, random: Random, opset: int) -> Growth:
    others = [random.pick(partners(opset)) for _ in range(random.pick((1, 2, 2, 3, 5)))]
    growth = Growth(random, random.pick(_FORMS), opset, [subject, *others])
    growth.value_kind = random.pick(("plain",) * 5 + ("signed",) * 4 + ("special",))
    return growth


def first_shape(growth: Growth, *others: Spelling) -> Shape:
    """Its axes are mostly of one length, or of few. It suits the operators, if it can."""
    random, spellings = growth.random, (growth.palette[0], *others)
    rank, length = random.pick((2, 2, 2, 3, 3, 3, 1, 4)), random.between(2, 4)
    for spelling in reversed(spellings):
        rank = spelling.near_rank(rank)
    lengths = random.pick(
        ((length,), (length, length, 1), (length, 2, 3, 1), (2, 4, 6), (2, 3, 4, 5), (1, 1, length))
    )
    dims = [random.pick(lengths) for _ in range(rank)]
    if rank and random.chance(25 + 40 * (rank == 1)):  # room for a second cut
        dims[random.below(rank)] = random.between(5, 9)
    if rank and growth.may_be_empty and random.chance(75):
        dims[random.below(rank)] = 0
    shape = tuple(dims)
    for each in spellings:
        if each.near_rank(rank) == rank:
            shape = each.generator_for(random, rank, "float32", each.usual_opsets[0]).fit(
                random, shape
            )
    return shape


def new_data(growth: Growth, *others: Spelling) -> str:
    """At times it is all zeros, or a list of dims that the graph has put together."""
    random, dtype, shape = growth.random, growth.random.pick(_DTYPES), first_shape(growth, *others)
    if random.chance(4):
        return growth.keep(growth.constant("zeros", to_tensor(np.zeros(shape, NUMPY_DTYPE[dtype]))))
    data = growth.keep(growth.more_data(dtype, shape, constant=6))
    subject = growth.palette[0]
    percent = 16 if subject.least_rank == 1 and growth.is_dynamic else 8 * (subject.least_rank < 2)
    if shape and growth.opset >= 11 and random.chance(percent):
        return growth.attempt(_dims_of, data) or data
    return data


def _dims_of(growth: Growth, data: str) -> str:
    """Measured or put together, and at times with arithmetic on them."""
    random, shape = growth.random, growth.shape(data)
    dims = [*shape[random.below(len(shape)) :], random.pick((*shape, 1, 7))]
    listed = np.array(random.pick((dims, dims, dims[::-1], dims[:1], dims[0])))
    value = growth.keep(
        measure(growth, data) if random.chance(40) else computed(growth, data, listed)
    )
    if random.chance(40):
        both = random.shuffled(
            (value, growth.integers("entry", [random.pick((1, 1, 2, 3, 5, -1, -5))]))
        )
        value = growth.keep(growth.add(random.pick((*ARITHMETIC, "onnx.Sub")), *both))
        return grow(growth, (elementwise, unary), value) if random.chance(65) else value
    return value


def _partner(growth: Growth, value: str) -> str:
    """Dims mostly go on to what picks and joins them."""
    is_shape = value not in growth.sources and growth.maker(value).op == "onnx.Shape"
    if is_shape and growth.random.chance(70):
        return operate(growth, value, spelling_of(growth.random.pick(_ON_DIMS)))
    return operate(growth, value, growth.random.pick(partners(growth.opset)))


_BEFORE: tuple[Step, ...] = (*(elementwise,) * 4, operate, measure, cut)
_AFTER: tuple[Step, ...] = (*(_partner,) * 9, *(repeat, undo, elementwise) * 4, relate, relate, cut)
_AROUND = ((1, 0), (1, 0), (0, 1), (0, 1), (1, 1), (1, 1), (1, 1), (0, 2), (1, 2), (2, 1))


def around_subject(growth: Growth, value: str = "") -> str:
    """Most rules look at a node and its nearest neighbours, so add them together."""
    random, (before, after) = growth.random, growth.random.pick(_AROUND)
    first = [random.pick(partners(growth.opset)) for _ in range(before) if random.chance(75)]
    value = value or new_data(growth, *first[:1])
    if random.chance(4):
        return growth.keep(regroup(growth, value))
    if value not in growth.sources and growth.dtype(value) == "int64" and random.chance(70):
        before, first = 0, []
    for _ in range(before - len(first)):
        value = grow(growth, _BEFORE, value)
    for spelling in (*first, growth.palette[0]):
        outer, value = value, grow(growth, (partial(operate, spelling=spelling),), value)
    if after and outer not in growth.sources and random.chance(45):  # which a rule may cancel
        sandwich = growth.attempt(grow, (partial(undo, node=growth.maker(outer)),), value)
        value, after = sandwich or value, after - bool(sandwich)
    for _ in range(after):
        value = growth.attempt(grow, _AFTER, value) or value
    if value not in growth.sources and spelling_of((last := growth.maker(value)).op).generator:
        again = (partial(operate, spelling=spelling_of(last.op)),)
        for _ in range(random.pick((0, 0, 0, 1, 2, 3))):  # more tries of a pair, at one node each
            growth.attempt(grow, again, data_of(last))
    return value
