"""Split and its inverse Concat, as the newest versions of the ONNX operators define them."""

import reprlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    axis_number,
    int64_list,
    integer,
    of_one_dtype,
    require_result_size,
    tensor,
)
from refops.errors import InvalidArgument, UnspecifiedResult
from refops.parts import equal_lengths, require_part_count, split_axis

_SPLIT = "onnx.Split"


def split(
    data: ArrayLike,
    split: Integers | None = None,
    axis: Integer = 0,
    num_outputs: Integer | None = None,
) -> tuple[Array, ...]:
    """Cut an axis into parts of the lengths in `split`, or into `num_outputs` equal parts.

    If the parts cannot be equal, their length is rounded up and the last is shorter.

    >>> [part.tolist() for part in split([1, 2, 3, 4, 5], num_outputs=3)]
    [[1, 2], [3, 4], [5]]
    """
    data = tensor(_SPLIT, "data", data)
    axis = axis_number(_SPLIT, integer(_SPLIT, "axis", axis), data.ndim)
    if split is not None and num_outputs is None:
        lengths = int64_list(_SPLIT, "split", split)
        require_part_count(_SPLIT, len(lengths))
    elif split is None and num_outputs is not None:
        lengths = _rounded_lengths(data.shape[axis], integer(_SPLIT, "num_outputs", num_outputs))
    else:
        raise InvalidArgument(
            f"{_SPLIT}/split-or-num-outputs", "exactly one of split and num_outputs must be given"
        )
    return split_axis(_SPLIT, data, axis, lengths)


def concat(inputs: Sequence[ArrayLike], axis: Integer) -> Array:
    """Join tensors that differ only in the length of `axis`.

    >>> concat([[[1], [2]], [[3, 4], [5, 6]]], axis=1).tolist()
    [[1, 3, 4], [2, 5, 6]]
    """
    op = "onnx.Concat"
    arrays = concat_inputs(op, inputs)
    first = arrays[0].shape
    axis = axis_number(op, integer(op, "axis", axis), len(first))
    before, after, length = first[:axis], first[axis + 1 :], 0
    for array in arrays:
        shape = array.shape
        if len(shape) != len(first) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise InvalidArgument(
                f"{op}/shape",
                f"two inputs have shapes {list(first)} and {list(shape)}; "
                f"they may differ only on axis {axis}",
            )
        length += shape[axis]
    require_result_size(op, (*before, length, *after))
    return np.concatenate(arrays, axis)


def concat_inputs(op: str, inputs: Sequence[ArrayLike]) -> list[Array]:
    if not isinstance(inputs, (list, tuple)) or not inputs:
        raise InvalidArgument(
            f"{op}/inputs", f"inputs is {reprlib.repr(inputs)}; it must list one tensor or more"
        )
    return of_one_dtype(op, {f"inputs[{i}]": value for i, value in enumerate(inputs)})


def _rounded_lengths(size: int, count: int) -> list[int]:
    require_part_count(_SPLIT, count)
    if size % count == 0:
        return equal_lengths(_SPLIT, size, count)
    length = size // count + 1
    last = size - length * (count - 1)
    if last <= 0:
        raise UnspecifiedResult(
            f"{_SPLIT}/no-last-part",
            f"parts of length {length} use up an axis of {size} before the last of {count}",
            None,
        )
    return [length] * (count - 1) + [last]
