"""Broadcast a tensor and a shape against each other."""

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
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank = request.rank
    count = request.length(
        "shape", random.pick((rank, rank, rank + 1, rank + 2, random.between(0, rank)))
    )

    def fit(random: Random, shape: Shape) -> Shape:
        if given := request.values("shape"):
            wanted = (*[1] * rank, *given)[len(given) :]
            return tuple(
                own if n == 1 else random.pick((1, n)) for own, n in zip(shape, wanted, strict=True)
            )
        return tuple(1 if n < 8 and random.chance(40) else n for n in shape)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        dims, room = [*[1] * count, *shape][rank:], draw_growth(random, math.prod(shape))
        percent = random.pick((0, 30, 100))  # of the axes that are kept by a 1
        for axis in random.shuffled(range(count)):
            if dims[axis] != 1:
                dims[axis] = 1 if random.chance(percent) else dims[axis]
            elif random.chance(75):
                dims[axis] = 0 if random.chance(2) else draw_count(random, room)
                room //= dims[axis] or 1
        return {"shape": index_list(tuple(dims))}

    return ArgumentGenerator({}, draw, fit)


def _corners() -> Iterator[Corner]:
    shapes = [*every_shape((0, 1, 2), (0, 1, 2, 3)), *every_shape((3,), (1, 2))]
    for shape, target in itertools.product(shapes, [*shapes, *every_shape((4,), (1, 2))]):
        if all(
            1 in pair or len({*pair}) == 1 for pair in zip(shape[::-1], target[::-1], strict=False)
        ):
            yield Corner(shape, {"shape": index_list(target)})


def _traits(call: Call) -> set[str]:
    target, shape = call.values("shape"), call.data.shape
    pairs = list(zip(shape[::-1], target[::-1], strict=False))
    return names_where_true(
        new_axis=len(target) > len(shape),
        short_shape=len(target) < len(shape),
        one_keeps_axis=any(own != n == 1 for own, n in pairs),
        same_shape=call.results[0].shape == shape,
    )


EXPAND = moving(
    "onnx.Expand",
    onnx.expand,
    (DATA, Input("shape", Role.LIST)),
    rule="Line the data's dims up with the shape from the back. A length of 1 on either side "
    "gives way to the other. (ONNX Expand 13)",
    generator=_generator,
    traits=_traits,
    phrases={
        "short_shape": "a shape shorter than the data's",
        "one_keeps_axis": "a 1 in the shape for a longer axis",
        "same_shape": "a result of the data's shape",
    },
)
OPERATOR = Operator(
    [
        searched(
            EXPAND,
            probes(EXPAND, {"shape": index_list((2, 3))}, (2, 1)),
            _corners,
            is_merged=True,
            graphs=10,
        )
    ]
)
