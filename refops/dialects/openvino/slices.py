"""The slices. Where the prose of StridedSlice-1 contradicts both engines, the engines win."""

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integers,
    Mask,
    integers,
    require_rank,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.selection import Selection, zero_clamp
from refops.slice import repeats_an_axis, select_axes
from refops.strided_slice import (
    Masks,
    read_masks,
    read_spans,
    refuse_masked_shrink,
    select_items,
    spell,
)


def strided_slice(
    data: ArrayLike,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    *,  # OpenVINO has the masks in another order than TensorFlow
    begin_mask: Mask = 0,
    end_mask: Mask = 0,
    ellipsis_mask: Mask = 0,
    new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0,
) -> Array:
    """StridedSlice-1: TensorFlow's rule with the zero clamp, and a shrink ignores its stride.

    >>> strided_slice([0, 1, 2, 3], [-9], [0], [-1], end_mask=[1]).tolist()  # TensorFlow gives []
    [0]
    """
    op = "openvino.StridedSlice"
    data = tensor(op, "data", data)
    given = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    spans, masks = read_spans(op, begin, end, strides), read_masks(op, *given)
    _require_masks_of_one_length(op, given)
    items = spell(op, spans, masks)
    result = select_items(op, data.shape, items, zero_clamp).take(data)

    in_use = (1 << len(spans)) - 1
    if masks.ellipsis_mask & (masks.new_axis_mask | masks.shrink_axis_mask) & in_use:
        raise UnspecifiedResult(
            f"{op}/shared-ellipsis",
            "the ellipsis shares its position with a new axis or a shrink; the engines differ",
            result,
        )
    refuse_masked_shrink(op, data.shape, items, masks.begin_mask, result)
    return result


def _require_masks_of_one_length(op: str, masks: tuple[Mask, ...]) -> None:
    arrays = dict(zip(Masks._fields, map(np.asarray, masks), strict=True))
    lengths = {name: len(mask) for name, mask in arrays.items() if mask.ndim}
    due = lengths.get("begin_mask", max(lengths.values(), default=0))
    for name, length in lengths.items():
        if length not in (0, due):
            raise InvalidArgument(
                f"{op}/mask-lengths",
                f"{name} has {length} entries; it must be empty or as long as begin_mask, {due}",
            )


def slice(
    data: ArrayLike, start: Integers, stop: Integers, step: Integers, axes: Integers | None = None
) -> Array:
    """Slice-8: ONNX Slice 13 with mandatory steps, distinct axes and no scalars.

    >>> slice([0, 1, 2, 3], [-1], [0], [-2]).tolist()
    [3, 1]
    """
    op = "openvino.Slice"
    data = tensor(op, "data", data)
    return _select(op, data, start, stop, step, axes).take(data)


def slice_scatter(
    data: ArrayLike,
    updates: ArrayLike,
    start: Integers,
    stop: Integers,
    step: Integers,
    axes: Integers | None = None,
) -> Array:
    """SliceScatter-15: write `updates` where Slice-8 would read. Nothing broadcasts.

    >>> slice_scatter([0, 1, 2, 3], [8, 9], [-1], [0], [-2]).tolist()
    [0, 9, 2, 8]
    """
    op = "openvino.SliceScatter"
    values, data = values_like(op, "updates", updates, data), tensor(op, "data", data)
    selection = _select(op, data, start, stop, step, axes)
    if values.shape != selection.shape:
        raise InvalidArgument(
            f"{op}/updates-shape",
            f"updates has shape {list(values.shape)}; it must be {list(selection.shape)}",
        )
    return selection.put(data, values)


def _select(
    op: str, data: Array, start: Integers, stop: Integers, step: Integers, axes: Integers | None
) -> Selection:
    require_rank(op, "data", data, 1)
    starts, stops = integers(op, "start", start), integers(op, "stop", stop)
    listed = list(range(len(starts))) if axes is None else integers(op, "axes", axes)
    selection = select_axes(op, data.shape, starts, stops, listed, integers(op, "step", step))
    if repeats_an_axis(listed, data.ndim):
        raise InvalidArgument(f"{op}/repeated-axis", f"axes is {listed}; they must be distinct")
    return selection
