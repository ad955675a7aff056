"""Reverse the beginning of each sample of a batch."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list, to_tensor
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.indices import with_room
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Kind, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    attributes = random.pick(
        ({}, *({"batch_axis": axis, "time_axis": 1 - axis} for axis in (0, 0, 1)))
    )
    batch = request.attribute("batch_axis", attributes.get("batch_axis"))
    batch = 1 if batch is None else batch

    def fit(_random: Random, shape: Shape) -> Shape:
        shape = with_length(shape, batch, request.length("sequence_lens", min(shape[batch], 5000)))
        return with_room(shape, {1 - batch: max(request.values("sequence_lens"), default=0) - 1})

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        steps, style = shape[1 - batch], random.below(8)
        lengths = random.bulk.integers(min(steps, style > 0), steps + 1, shape[batch])
        if style > 4:  # all alike, or nearly, as when nothing was padded
            lengths[style == 7 :] = steps if style > 5 else random.between(0, steps)
        return {"sequence_lens": to_tensor(lengths)}

    return ArgumentGenerator(attributes, draw, fit)


def _corners() -> Iterator[Corner]:
    for samples, steps, rest in itertools.product(range(4), range(5), ((), (2,))):
        for lengths in itertools.product(range(steps + 1), repeat=samples):
            arguments: Arguments = {"sequence_lens": index_list(lengths)}
            yield Corner((steps, samples, *rest), arguments)
            yield Corner((samples, steps, *rest), arguments, {"batch_axis": 0, "time_axis": 1})


def _traits(call: Call) -> set[str]:
    lengths, time = call.values("sequence_lens"), call.attribute("time_axis", 0)
    return names_where_true(
        batch_first=time,
        zero_length=0 in lengths,
        partial_length=any(n < call.data.shape[time] for n in lengths),
        unequal_lengths=len({*lengths}) > 1,
    )


REVERSE_SEQUENCE = moving(
    "onnx.ReverseSequence",
    onnx.reverse_sequence,
    (DATA, Input("sequence_lens", Role.INDEX)),
    dict.fromkeys(("batch_axis", "time_axis"), Kind.INTEGER),
    rule="In sample i, reverse the first sequence_lens[i] steps, and copy the rest. "
    "(ONNX ReverseSequence 28)",
    generator=_generator,
    least_rank=2,
    traits=_traits,
    phrases={
        "zero_length": "a length of 0",
        "batch_first": "the batch axis first",
        "unequal_lengths": "unequal lengths",
        "partial_length": "a length below the axis's",
    },
)
OPERATOR = Operator(
    [
        searched(
            REVERSE_SEQUENCE,
            probes(REVERSE_SEQUENCE, {"sequence_lens": index_list((2, 1, 2))}),
            _corners,
            is_merged=True,
        )
    ]
)
