"""Draw the lengths of the parts, as each dialect takes them."""

import itertools

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import draw_axis_in, with_length
from refops_conformance.operators.shared.indices import INDEX_TYPES, draw_given_axis
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import OUTPUTS
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind


def _count(random: Random) -> int:
    return random.pick((2, 3, 2, 3, 4, 1, 5, random.between(6, 20)))


def _lengths(random: Random, length: int, count: int) -> tuple[int, ...]:
    """Equal, nearly equal or anything, and at times with empty parts."""
    style = random.below(6)
    if style == 0:
        return tuple(random.shuffled([(length + i) // count for i in range(count)]))
    inside = style < 5 and length >= count
    cuts = sorted(
        (random.bulk.choice(length - 1, count - 1, replace=False) + 1).tolist()
        if inside
        else [random.between(0, length) for _ in range(count - 1)]
    )
    return tuple(end - first for first, end in itertools.pairwise([0, *cuts, length]))


def generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis_in(random, request, 0, request.rank))
    count = request.attribute(OUTPUTS, _count(random))
    is_listed = request.has("split", random.chance(55))
    is_rounded = request.opset >= 18 and not is_listed
    skipped: Arguments = {"split": None} if request.opset >= 13 and random.chance(10) else {}

    def fit(random: Random, shape: Shape) -> Shape:
        if is_listed:
            return with_length(shape, axis, sum(request.values("split", [shape[axis]])))
        part = -(-shape[axis] // count) + (shape[axis] < 8 and random.between(0, 2))
        short = random.below(min(part, count)) if is_rounded and part else 0
        return with_length(shape, axis, part * count - short)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        return {"split": index_list(_lengths(random, shape[axis], count))} if is_listed else skipped

    attributes = {"axis": spelled, "num_outputs": count if is_rounded else None, OUTPUTS: count}
    return ArgumentGenerator(attributes, draw, fit)


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = draw_given_axis(random, request.rank)
    count, index = _count(random), random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        lengths = _lengths(random, shape[axis], count)
        if random.chance(40):
            lengths = with_length(lengths, random.below(count), -1)
        return {"split_lengths": index_list(lengths, index)}

    return ArgumentGenerator({"axis": spelled, OUTPUTS: count}, draw)
