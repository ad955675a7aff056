"""Draw the amounts and the constant, as each dialect takes them."""

import math
from collections.abc import Sequence

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import spell_axes
from refops_conformance.operators.shared.indices import INDEX_TYPES, with_room
from refops_conformance.operators.shared.moving import draw_count, draw_growth
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request, without_trailing
from refops_conformance.spec.values import Shape, ValueKind, fill

MODES = ("constant", "reflect", "edge", "wrap")
OPENVINO_MODES = ("constant", "reflect", "edge", "symmetric")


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
    mirrors = {"reflect": max(length - 1, 0), "symmetric": length}
    return min(amount, room, mirrors.get(mode or "", amount))


def _amounts(
    random: Random, shape: Shape, axes: Sequence[int], mode: str | None
) -> dict[int, list[int]]:
    """Return the amounts at the beginning and at the end of each of these axes."""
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
    return ends


def generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, opset = request.rank, request.opset
    mode = request.attribute(
        "mode", random.pick((None, *MODES[: 3 + (opset >= 19)], *MODES[3:] * (opset >= 19)))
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
        ends = _amounts(random, shape, axes, mode)
        value = fill(random, request.dtype, (), value_kind, after=math.prod(shape) + 1)
        arguments: Arguments = {
            "pads": index_list(tuple(ends[axis][side] for side in (0, 1) for axis in axes)),
            "constant_value": value if request.has("constant_value", has_value) else None,
            "axes": index_list(axes, index) if has_axes else None,
        }
        return arguments if names_all else without_trailing(arguments)

    return ArgumentGenerator({"mode": mode}, draw, fit)


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    mode, index = random.pick(("constant", *OPENVINO_MODES)), random.pick(INDEX_TYPES)
    has_value, axes = mode == "constant" and random.chance(65), range(request.rank)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        ends = _amounts(random, shape, axes, mode)
        value = fill(random, request.dtype, (), value_kind, after=math.prod(shape) + 1)
        arguments: Arguments = {
            "pads_begin": index_list(tuple(ends[axis][0] for axis in axes), index),
            "pads_end": index_list(tuple(ends[axis][1] for axis in axes), index),
            "pad_value": value if has_value else None,
        }
        return without_trailing(arguments)

    return ArgumentGenerator({"pad_mode": mode}, draw)
