"""Choose each element from one of two tensors."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from refops.dialects import onnx
from refops_conformance.graph.tensors import tensor_of, to_tensor
from refops_conformance.operators.shared.conditions import (
    CONDITION_PHRASES,
    condition_traits,
    draw_condition,
)
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.moving import draw_count, draw_growth, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Input, Role, named
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank = request.rank
    ranks = {
        name: request.rank_of(name, random.pick((rank, rank, rank, 0, random.between(0, rank + 1))))
        for name in ("condition", "y")
    }

    # The lengths that a model gives the other inputs, by axis from the back.
    fixed = {
        axis: length
        for name, count in ranks.items()
        for axis, length in enumerate(request.shape(name, (1,) * count), -count)
        if length != 1
    }

    def fit(random: Random, shape: Shape) -> Shape:
        percent = random.pick((0, 0, 30, 100))
        pairs = enumerate(shape, -len(shape))
        return tuple(1 if n < 8 and random.chance(percent) else fixed.get(a, n) for a, n in pairs)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        whole, room = [*[1] * max(ranks.values()), *shape], draw_growth(random, math.prod(shape))
        for axis in reversed(range(len(whole) - max(*ranks.values(), 0), len(whole))):
            if whole[axis] == 1 and random.chance(70):
                whole[axis] = draw_count(random, room)
                room //= whole[axis]
        whole = [fixed.get(axis, length) for axis, length in enumerate(whole, -len(whole))]

        def part(name: str) -> Shape:
            percent, dims = random.pick((0, 0, 40, 70)), whole[len(whole) - ranks[name] :]
            return request.shape(name, [1 if random.chance(percent) else n for n in dims])

        return {
            "condition": to_tensor(draw_condition(random, part("condition"))),
            "y": fill(random, request.dtype, part("y"), value_kind, math.prod(shape) + 1),
        }

    return ArgumentGenerator({}, draw, fit)


def _corners() -> Iterator[Corner]:
    """Every way in which three inputs broadcast to a matrix."""
    shapes: list[Shape] = [(), (1,), (3,), (1, 1), (2, 1), (1, 3), (2, 3), (0, 3)]
    for own, other, chooser in itertools.product(shapes, repeat=3):
        mixed = np.arange(math.prod(chooser)).reshape(chooser) % 5 % 2
        for condition in (mixed, mixed == 0, mixed < 2, mixed > 2):
            yield Corner(own, {"condition": tensor_of(condition, "bool"), "y": other_data(other)})


def _traits(call: Call) -> set[str]:
    shape = call.results[0].shape
    return (
        condition_traits(call.inputs["condition"])
        | at_least("rank", len(shape))
        | {f"broadcast_{name}" for name, array in call.inputs.items() if array.shape != shape}
    )


def _plain(dtype: str) -> Arguments:
    return {"condition": tensor_of([[1, 0, 1], [0, 0, 1]], "bool"), "y": distinct(dtype, (2, 3))}


WHERE = moving(
    "onnx.Where",
    onnx.where,
    (Input("condition", Role.INDEX), *named(Role.DATA, "x", "y")),
    rule="Broadcast all three inputs. Take x where the condition holds, and y elsewhere. "
    "(ONNX Where 16)",
    data="x",
    generator=_generator,
    traits=_traits,
    phrases={f"broadcast_{name}": f"a broadcast {name}" for name in ("condition", "x", "y")}
    | CONDITION_PHRASES,
    in_numpy=lambda *_inputs: "np.where(condition, x, y)",
)
OPERATOR = Operator(
    [
        searched(WHERE, probes(WHERE, _plain), _corners, is_merged=True, graphs=8)._replace(
            contexts=0.04
        )
    ]
)
