"""Measure a tensor."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import index_scalar
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import attributes_only, moving, searched
from refops_conformance.operators.shared.spans import limits
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Kind, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Request
from refops_conformance.spec.traits import limit_traits, names_where_true


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    def bound() -> int | None:
        if request.opset < 15 or random.chance(35):
            return None
        reach = request.rank + 2
        return random.pick(limits("int64")) if random.chance(8) else random.between(-reach, reach)

    return attributes_only(start=bound(), end=bound()) if random.chance(60) else attributes_only()


def _corners() -> Iterator[Corner]:
    bounds = (None, -4, -3, -1, 0, 1, 3, 4)
    for first, end in itertools.product(bounds, repeat=2):
        yield Corner((2, 3, 4), {}, {"start": first, "end": end})
    yield from _size_corners()


def _size_corners() -> Iterator[Corner]:
    return map(Corner, every_shape(range(4), (0, 1, 2, 3)))


def _picked(random: Random) -> Case:
    """Dims that are picked from a shape keep their rank, for a node that needs it."""
    builder, data = start(SHAPE, random)
    value = builder.apply(SHAPE, maybe_inner(builder, data, 30))
    for _ in range(random.between(1, 3)):
        steps = (neighbours.gather, neighbours.gather, neighbours.cut, neighbours.unsqueeze)
        value = random.pick((*steps, neighbours.squeeze, neighbours.arithmetic))(builder, value)
    rank, one = len(builder.shape(value)), builder.constant("one", index_scalar(1))
    if rank == 0:
        return finish(builder, builder.add("onnx.Range", one, value, one))
    op = random.pick(("onnx.Expand", "onnx.Tile", "onnx.Concat"))
    if op == "onnx.Concat":
        return finish(builder, builder.add(op, value, value, axis=0))
    ones = (1,) * builder.shape(value)[0]
    return finish(builder, builder.add(op, neighbours.companion(builder, data, ones), value))


def _traits(call: Call) -> set[str]:
    rank, found = call.data.ndim, set()
    for name, at in call.node.attributes:
        places = {"negative": at < 0, "before_front": at < -rank, "past_back": at > rank}
        found |= {f"{name}_{place}" for place in names_where_true(**places)}
        found |= limit_traits(name, at)
    return found


SHAPE: Spelling = moving(
    "onnx.Shape",
    onnx.shape,
    (DATA,),
    dict.fromkeys(("start", "end"), Kind.INTEGER),
    rule="List the dims from start up to, but not including, end. Add the rank to a negative "
    "bound, and clamp both to [0, rank]. (ONNX Shape 25)",
    attribute_since={"start": 15, "end": 15},
    reads_only_shape=True,
    changes_dtype=True,
    generator=_generator,
    traits=_traits,
)
SIZE = moving(
    "onnx.Size",
    onnx.size,
    rule="Count the elements. The result is an int64 scalar. (ONNX Size 25)",
    reads_only_shape=True,
    changes_dtype=True,
    generator=lambda _random, _request: attributes_only(),
)
OPERATOR = Operator(
    [
        searched(
            SHAPE, probes(SHAPE, {}), _corners, context_family("picked_dims", _picked, 2), graphs=8
        ),
        searched(SIZE, probes(SIZE, {}), _size_corners),
    ]
)
