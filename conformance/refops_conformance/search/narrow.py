"""The families of an operator that takes floats of 8 bits and packed dtypes."""

from collections.abc import Iterator
from functools import partial

from refops_conformance.graph import NARROW_PROBES, Case
from refops_conformance.graph.tensors import PACKED_BITS
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import GraphBuilder, data_sources
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, until_valid
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape, distinct

# Mostly odd, so that rows start inside a byte, and the last byte is partly filled.
_LENGTHS = (3, 5, 3, 7, 1, 2, 4)
_LONG_LENGTHS = (9, 15, 17, 31, 33, 63, 65, 129, 257)
_GRAPHS_IN_FIRST_UNIT, _GRAPHS_PER_UNIT = 4, 45  # `smoke` has only the first
_PROBES_IN_SMOKE = 3
_FOLLOWERS = (SPELLINGS["onnx.Transpose"], SPELLINGS["onnx.Reshape"])


def _probes(subject: Spelling, plain: Family, random: Random, number: int) -> Iterator[Case]:
    """The operator's first plain case, in each narrow dtype."""
    case = next(iter(plain.unit(random, number)))
    for dtype in subject.narrow_dtypes:
        builder = GraphBuilder.of(case)
        builder.opset = subject.opset_for(dtype)
        for place, (name, source) in enumerate(data_sources(builder).items()):
            builder.replace(name, distinct(dtype, source.tensor.shape, 1 + 7 * place))
        yield builder.case()._replace(name=case.name)


def _shape(random: Random, rank: int) -> Shape:
    shape = [random.pick(_LENGTHS if rank < 4 else _LENGTHS[2:]) for _ in range(rank)]
    if rank and random.chance(25):
        shape[random.below(rank)] = random.pick(_LONG_LENGTHS) if random.chance(85) else 0
    return tuple(shape)


def _drawn(subject: Spelling, dtype: str, random: Random) -> Case:
    first = subject.opset_for(dtype)
    opset = first if random.chance(65) else random.between(first, subject.last_opset)
    builder = RandomGraphBuilder(random, random.pick((*FORMS, "initializer", None)), opset)
    builder.value_kind = random.pick(("plain", "plain", "signed", "special"))
    shape = _shape(random, subject.near_rank(random.pick((2, 2, 2, 3, 3, 1, 4, 5, 0))))
    value = builder.apply(subject, builder.data(dtype, shape, constant=35))
    # With a second node the tensor stays inside the runtime, where an optimiser may rewrite it.
    if not subject.changes_dtype and random.chance(25):
        value = builder.apply(random.pick((subject, *_FOLLOWERS)), value)
    return builder.case(value)


def _unit(subject: Spelling, random: Random, number: int) -> Iterator[Case]:
    """The dtypes come in turn, and the packed ones twice as often."""
    dtypes = [*subject.narrow_dtypes, *(d for d in subject.narrow_dtypes if d in PACKED_BITS)]
    for turn in range(_GRAPHS_PER_UNIT if number else _GRAPHS_IN_FIRST_UNIT):
        yield from until_valid(partial(_drawn, subject, dtypes[turn % len(dtypes)]))(random)


def narrow_families(subject: Spelling, plain: Family) -> list[Family]:
    """`plain` are the operator's probes in the other dtypes."""
    probes = partial(_probes, subject, plain)
    return [
        Family(NARROW_PROBES, probes, (1, 1, 1), smoke_cases=_PROBES_IN_SMOKE),
        Family("narrow", partial(_unit, subject), (1, 3, 16), is_bulk=False),
    ]
