"""Count from a start to a limit."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import FLOATS, tensor_of
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.moving import draw_count, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Kind, Role, named
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind

_BITS = {
    "bfloat16": 8,
    "float16": 11,
    "float32": 24,
    "float64": 53,
    "int16": 15,
    "int32": 31,
    "int64": 63,
}


def _arguments(dtype: str, *bounds: float) -> Arguments:
    return {
        name: tensor_of(n, dtype)
        for name, n in zip(("data", "limit", "delta"), bounds, strict=True)
    }


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    """The shape gives only the count. All is drawn in whole units, so that few elements round."""
    dtype = request.dtype
    top = 2 ** _BITS[dtype] - 1
    stash_type = random.pick((None, None, 1)) if request.opset >= 27 else None

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        count = min(math.prod(shape) if shape else random.between(0, 9), top // 16)
        if request.is_for_a_model and random.chance(25):  # where the shape is always a scalar's
            count = draw_count(random, min(1100, top // 16))
        unit = random.pick((1, 1, 0.5, 0.125, 1024 if top > 2**11 else 2)) if dtype in FLOATS else 1
        step = random.pick((1, 1, 2, 3, 7))
        first = random.pick((0, 1, random.between(-9, 9), -count * step // 2))
        is_hard = value_kind in ("special", "hardest")
        if is_hard and random.chance(50):  # a step that no narrower type holds
            step, first = top // (2 * count + 4), random.pick((0, first))
        elif is_hard:  # across the last number that some type holds
            reach = 2 ** random.pick([bits for bits in _BITS.values() if 2**bits <= top + 1]) - 1
            first = reach - random.below(count + 1)
            first = first if dtype in FLOATS else min(first, top - count * step)
        limit = first + count * step - random.below(min(step, 9))
        if random.chance(6):  # nothing, since the step leads away from the limit
            first, limit = limit, first
        if random.chance(35):
            first, limit, step = random.pick(((-first, -limit, -step), (limit, first, -step)))
        (first,), (step,) = (
            request.values("data", [first * unit]),
            request.values("delta", [step * unit]),
        )
        if request.is_for_a_model:  # which mostly fixes both
            return _arguments(dtype, first, first + count * step, step)
        return _arguments(dtype, first, limit * unit, step)

    return ArgumentGenerator({"stash_type": stash_type}, draw)


def _corners() -> Iterator[Corner]:
    for dtype, unit in (("int64", 1), ("int32", 1), ("float32", 0.5)):
        for bounds in itertools.product(range(-3, 4), range(-4, 5), (1, 2, 3, 5, -1, -2, -3, -5)):
            yield Corner((), _arguments(dtype, *(n * unit for n in bounds)))


def _traits(call: Call) -> set[str]:
    start, limit, delta = (array.item() for array in call.inputs.values())
    return (
        at_least("length", call.results[0].size)
        | at_least("stride", abs(delta))
        | names_where_true(negative_step=delta < 0, uneven_stride=delta and (limit - start) % delta)
    )


RANGE = moving(
    "onnx.Range",
    onnx.range,
    named(Role.OPERAND, "start", "limit", "delta"),
    {"stash_type": Kind.INTEGER},
    rule="Element i is start + i * delta, for each i below ceil((limit - start) / delta). "
    "(ONNX Range 27)",
    attribute_since={"stash_type": 27},
    generator=_generator,
    most_rank=1,
    traits=_traits,
)
OPERATOR = Operator(
    [
        searched(
            RANGE,
            probes(RANGE, lambda dtype: _arguments(dtype, 1, 8, 2)),
            _corners,
        )
    ]
)
