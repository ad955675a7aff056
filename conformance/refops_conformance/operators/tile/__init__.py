"""Repeat a tensor along its axes."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import draw_count, draw_growth, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _generator(_random: Random, request: Request) -> ArgumentGenerator:
    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        repeats, room = [1] * request.rank, draw_growth(random, math.prod(shape))
        for axis in random.sample(
            range(request.rank),
            max(random.between(0, request.rank), random.between(0, request.rank)),
        ):
            repeats[axis] = 0 if random.chance(3) else draw_count(random, room)
            room //= repeats[axis] or 1
        return {"repeats": index_list(tuple(repeats))}

    return ArgumentGenerator({}, draw)


def _corners() -> Iterator[Corner]:
    for shape in (*every_shape((0, 1, 2), (0, 1, 2, 3)), *every_shape((3,), (1, 2))):
        for repeats in itertools.product((0, 1, 2, 3), repeat=len(shape)):
            yield Corner(shape, {"repeats": index_list(repeats)})


def _traits(call: Call) -> set[str]:
    repeats = call.values("repeats")
    return at_least("axes", sum(count != 1 for count in repeats)) | names_where_true(
        zero_repeats=0 in repeats,
        no_repeats={*repeats} <= {1},
        many_repeats=max(repeats, default=0) > 2,
        inner_axis=any(count != 1 for count in repeats[1:]),
    )


TILE = moving(
    "onnx.Tile",
    onnx.tile,
    (DATA, Input("repeats", Role.LIST)),
    rule="Along each axis, the whole tensor follows itself so many times. (ONNX Tile 13)",
    generator=_generator,
    since=6,
    traits=_traits,
    phrases={
        "zero_repeats": "a repeat of 0",
        "no_repeats": "no repeat but 1",
        "many_repeats": "a repeat above 2",
    },
    in_numpy=lambda _data, repeats: f"np.tile(data, {repeats.tolist()})",
)
OPERATOR = Operator(
    [
        searched(
            TILE,
            probes(TILE, {"repeats": index_list((1, 2))}),
            _corners,
            is_merged=True,
            graphs=8,
        )
    ]
)
