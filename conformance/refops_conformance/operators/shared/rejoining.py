"""The family that Split and Concat share."""

from refops_conformance.graph import Case
from refops_conformance.operators.shared.contexts import context_family, maybe_inner, start
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.random import Random
from refops_conformance.spec.table import spelling_of


def _rejoined(random: Random) -> Case:
    """The parts are joined again: all in order, or nearly so. Others are not used at all."""
    split = spelling_of("onnx.Split")
    builder, data = start(split, random, (random.between(2, 6),) * random.between(1, 3))
    node = builder.maker(builder.apply(split, maybe_inner(builder, data, 20)))
    every, rank = list(node.outputs), len(builder.shape(data))
    near = (every[::-1], every[1:] + every[:1], random.shuffled(every), every[1:], every[:-1])
    parts = random.pick((every, *near, [*every, every[0]])) or every
    axis = dict(node.attributes).get("axis", 0) if random.chance(75) else random.below(rank)
    if random.chance(75):
        parts = [builder.add("onnx.Concat", *parts, axis=axis)]
    outputs = [maybe_inner(builder, part, 40) for part in parts]
    builder.value(outputs[0])
    return GraphBuilder.case(builder, *outputs)


REJOINED = context_family("rejoined", _rejoined, 2)
