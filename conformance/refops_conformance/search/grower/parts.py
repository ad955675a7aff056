"""The step that cuts a value into parts that nearly tile it."""

import itertools

import numpy as np

from refops_conformance.graph.tensors import index_scalar
from refops_conformance.search.grower.drafts import (
    Draft,
    emit,
    emit_nearly,
)
from refops_conformance.search.grower.elementwise import elementwise
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.operating import operate
from refops_conformance.search.grower.targets import (
    draft,
    joining,
    slice_of,
)
from refops_conformance.spec.random_builder import Redraw


def _lengths(growth: Growth, value: str, axis: int) -> list[int]:
    """Cut an axis where it was joined, evenly, or anywhere."""
    random, shape = growth.random, growth.shape(value)
    length, inputs = shape[axis], () if value in growth.sources else growth.maker(value).inputs
    joined = [dims[axis] for dims in map(growth.shape, filter(None, inputs)) if len(dims) > axis]
    if len(joined) > 1 and sum(joined) == length and random.chance(80):
        return joined
    count = min(length, random.pick((2, 2, 3, 4)))
    if random.chance(60):
        edges = list(range(0, length, -(-length // count)))[1:]
    else:
        edges = sorted(random.sample(range(1, length), count - 1))
    return np.diff([0, *edges, length]).tolist()  # type: ignore[no-any-return]


def _parts(growth: Growth, value: str, axis: int) -> list[str]:
    random, shape, lengths = growth.random, growth.shape(value), _lengths(growth, value, axis)
    spelled, style = growth.axis(axis, len(shape)), random.below(10)
    if style < 3:
        is_even = growth.opset >= 18 and len({*lengths[:-1]}) == 1 and random.chance(40)
        given, count = ({}, len(lengths)) if is_even else ({"split": lengths}, None)
        split = draft("Split", given, axis=spelled, num_outputs=count, outputs=len(lengths))
        return list(growth.maker(emit(growth, value, split)).outputs)
    edges = [0, *itertools.accumulate(lengths)]
    ranges = [(first, end, 1) for first, end in itertools.pairwise(edges)]
    if random.chance(12):  # interleaved
        ranges = [(first, edges[-1], len(lengths)) for first in range(len(lengths))]
    elif random.chance(15):
        ranges = [(first, end, 2) for first, end, _ in ranges]
    if style < 5:
        as_scalars = max(lengths) == 1 and random.chance(70)
        picks = [index_scalar(each[0]) if as_scalars else [*range(*each)] for each in ranges]
        drafts = [draft("Gather", {"indices": each}, axis=spelled) for each in picks]
    else:
        brief = random.chance(30)
        drafts = [slice_of(growth, shape, {axis: each}, brief) for each in ranges]
    odd = random.below(3 * len(drafts))
    order = random.pick((drafts, drafts, random.shuffled(drafts)))
    parts = {id(d): emit_nearly(growth, value, d, 100 * (n == odd)) for n, d in enumerate(order)}
    return [parts[id(each)] for each in drafts]


def cut(growth: Growth, value: str) -> str:
    """Cut a value into parts that nearly tile it. Treat them alike, or join them again."""
    random, shape = growth.random, growth.shape(value)
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    if not axes:
        raise Redraw
    axis = random.pick(axes)
    if value not in growth.sources and (maker := growth.maker(value)).op == "onnx.Concat":
        axis = random.pick((dict(maker.attributes)["axis"] % len(shape),) * 4 + (axis,))
    parts = _parts(growth, value, axis) if shape[axis] > 1 else [value]
    if random.chance(25):
        node = growth.maker(random.pick((operate, elementwise))(growth, parts[0]))
        parts = [node.output, *(emit_nearly(growth, p, Draft.of(node), 15) for p in parts[1:])]
    near = (parts[::-1], random.shuffled(parts), parts[1:], parts[:-1], [*parts, parts[0]])
    first, *others = random.pick((parts, random.pick(near))) or parts
    if random.chance(45) or not (rank := len(growth.shape(first))):
        return [growth.keep(part) for part in (first, *others)][-1]
    onto = axis if axis < rank and random.chance(70) else random.below(rank)
    return emit(growth, first, joining(others, growth.axis(onto, rank)))
