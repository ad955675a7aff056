"""Keep the slices for which a condition holds."""

import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import tensor_of, to_tensor
from refops_conformance.operators.shared.axes import draw_axis_in
from refops_conformance.operators.shared.conditions import (
    CONDITION_PHRASES,
    condition_traits,
    draw_condition,
    every_condition,
)
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.indices import with_room
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, DATA, Input, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    drawn = None if random.chance(30) else draw_axis_in(random, request, None, request.rank)
    axis, spelled = request.axis(drawn)

    def fit(_random: Random, shape: Shape) -> Shape:
        return with_room(shape, {axis: request.length("condition", 0) - 1})

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        length = math.prod(shape) if spelled is None else shape[axis]
        count = random.pick((length, length, length, max(length - 1, 0), random.between(0, length)))
        return {
            "condition": to_tensor(draw_condition(random, (request.length("condition", count),)))
        }

    return ArgumentGenerator({"axis": spelled}, draw, fit)


def _corners() -> Iterator[Corner]:
    for length in range(5):
        places = [((length,), 0), ((2, length), 1), ((length, 2), 0), ((2, length, 2), -2)]
        for shape, axis in (*places, ((length,), None), ((2, length // 2), None)):
            for count in range(length + 1):
                for condition in every_condition(count):
                    yield Corner(shape, {"condition": condition}, {"axis": axis})


def _traits(call: Call) -> set[str]:
    axis, condition = call.attribute("axis"), call.inputs["condition"]
    length = call.data.size if axis is None else call.data.shape[axis]
    return condition_traits(condition) | names_where_true(short_condition=len(condition) < length)


COMPRESS = moving(
    "onnx.Compress",
    onnx.compress,
    (DATA, Input("condition", Role.INDEX)),
    AXIS,
    rule="Keep the slices at which the condition holds, or with no axis the elements of the "
    "flattened data. What lies past a short condition is dropped. (ONNX Compress 28)",
    generator=_generator,
    least_rank=1,
    traits=_traits,
    phrases={"short_condition": "a condition shorter than the axis"} | CONDITION_PHRASES,
    in_numpy=lambda _data, _condition, axis=None: f"np.compress(condition, data, {axis})",
)
OPERATOR = Operator(
    [
        searched(
            COMPRESS,
            probes(COMPRESS, {"condition": tensor_of([1, 0, 1], "bool")}, axis=1),
            _corners,
            is_merged=True,
        )
    ]
)
