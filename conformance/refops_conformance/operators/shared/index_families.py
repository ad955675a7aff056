"""The families that all operators with an index tensor share."""

from collections.abc import Iterator
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, start
from refops_conformance.spec.cases import stream
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import small_shape


def _dtypes_by_rank(subject: Spelling, random: Random, number: int) -> Iterator[Case]:
    """Each dtype's hardest values at one rank, since vectors and matrices have their own paths."""
    for dtype in subject.dtypes:
        yield from stream(subject, random, dtype, 1 + number, small_shape, ("special",), 8)


def _index_widths(subject: Spelling, random: Random) -> Case:
    """Constant indices on an axis for which a compiler could store them in one byte, or two."""
    most = random.pick((2**8,) * 5 + (2**16,))
    length = random.between(most // 2 + 1, most + most // 8)
    builder = RandomGraphBuilder(random, random.pick(FORMS[1:]))
    shape = random.pick(((length,), (length,), (length, 2), (2, length)))
    return builder.case(builder.apply(subject, builder.data("float32", shape, 0, 0)))


def _cropped(subject: Spelling, random: Random) -> Case:
    """Beside a Slice that drops an end of one axis, which a rule may move across the node."""
    builder, data = start(subject, random, small_shape(random, random.pick((1, 1, 2))))
    # The arguments are drawn for the cropped data, so that both orders are valid.
    first = builder.apply(subject, neighbours.crop(builder, data))
    crop, node = builder.nodes[-2:]
    if random.chance(25):
        return finish(builder, first)
    value = builder.again(node, data)
    return finish(builder, builder.add(crop.op, value, *crop.inputs[1:]))


def index_families(subject: Spelling) -> list[Family]:
    return [
        Family("values_by_rank", partial(_dtypes_by_rank, subject), (1, 2, 4)),
        context_family("index_widths", partial(_index_widths, subject), 1),
        context_family("cropped", partial(_cropped, subject), 3),
    ]
