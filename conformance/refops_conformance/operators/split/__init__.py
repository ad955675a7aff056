"""Cut an axis into parts."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph import Case as Case
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import draw_axis_in, with_length
from refops_conformance.operators.shared.contexts import context_family as context_family
from refops_conformance.operators.shared.contexts import maybe_inner as maybe_inner
from refops_conformance.operators.shared.contexts import start as start
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.operators.shared.rejoining import REJOINED
from refops_conformance.spec.builder import GraphBuilder as GraphBuilder
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, DATA, OUTPUTS, Input, Kind, Role, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind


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


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis_in(random, request, 0, request.rank))
    count = request.attribute(OUTPUTS, random.pick((2, 3, 2, 3, 4, 1, 5, random.between(6, 20))))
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


def _corners() -> Iterator[Corner]:
    for axis, around in ((0, (0,)), (-1, (2, 0)), (1, (2, 0, 2))):
        for count in (1, 2, 3, 4):
            attributes = {"axis": axis, OUTPUTS: count}
            for lengths in itertools.product(range(4 if count < 4 else 3), repeat=count):
                shape = with_length(around, around.index(0), sum(lengths))
                yield Corner(shape, {"split": index_list(lengths)}, attributes)
            for length in range(14):
                shape = with_length(around, around.index(0), length)
                yield Corner(shape, {}, attributes | {"num_outputs": count})
                yield Corner(shape, {}, attributes, 13)


def _traits(call: Call) -> set[str]:
    shapes = {part.shape for part in call.results}
    return at_least("parts", len(call.results)) | names_where_true(
        one_part=len(call.results) == 1,
        uneven_parts=len(shapes) > 1,
        split_left_out="split" not in call.inputs,
    )


SPLIT: Spelling = moving(
    "onnx.Split",
    onnx.split,
    (DATA, Input("split", Role.LIST, "optional", attribute_before=13)),
    AXIS | {"num_outputs": Kind.INTEGER},
    rule="Cut the axis into parts of the listed lengths, or into num_outputs parts whose length "
    "is rounded up, so that the last may be shorter. (ONNX Split 18)",
    has_many_outputs=True,
    generator=_generator,
    least_rank=1,
    since=2,
    usual_opsets=(18, 13),
    traits=_traits,
    phrases={
        "uneven_parts": "parts of unequal length",
        "split_left_out": "split left out",
        "one_part": "only one part",
    },
)
OPERATOR = Operator(
    [
        searched(
            SPLIT,
            probes(SPLIT, {"split": index_list((1, 2))}, axis=1, outputs=2),
            _corners,
            REJOINED,
            inverses=["onnx.Concat"],
        )
    ]
)
