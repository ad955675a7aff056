"""The sweeps of StridedSlice's masks."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from refops.strided_slice import Masks
from refops_conformance.graph import Case
from refops_conformance.operators.strided_slice.draw import (
    draw_bounds,
    mask_attributes,
    takes_an_axis,
)
from refops_conformance.operators.strided_slice.spellings import STRIDED_SLICE
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import fill

_POSITIONS = 3
_EVERY_UNITS = 24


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
    random: Random, rows: Sequence[tuple[int, Masks]], draws: int = 3, op: str = STRIDED_SLICE.name
) -> Iterator[Case]:
    # Rows that lower to the same graph follow each other, and share its compilation.
    for count, masks in sorted(rows, key=lambda row: (row[0], row[1][2:])):
        indexed = sum(takes_an_axis(masks, position) for position in range(count))
        rank = indexed + (masks.ellipsis_mask + masks.new_axis_mask + count) % 3
        for _ in range(draws):
            shape = tuple(random.between(2, 4) for _ in range(rank))
            arguments = draw_bounds(random, shape, masks, count, "int64", has_strides=True)
            assert arguments is not None  # no axis is empty
            data = fill(random, "float32", shape, after=200)
            yield open_case(op, data, arguments, **mask_attributes(masks))


def _all_masks(random: Random, number: int) -> Iterator[Case]:
    rows = sorted(_every_mask(_POSITIONS), key=lambda row: (row[0], row[1][2:]))
    size = -(-len(rows) // _EVERY_UNITS)
    return _with_masks(random, rows[number * size : (number + 1) * size], draws=2)


def mask_family(op: str) -> Family:
    return enumerated("masks", _mask_classes, partial(_with_masks, op=op), 16)


EVERY_MASK = Family("every_mask", _all_masks, (0, 0, _EVERY_UNITS))
