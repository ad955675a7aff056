"""Add elements at the ends of axes, or remove them."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import NUMBERS, Array, dtype_name, index_list
from refops_conformance.operators.shared.axes import spell_axes
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.indices import with_room
from refops_conformance.operators.shared.moving import draw_count, draw_growth, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Kind, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request, without_trailing
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, fill

_MODES = ("constant", "reflect", "edge", "wrap")


def _amount(random: Random, length: int, mode: str | None, room: int) -> int:
    """Mostly small; else around the length or past it, or negative."""
    style = random.below(10)
    if style < 5:
        amount = random.pick((1, 0, 2, 0, 3))
    elif style < 8:
        amount = random.pick((length - 1, length, length + 1, random.between(0, 3 * length + 2)))
    else:
        amount = (
            -random.pick((1, random.between(0, length))) if style == 8 else draw_count(random, room)
        )
    return min(amount, room, max(length - 1, 0) if mode == "reflect" else amount)


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, opset = request.rank, request.opset
    mode = request.attribute(
        "mode", random.pick((None, *_MODES[: 3 + (opset >= 19)], *_MODES[3:] * (opset >= 19)))
    )
    has_value = random.chance(65 if mode in (None, "constant") else 10)
    has_axes = request.has("axes", opset >= 18 and random.chance(40))
    count = request.length("axes", random.between(1, rank)) if has_axes else rank
    index, names_all = random.pick(("int64", "int64", "int32")), opset >= 18 and random.chance(10)

    def fit(_random: Random, shape: Shape) -> Shape:
        """Leave room for what a model's own pads remove or mirror."""
        pads, axes = request.values("pads"), request.values("axes", range(rank))
        reach = {
            axis: max(0, *both) * (mode == "reflect") - sum(min(amount, 0) for amount in both)
            for axis, *both in zip(axes, pads, pads[len(pads) // 2 :], strict=False)
        }
        return with_room(shape, reach)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        axes = spell_axes(random, random.sample(range(rank), count), rank, opset)
        axes = tuple(request.values("axes", axes) if has_axes else range(rank))
        size, percent = max(math.prod(shape), 1), random.pick((100, 60, 30))
        most, ends = size * draw_growth(random, size) * 2, {}
        for axis in random.shuffled(axes):
            length = shape[axis]
            room = (most // size - 1) * max(length, 1) // 2
            both = [_amount(random, length, mode, room) * random.chance(percent) for _ in range(2)]
            ends[axis] = (
                [max(amount, -(length // 2)) for amount in both]
                if min(both) < 0 and random.chance(80)
                else both
            )
            size = max(size * (length + sum(ends[axis])) // max(length, 1), size)
        value = fill(random, request.dtype, (), value_kind, after=math.prod(shape) + 1)
        arguments: Arguments = {
            "pads": index_list(tuple(ends[axis][side] for side in (0, 1) for axis in axes)),
            "constant_value": value if request.has("constant_value", has_value) else None,
            "axes": index_list(axes, index) if has_axes else None,
        }
        return arguments if names_all else without_trailing(arguments)

    return ArgumentGenerator({"mode": mode}, draw, fit)


def _corners() -> Iterator[Corner]:
    """Every pair of amounts from the whole axis removed to twice its length added."""
    for mode, length in itertools.product(_MODES, range(5)):
        amounts = range(-length, 2 * length + 2)
        value: Arguments = {"constant_value": other_data(())} if mode == "constant" else {}
        for begin, end in itertools.product(amounts, repeat=2):
            rows = [((length,), (begin, end)), ((2, length), (0, begin, 0, end))]
            rows += [((length, 2), (begin, 0, end, 1))] if length < 4 else []
            for shape, pads in rows:
                arguments: Arguments = {"pads": index_list(pads), **value}
                yield Corner(shape, arguments, {"mode": mode}, 19 * (mode == "wrap"))


def _traits(call: Call) -> set[str]:
    """The plainest adds one zero at the beginning of an axis."""
    pads, shape = call.values("pads"), call.data.shape
    lengths = [shape[axis] for axis in call.values("axes")] or list(shape)
    half = len(pads) // 2
    return names_where_true(
        negative_pad=min(pads, default=0) < 0,
        pad_past_axis=any(pad > n for pad, n in zip(pads, lengths * 2, strict=False)),
        long_pad=max(pads, default=0) > 1,
        pad_at_end=any(pads[half:]),
        several_padded_axes=sum(map(any, zip(pads[:half], pads[half:], strict=False))) > 1,
        no_pads=not any(pads),
        given_value="constant_value" in call.inputs,
        given_axes="axes" in call.inputs,
    )


def _is_plain(data: Array, pads: Array, *_more: Array) -> bool:
    return bool(data.size and data.ndim and dtype_name(data) in NUMBERS and (pads >= 0).all())


PAD = moving(
    "onnx.Pad",
    onnx.pad,
    (
        DATA,
        Input("pads", Role.LIST, attribute_before=11),
        Input("constant_value", Role.DATA, "optional", attribute_before=11, attribute="value"),
        Input("axes", Role.AXES, "optional"),
    ),
    {"mode": Kind.WORD},
    rule="Pads has the amount at the beginning of each axis, then at each end. A negative amount "
    "removes. Fill with the constant, the mirror image without its edge, the edge, or the axis "
    "repeated. (ONNX Pad 25)",
    words=_MODES,
    generator=_generator,
    least_rank=1,
    since=2,
    usual_opsets=(18, 19),
    is_plain=_is_plain,
    traits=_traits,
    phrases={
        "negative_pad": "a negative amount",
        "pad_past_axis": "an amount longer than the axis",
        "no_pads": "no amount but 0",
        "given_axes": "the input axes",
        "given_value": "a constant_value",
        "several_padded_axes": "several padded axes",
        "long_pad": "an amount above 1",
        "pad_at_end": "an amount at the end",
    },
)
OPERATOR = Operator(
    [
        searched(
            PAD,
            probes(PAD, {"pads": index_list((0, 1, 1, 0))}),
            _corners,
            inverses=["onnx.Pad", "onnx.Slice"],
        )._replace(single=0.12)
    ]
)
