"""The suite of tensorflow.StridedSlice."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from refops.strided_slice import Masks, Span
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import DTYPES, index_list
from refops_conformance.operators.shared.spans import draw_span
from refops_conformance.search.one_node import open_case, probes
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Family, Subject, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import Shape, ValueKind, fill

OP = "tensorflow.StridedSlice"
_POSITIONS = 3
_EVERY_UNITS = 24


def _takes_an_axis(masks: Masks, position: int) -> bool:
    return not (masks.ellipsis_mask | masks.new_axis_mask) >> position & 1


def _draw(
    random: Random, shape: Shape, masks: Masks, count: int, dtype: str, has_strides: bool
) -> Arguments | None:
    """Draw bounds for `count` positions. Those that a mask overrides hold misleading values."""
    indexed = sum(_takes_an_axis(masks, position) for position in range(count))
    spans, axis = [], 0
    for position in range(count):
        if not _takes_an_axis(masks, position):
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


def _attributes(masks: Masks) -> dict[str, int]:
    return {name: mask for name, mask in masks._asdict().items() if mask}


def _generator(random: Random, rank: int, _dtype: str, opset: int) -> ArgumentGenerator:
    kinds = [
        random.pick(("range", "range", "shrink")) for _ in range(random.between(min(1, rank), rank))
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
    dtype = "int32" if opset >= 10 and random.chance(40) else "int64"
    has_strides = opset >= 10 and not random.chance(10)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        return _draw(random, shape, masks, len(kinds), dtype, has_strides)

    return ArgumentGenerator(_attributes(masks), draw)


SUBJECT = Subject(OP, 0, DTYPES, (11, 13), _generator)


def _every_mask(most: int) -> list[tuple[int, Masks]]:
    """Every valid setting of the five masks, over one to `most` positions."""
    rows = []
    for count in range(1, most + 1):
        bits, ellipses = range(1 << count), (0, *(1 << position for position in range(count)))
        rows += [(count, Masks(*m)) for m in itertools.product(bits, bits, ellipses, bits, bits)]
    return rows


def _mask_classes() -> list[tuple[int, Masks]]:
    """All of two positions; of three, those in which no bit is overridden by another."""

    def none_is_overridden(masks: Masks) -> bool:
        begin, end, ellipsis, new_axis, shrink = masks
        roles = ((begin | end), ellipsis, new_axis, shrink)
        return not any(a & b for a, b in itertools.combinations(roles, 2))

    rows = _every_mask(_POSITIONS)
    return [(count, masks) for count, masks in rows if count < 3 or none_is_overridden(masks)]


def _with_masks(
    random: Random, rows: Sequence[tuple[int, Masks]], draws: int = 3, op: str = OP
) -> Iterator[Case]:
    # Rows that lower to the same graph follow each other, and share its compilation.
    for count, masks in sorted(rows, key=lambda row: (row[0], row[1][2:])):
        indexed = sum(_takes_an_axis(masks, position) for position in range(count))
        rank = indexed + (masks.ellipsis_mask + masks.new_axis_mask + count) % 3
        for _ in range(draws):
            shape = tuple(random.between(2, 4) for _ in range(rank))
            arguments = _draw(random, shape, masks, count, "int64", has_strides=True)
            assert arguments is not None  # no axis is empty
            data = fill(random, "float32", shape, after=200)
            yield open_case(op, data, arguments, **_attributes(masks))


def _all_masks(random: Random, number: int) -> Iterator[Case]:
    rows = sorted(_every_mask(_POSITIONS), key=lambda row: (row[0], row[1][2:]))
    size = -(-len(rows) // _EVERY_UNITS)
    return _with_masks(random, rows[number * size : (number + 1) * size], draws=2)


def mask_family(op: str) -> Family:
    return enumerated("masks", _mask_classes, partial(_with_masks, op=op), 16)


PLAIN: Arguments = {"begin": index_list((1, 0), "int32"), "end": index_list((2, 2), "int32")}
FAMILIES = [
    probes(OP, PLAIN),
    mask_family(OP),
    Family("every_mask", _all_masks, (0, 0, _EVERY_UNITS)),
]
