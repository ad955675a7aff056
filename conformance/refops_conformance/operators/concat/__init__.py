"""Join tensors along an axis."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph import Case
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.axes import draw_axis_in, with_length
from refops_conformance.operators.shared.contexts import context_family, finish, start
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, Input, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind, cropped, distinct, fill


def _key(position: int) -> str:
    return CONCAT.key(position)


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis_in(random, request, None, request.rank))
    drawn = random.pick((2, 2, 3, 3, 4, 1, 5, 2, 3, random.between(6, random.pick((12, 40, 70)))))
    count = len(request.inputs) if request.inputs else drawn

    def fit(_random: Random, shape: Shape) -> Shape:
        return cropped(shape, max(2**20 // count**2, 1)) if count > 5 else shape

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        own, before, others = shape[axis], math.prod(shape) + 1, {}
        are_equal = random.chance(20)
        for key in map(_key, range(1, count)):
            length = (
                own
                if are_equal
                else random.pick((1, 2, 3, own, random.between(0, own + 1), 0, 1, 2))
            )
            part = request.shape(key, with_length(shape, axis, length))
            others[key] = fill(random, request.dtype, part, value_kind, before)
            before += math.prod(part)
        return {**others}

    return ArgumentGenerator({"axis": spelled}, draw, fit)


def _corners() -> Iterator[Corner]:
    for around, at in (
        ((0,), 0),
        ((2, 0), 1),
        ((0, 2), 0),
        ((2, 0, 3), 1),
        ((0, 0), 1),
        ((1, 0), 1),
    ):
        for count, axis in itertools.product((1, 2, 3), (at, at - len(around))):
            for lengths in itertools.product(range(3), repeat=count):
                first, *rest = (with_length(around, at, length) for length in lengths)
                others: Arguments = {_key(i): other_data(s, i) for i, s in enumerate(rest, 1)}
                yield Corner(first, others, {"axis": axis})


def _nested(random: Random) -> Case:
    """Joins of joins and of repeated values, which a rule may merge into one."""
    length, rank = random.between(1, 3), random.between(1, 3)
    builder, data = start(CONCAT, random, (length,) * rank)
    values, usual = [data], random.below(rank)
    for _ in range(random.between(2, 3)):
        axis, last = usual if random.chance(60) else random.below(rank), values[-1]
        shape = with_length(builder.shape(last), axis, random.between(0, 2))
        choices = (last, neighbours.companion(builder, data, shape), random.pick(values))
        parts = random.shuffled([last, *random.sample(choices, random.between(0, 2))])
        values.append(builder.add(CONCAT.name, *parts, axis=builder.axis(axis, rank)))
    return finish(builder, values[-1])


def _traits(call: Call) -> set[str]:
    parts = list(call.inputs.values())
    return at_least("parts", len(parts)) | names_where_true(
        one_part=len(parts) == 1,
        empty_part=any(not part.size for part in parts),
        uneven_parts=len({part.shape for part in parts}) > 1,
    )


CONCAT: Spelling = moving(
    "onnx.Concat",
    lambda *inputs, **attributes: onnx.concat(inputs, **attributes),
    (Input("inputs", occurs="many"),),
    AXIS,
    rule="Join the inputs in order. They differ only in the length of the axis. (ONNX Concat 13)",
    generator=_generator,
    least_rank=1,
    traits=_traits,
    phrases={"empty_part": "an empty input"},
)
OPERATOR = Operator(
    [
        searched(
            CONCAT,
            probes(CONCAT, lambda dtype: {_key(1): distinct(dtype, (2, 1))}, axis=1),
            _corners,
            context_family("nested", _nested, 2),
            is_merged=True,
            graphs=16,
        )
    ]
)
