"""Two coincidences that grown graphs meet too seldom."""

from functools import partial

from refops_conformance.graph import Case
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.spec.builder import attributes_of
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.record import Role, Spelling


def _alike(subject: Spelling, random: Random, *later: Spelling) -> tuple[RandomGraphBuilder, str]:
    """Start with data whose axes are mostly of one length, and that would suit the later ones."""
    length = random.between(2, 4)
    rank = subject.near_rank(random.pick((2, 2, 3, 3, 1, 4)))
    lengths = random.pick(((length,), (length, length, 1), (length, 2, 3, 1)))
    shape = tuple(random.pick(lengths) for _ in range(rank))
    for each in later:
        if each.near_rank(rank) == rank:
            shape = each.generator_for(random, rank, "float32", each.usual_opsets[0]).fit(
                random, shape
            )
    return start(subject, random, shape)


def _twice(subject: Spelling, random: Random) -> Case:
    """With the same attributes, and each argument the same or drawn again: what rules merge."""
    builder, data = _alike(subject, random)
    shape, value = builder.shape(data), maybe_inner(builder, data, 15)
    generator = subject.generator_for(random, len(shape), builder.dtype(data), builder.opset)
    value = builder.apply(subject, value, generator)
    first = builder.maker(value)
    if len(builder.shape(value)) != len(shape) or random.chance(25):
        return finish(builder, builder.apply(subject, value))
    second = builder.maker(builder.apply(subject, value, generator))
    inputs = list(second.inputs)
    for position, name in enumerate(first.inputs[: len(inputs)]):
        is_data = subject.input(position).role is Role.DATA
        if position != subject.data_position and random.chance(70 if is_data else 25):
            inputs[position] = name
    value = builder.add(subject.name, *inputs, **attributes_of(second))
    return finish(builder, maybe_inner(builder, value, 25))


def _of_parts(subject: Spelling, random: Random) -> Case:
    """After a Concat of parts that would each suit it, so that a rule may apply it to each."""
    builder, data = _alike(subject, random, subject)
    if not (shape := builder.shape(data)):
        raise Redraw
    axis = builder.axis(random.below(len(shape)), len(shape))
    joined = builder.add("onnx.Concat", data, neighbours.companion(builder, data, shape), axis=axis)
    return finish(builder, builder.apply(subject, joined))


def coincidence_families(subject: Spelling) -> list[Family]:
    return [
        context_family("twice", partial(_twice, subject), 2),
        context_family("of_parts", partial(_of_parts, subject), 1),
    ]
