"""The corner tables, and the family in which the parts are joined again."""

import itertools
from collections.abc import Iterator

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.contexts import maybe_inner, start
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.split.spellings import SPLIT
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import OUTPUTS

# An axis, and a shape in which 0 marks it.
_PLACES = ((0, (0,)), (-1, (2, 0)), (1, (2, 0, 2)))


def corners() -> Iterator[Corner]:
    for axis, around in _PLACES:
        for count in (1, 2, 3, 4):
            attributes = {"axis": axis, OUTPUTS: count}
            for lengths in itertools.product(range(4 if count < 4 else 3), repeat=count):
                shape = with_length(around, around.index(0), sum(lengths))
                yield Corner(shape, {"split": index_list(lengths)}, attributes)
            for length in range(14):
                shape = with_length(around, around.index(0), length)
                yield Corner(shape, {}, attributes | {"num_outputs": count})
                yield Corner(shape, {}, attributes, 13)


def openvino_corners() -> Iterator[Corner]:
    """Every list of up to three short lengths, and with -1 in the place of each."""
    for (axis, around), count in itertools.product(_PLACES, (1, 2, 3)):
        for lengths in itertools.product(range(4), repeat=count):
            shape = with_length(around, around.index(0), sum(lengths))
            for spelled in (lengths, *(with_length(lengths, i, -1) for i in range(count))):
                arguments = {"split_lengths": index_list(spelled)}
                yield Corner(shape, arguments, {"axis": axis, OUTPUTS: count})


def rejoined(random: Random) -> Case:
    """The parts are joined again: all in order, or nearly so. Others are not used at all."""
    builder, data = start(SPLIT, random, (random.between(2, 6),) * random.between(1, 3))
    node = builder.maker(builder.apply(SPLIT, maybe_inner(builder, data, 20)))
    every, rank = list(node.outputs), len(builder.shape(data))
    parts = (
        random.pick(
            (
                every,
                every,
                every[::-1],
                random.shuffled(every),
                every[1:],
                every[:-1],
                [*every, every[0]],
            )
        )
        or every
    )
    axis = dict(node.attributes).get("axis", 0) if random.chance(70) else random.below(rank)
    if random.chance(75):
        parts = [builder.add("onnx.Concat", *parts, axis=builder.axis(axis % rank, rank))]
    outputs = [maybe_inner(builder, part, 40) for part in parts]
    builder.value(outputs[0])
    return GraphBuilder.case(builder, *outputs)
