"""MACE, as read from its source.

With `has_data_format`, a tensor of rank 4 is stored as NCHW while the arguments stay in NHWC
order. The result is NCHW too.
"""

from collections.abc import Sequence
from typing import TypeVar

from numpy.typing import ArrayLike

from refops.arguments import Array, Integers, Mask, tensor
from refops.dialects.tensorflow import sized_ranges
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.selection import Selection, python_clamp, whole_axes
from refops.strided_slice import WHOLE, Item, read_masks, read_spans, select_items, spell

__all__ = ["slice", "strided_slice"]

_T = TypeVar("_T")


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
    *,
    has_data_format: bool = False,
) -> Array:
    """TensorFlow's rule without the ellipsis, new axes, or anything empty.

    >>> strided_slice([1, 2, 3, 4], [-2], [-4], [-1], begin_mask=1).tolist()
    [4, 3, 2]
    """
    op = "mace.StridedSlice"
    data = tensor(op, "data", data)
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    items = stored_items(data.ndim, begin, end, strides, *masks, has_data_format=has_data_format)
    result = _take(op, data, select_items(op, data.shape, items, python_clamp))

    shrinks = read_masks(op, *masks).shrink_axis_mask
    spans = read_spans(op, begin, end, strides)
    if (shrinks & ((1 << data.ndim) - 1)) >> len(spans):
        raise UnspecifiedResult(
            f"{op}/padded-shrink", "shrink_axis_mask has a bit past the end of begin", result
        )
    if any(shrinks >> position & 1 and span.step < 0 for position, span in enumerate(spans)):
        raise UnspecifiedResult(
            f"{op}/shrink-stride", "a shrunk axis has a negative stride", result
        )
    return result


def stored_items(
    rank: int,
    begin: Integers,
    end: Integers,
    strides: Integers | None,
    *given: Mask,
    has_data_format: bool,
) -> list[Item]:
    """Return the subscript that the arguments spell, in the order of the stored axes."""
    op = "mace.StridedSlice"
    spans, masks = read_spans(op, begin, end, strides), read_masks(op, *given)
    if masks.ellipsis_mask or masks.new_axis_mask:
        raise InvalidArgument(
            f"{op}/mask",
            f"ellipsis_mask is {masks.ellipsis_mask} and new_axis_mask is {masks.new_axis_mask}; "
            "both must be 0",
        )
    for position, span in enumerate(spans):
        if span.step == 0:
            raise InvalidArgument(
                f"{op}/stride", f"strides[{position}] is 0; it must be positive or negative"
            )
    items = [*spell(op, spans, masks), *[WHOLE] * (rank - len(spans))]
    return _to_nchw(items) if has_data_format and rank == len(items) == 4 else items


def slice(
    data: ArrayLike, begin: Integers, size: Integers, *, has_data_format: bool = False
) -> Array:
    """StridedSlice in slice mode: TensorFlow's slice, without anything empty.

    >>> slice([[1, 2, 3], [4, 5, 6]], [1, 0], [1, 2]).tolist()
    [[4, 5]]
    """
    op = "mace.Slice"
    data = tensor(op, "data", data)
    return _take(op, data, whole_axes(stored_ranges(data.shape, begin, size, has_data_format)))


def stored_ranges(
    shape: tuple[int, ...], begin: Integers, size: Integers, has_data_format: bool
) -> list[range]:
    """Return the positions that slice mode keeps, in the order of the stored axes."""
    if not (has_data_format and len(shape) == 4):
        return sized_ranges("mace.Slice", shape, begin, size)
    batch, channels, height, width = shape
    return _to_nchw(sized_ranges("mace.Slice", (batch, height, width, channels), begin, size))


def _to_nchw(per_axis: Sequence[_T]) -> list[_T]:
    batch, height, width, channels = per_axis
    return [batch, channels, height, width]


def _take(op: str, data: Array, selection: Selection) -> Array:
    if not 1 <= data.ndim <= 5:
        raise InvalidArgument(f"{op}/rank", f"data has rank {data.ndim}; it must be 1 to 5")
    if not all(selection.ranges):
        raise InvalidArgument(
            f"{op}/empty", f"the result has shape {list(selection.shape)}; it must not be empty"
        )
    first, *others = selection.ranges
    if data.ndim == 5 and (first.step != 1 or others != list(map(range, data.shape[1:]))):
        raise InvalidArgument(
            f"{op}/rank",
            "data has rank 5, which allows only a contiguous cut of the first axis",
        )
    return selection.take(data)
