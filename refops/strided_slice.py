"""StridedSlice, as TensorFlow defines it: five masks that spell a NumPy subscript."""

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from refops.arguments import (
    INT64_MAX,
    INT64_MIN,
    Array,
    Integers,
    Mask,
    bit_field,
    integers,
    require_equal_lengths,
    require_result_rank,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.selection import Selection, python_clamp

_OP = "tensorflow.StridedSlice"
_MOST_POSITIONS = 31


class Span(NamedTuple):
    """A range along one axis. An open bound is the int64 limit in its direction."""

    start: int
    end: int
    step: int


# What one position of the arguments stands for: `...`, a new axis, one element, or a range.
Item: TypeAlias = EllipsisType | int | Span | None

WHOLE = Span(0, INT64_MAX, 1)


class Masks(NamedTuple):
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0


def strided_slice(
    data: ArrayLike,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> Array:
    """Index `data` with the subscript that the arguments spell, one item per position.

    Each mask is a bit field or a list of 0 and 1. This is `x[1, None, ::-1]`:

    >>> x = [[1, 2, 3], [4, 5, 6]]
    >>> strided_slice(x, [1, 0, 0], [2, 0, 0], [1, 1, -1], begin_mask=0b100, end_mask=[0, 0, 1],
    ...               new_axis_mask=0b010, shrink_axis_mask=0b001).tolist()
    [[6, 5, 4]]
    """
    data = tensor(_OP, "data", data)
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    items = tensorflow_items(begin, end, strides, *masks)
    return select_items(_OP, data.shape, items, python_clamp).take(data)


def tensorflow_items(
    begin: Integers, end: Integers, strides: Integers | None, *given: Mask, op: str = _OP
) -> list[Item]:
    """Check the arguments against TensorFlow's constraints, and return their subscript."""
    spans, masks = read_spans(op, begin, end, strides), read_masks(op, *given)
    if len(spans) > _MOST_POSITIONS:
        raise InvalidArgument(
            f"{op}/positions", f"begin has {len(spans)} entries; {_MOST_POSITIONS} are allowed"
        )
    for name, mask in zip(Masks._fields, masks, strict=True):
        if not -(2**31) <= mask < 2**31:
            raise InvalidArgument(f"{op}/mask", f"{name} is {mask}; it must fit in an int32")
    items = spell(op, spans, masks)
    for position, (item, span) in enumerate(zip(items, spans, strict=True)):
        if isinstance(item, int) and span.step <= 0:
            raise InvalidArgument(
                f"{op}/{'shrink-stride' if span.step else 'stride'}",
                f"strides[{position}] is {span.step} where an axis is shrunk; it must be positive",
            )
    return items


def read_spans(op: str, begin: Integers, end: Integers, strides: Integers | None) -> list[Span]:
    starts, ends = integers(op, "begin", begin), integers(op, "end", end)
    steps = [1] * len(starts) if strides is None else integers(op, "strides", strides)
    require_equal_lengths(op, begin=starts, end=ends, strides=steps)
    return list(map(Span, starts, ends, steps))


def read_masks(op: str, *masks: Mask) -> Masks:
    return Masks(*(bit_field(op, Masks._fields[i], mask) for i, mask in enumerate(masks)))


def spell(op: str, spans: Sequence[Span], masks: Masks) -> list[Item]:
    """Turn each position into an item, by the first rule that applies."""
    # Bits past the last position are ignored, except that they count as a second ellipsis.
    if masks.ellipsis_mask & (masks.ellipsis_mask - 1):
        raise InvalidArgument(
            f"{op}/ellipsis", f"ellipsis_mask is {masks.ellipsis_mask:#b}; only one bit may be set"
        )
    items: list[Item] = []
    for position, (start, end, step) in enumerate(spans):
        bit = 1 << position
        if masks.ellipsis_mask & bit:
            items.append(...)
        elif masks.new_axis_mask & bit:
            items.append(None)
        elif masks.shrink_axis_mask & bit:
            items.append(start)
        elif step == 0:
            raise InvalidArgument(
                f"{op}/stride", f"strides[{position}] is 0; it must be positive or negative"
            )
        else:
            if masks.begin_mask & bit:
                start = 0 if step > 0 else INT64_MAX
            if masks.end_mask & bit:
                end = INT64_MAX if step > 0 else INT64_MIN
            items.append(Span(start, end, step))
    return items


def expand(op: str, rank: int, items: Sequence[Item]) -> list[int | Span | None]:
    """Replace the ellipsis, written or implied at the end, with the whole axes it stands for."""
    used = sum(item is not None and item is not ... for item in items)
    if used > rank:
        raise InvalidArgument(
            f"{op}/rank", f"{used} axes are indexed; data of rank {rank} allows at most {rank}"
        )
    expanded: list[int | Span | None] = []
    for item in items if ... in items else [*items, ...]:
        expanded += [WHOLE] * (rank - used) if isinstance(item, EllipsisType) else [item]
    return expanded


def select_items(
    op: str,
    shape: tuple[int, ...],
    items: Sequence[Item],
    positions: Callable[[int, int, int, int], range],
) -> Selection:
    """Give each item its axis. `positions` says what a range keeps of an axis."""
    ranges: list[range] = []
    result_shape: list[int] = []
    for item in expand(op, len(shape), items):
        if item is None:
            result_shape.append(1)
            continue
        size = shape[len(ranges)]
        if isinstance(item, Span):
            ranges.append(positions(size, *item))
            result_shape.append(len(ranges[-1]))
        elif -size <= item < size:
            ranges.append(range(item % size, item % size + 1))
        else:
            allowed = f"it must be in [{-size}, {size - 1}]" if size else "the axis is empty"
            raise InvalidArgument(
                f"{op}/index", f"the index on axis {len(ranges)} is {item}; {allowed}"
            )
    require_result_rank(op, len(result_shape))
    return Selection(tuple(ranges), tuple(result_shape))


def refuse_masked_shrink(
    op: str, shape: tuple[int, ...], items: Sequence[Item], begin_mask: int, result: Array
) -> None:
    """Some engines let `begin_mask` move a shrink to element 0. TensorFlow does not."""
    on_axes = [item for item in expand(op, len(shape), items) if item is not None]
    elements = [i % size for i, size in zip(on_axes, shape, strict=True) if isinstance(i, int)]
    shrinks = [position for position, item in enumerate(items) if isinstance(item, int)]
    for position, element in zip(shrinks, elements, strict=True):
        if begin_mask >> position & 1 and element != 0 and result.size:
            raise UnspecifiedResult(
                f"{op}/masked-shrink",
                f"position {position} is shrunk under begin_mask; "
                f"one engine takes element 0 and another element {element}",
                result,
            )
