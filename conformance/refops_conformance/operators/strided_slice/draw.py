"""Draw the masks and bounds of a StridedSlice."""

import math
from typing import Any

import refops
from refops.strided_slice import Masks, Span
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.assignments import VALUE_STYLES, as_lists, draw_value_shape
from refops_conformance.operators.shared.spans import draw_span
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind, fill


def takes_an_axis(masks: Masks, position: int) -> bool:
    return not (masks.ellipsis_mask | masks.new_axis_mask) >> position & 1


def draw_bounds(
    random: Random, shape: Shape, masks: Masks, count: int, dtype: str, has_strides: bool
) -> Arguments | None:
    """Draw bounds for `count` positions. Those that a mask overrides hold misleading values."""
    indexed = sum(takes_an_axis(masks, position) for position in range(count))
    spans, axis = [], 0
    for position in range(count):
        if not takes_an_axis(masks, position):
            spans.append(
                Span(random.between(-2, 2), random.between(-2, 2), random.pick((1, 0, -1, 2)))
            )
            axis += (len(shape) - indexed) * (masks.ellipsis_mask >> position & 1)
            continue
        size = shape[axis]
        axis += 1
        if not masks.shrink_axis_mask >> position & 1:
            spans.append(draw_span(random, size, dtype, not has_strides))
        elif size:
            at = random.between(-size, size - 1)
            spans.append(Span(at, random.pick((at + 1, 0, at)), random.pick((1, 1, 2))))
        else:
            return None
    columns = [index_list(tuple(span[i] for span in spans), dtype) for i in range(3)]
    return dict(zip(("begin", "end", "strides"), columns[: 2 + has_strides], strict=False))


def mask_attributes(masks: Masks) -> dict[str, int]:
    return {name: mask for name, mask in masks._asdict().items() if mask}


def generator(random: Random, request: Request) -> ArgumentGenerator:
    kinds = [
        random.pick(("range", "range", "shrink"))
        for _ in range(random.between(min(1, request.rank), request.rank))
    ]
    kinds += ["new"] * random.pick((0, 0, 1, 2)) + ["..."] * random.chance(35)
    kinds = random.shuffled(kinds)

    def bits(*named: str) -> int:
        return sum(1 << position for position, kind in enumerate(kinds) if kind in named)

    def some(mask: int) -> int:
        return random.below(mask + 1) & random.below(mask + 1) & mask

    # A position may have further bits, which a stronger one overrides; so may those past the end.
    every = (1 << (len(kinds) + 1)) - 1
    new_axes, shrinks = bits("new") | some(bits("...")), bits("shrink") | some(bits("...", "new"))
    masks = Masks(some(every), some(every), bits("..."), new_axes, shrinks)
    dtype = "int32" if request.opset >= 10 and random.chance(40) else "int64"
    has_strides = request.opset >= 10 and not random.chance(10)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        return draw_bounds(random, shape, masks, len(kinds), dtype, has_strides)

    return ArgumentGenerator(mask_attributes(masks), draw)


def native_generator(random: Random, request: Request) -> ArgumentGenerator:
    return generator(random, request._replace(opset=DEFAULT_OPSET))


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    """At times the masks are lists that end with their last set bit."""
    drawn = native_generator(random, request)
    if not random.chance(15):
        return drawn
    masks = Masks(**drawn.attributes)
    bits = range(max(masks).bit_length())
    lists = {name: tuple(mask >> bit & 1 for bit in bits) for name, mask in masks._asdict().items()}
    return drawn._replace(attributes=lists if bits else {})


def update_generator(random: Random, request: Request) -> ArgumentGenerator:
    reading = generator(random, request._replace(opset=DEFAULT_OPSET))
    style = random.below(VALUE_STYLES)

    def add_value(random: Random, shape: Shape, value_kind: ValueKind, drawn: Any) -> Arguments:
        begin = drawn["begin"]
        drawn.setdefault("strides", index_list((1,) * begin.shape[0], begin.dtype))
        index = refops.index_from_masks(**as_lists(drawn), **reading.attributes)
        due = draw_value_shape(random, refops.result_shape(shape, index), style)
        return {
            **drawn,
            "value": fill(random, request.dtype, due, value_kind, math.prod(shape) + 1),
        }

    return reading.then(add_value)
