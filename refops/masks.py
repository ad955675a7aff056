"""From a subscript to the arguments of StridedSlice, and back."""

from types import EllipsisType
from typing import Any

import numpy as np

from refops.arguments import INT64_MAX, Integers, Mask
from refops.errors import InvalidArgument
from refops.strided_slice import Masks, Span, read_masks, tensorflow_items
from refops.subscript import Index, read_index


def masks_from_index(index: Index) -> dict[str, Any]:
    """Return the keyword arguments for `strided_slice`, as TensorFlow writes them.

    >>> arguments = masks_from_index(np.s_[1:, None, ..., ::-1])
    >>> arguments["begin"], arguments["strides"], bin(arguments["end_mask"])
    ([1, 0, 0, 0], [1, 1, 1, -1], '0b1001')
    """
    op = "masks_from_index"
    written = index if isinstance(index, tuple) else (index,)
    spans, masks = [], Masks()._asdict()
    for position, (item, entry) in enumerate(zip(written, read_index(op, index), strict=True)):
        if isinstance(entry, np.ndarray):
            raise InvalidArgument(
                f"{op}/array",
                f"item {position} is an array, a list or a boolean; "
                "StridedSlice can spell only integers, slices, `...` and None",
            )
        if isinstance(entry, Span):
            opens = {"begin_mask": item.start is None, "end_mask": item.stop is None}
            bounds = zip(opens.values(), entry, strict=False)
            begin, end = (0 if is_open else bound for is_open, bound in bounds)
            span, names = Span(begin, end, entry.step), [name for name in opens if opens[name]]
        elif isinstance(entry, int):
            span, names = Span(entry, min(entry + 1, INT64_MAX), 1), ["shrink_axis_mask"]
        else:
            span, names = Span(0, 0, 1), ["new_axis_mask" if entry is None else "ellipsis_mask"]
        spans.append(span)
        for name in names:
            masks[name] |= 1 << position
    lists = [[span[column] for span in spans] for column in range(3)]
    tensorflow_items(lists[0], lists[1], lists[2], *masks.values())  # holds it to the limits
    return dict(zip(("begin", "end", "strides"), lists, strict=True)) | masks


def index_from_masks(
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> tuple[int | slice | EllipsisType | None, ...]:
    """Return the subscript that the arguments of `strided_slice` spell.

    >>> index_from_masks([1, 0], [2, 0], [1, -1], 0b10, 0b10, shrink_axis_mask=0b01)
    (1, slice(None, None, -1))
    """
    given = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    items, masks = tensorflow_items(begin, end, strides, *given), read_masks("", *given)
    return tuple(
        slice(
            None if masks.begin_mask >> position & 1 else item.start,
            None if masks.end_mask >> position & 1 else item.end,
            None if item.step == 1 else item.step,
        )
        if isinstance(item, Span)
        else item
        for position, item in enumerate(items)
    )
