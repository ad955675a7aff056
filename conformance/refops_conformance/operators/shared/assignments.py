"""What the operators that assign share: the value's shape, and a ScatterND without duplicates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from refops_conformance.graph.tensors import Array, index_list, to_array, to_tensor
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import Shape, distinct
from refops_conformance.spec.writer import Writer

WRITING = ("onnx.ScatterND", "onnx.Expand", "onnx.Reshape", "onnx.Squeeze", "onnx.Gather")
VALUE_STYLES = 7


def draw_value_shape(random: Random, due: Shape, style: int) -> Shape:
    """A style gives one rank for every selection of one rank: whole, scalar, or broadcast."""
    if style < 3:
        return () if style == 2 else due
    stretched = tuple(1 if random.chance(40) else n for n in due)
    return (stretched[1:], stretched[-1:], stretched, (1, *due))[style - 3]


def numbered(writer: Writer) -> Array:
    return np.arange(writer.arrays[0].size).reshape(writer.arrays[0].shape)


def assign(writer: Writer, position: int, targets: Array) -> str:
    """Write the node's input at `position` to the flat positions `targets`."""
    builder, shape, given = writer.builder, writer.arrays[0].shape, writer.arrays[position].shape
    surplus = max(len(given) - targets.ndim, 0)
    value = writer.on_axes("onnx.Squeeze", writer.node.inputs[position], range(surplus))
    if given[surplus:] != targets.shape:
        due = writer.like_the_arguments("shape", index_list(targets.shape))
        value = builder.add("onnx.Expand", value, due)
    if not shape:  # ScatterND takes no scalar
        if not targets.size:
            return writer.node.inputs[0]
        return builder.add(
            "onnx.Identity", writer.on_axes("onnx.Squeeze", value, range(targets.ndim))
        )

    whole = _whole_axes(shape, targets)
    front, block = shape[: len(shape) - whole], shape[len(shape) - whole :]
    batch = targets.shape[: targets.ndim - whole]
    places = targets.reshape(-1)[:: math.prod(block)].reshape(batch) // math.prod(block)
    flat = np.ravel(places)
    # Of duplicates the last wins, which ScatterND does not promise.
    last = np.sort(flat.size - 1 - np.unique(flat[::-1], return_index=True)[1])
    if last.size < flat.size:
        rows = writer.like_the_arguments("shape", index_list((-1, *block)))
        kept = writer.like_the_arguments("kept", to_tensor(last), is_open=True)
        value = builder.add("onnx.Gather", builder.add("onnx.Reshape", value, rows), kept, axis=0)
        places = flat[last]
    tuples = np.empty((*places.shape, len(front)), np.int64)
    for axis in reversed(range(len(front))):
        places, tuples[..., axis] = np.divmod(places, front[axis] or 1)
    indices = writer.like_the_arguments("indices", to_tensor(tuples), is_open=True)
    return builder.add("onnx.ScatterND", writer.node.inputs[0], indices, value)


def _whole_axes(shape: tuple[int, ...], targets: Array) -> int:
    """Return how many of the last axes are written whole, and so need no index."""
    for count in range(min(len(shape) - 1, targets.ndim) if targets.size else 0, 0, -1):
        size = math.prod(shape[-count:])
        if targets.shape[-count:] == shape[-count:]:
            rows = targets.reshape(-1, size)
            if (rows == rows[:, :1] // size * size + np.arange(size)).all():
                return count
    return 0


def second_row(*names: str) -> Callable[[str], Arguments]:
    """Return the plain arguments, for any dtype, that overwrite row 1."""

    def arguments(dtype: str) -> Arguments:
        bounds = iter(map(index_list, ((1,), (2,), (1,))))
        row = distinct(dtype, (1, 3), 9)
        return {name: row if name in ("updates", "value") else next(bounds) for name in names}

    return arguments


def as_lists(drawn: Any) -> dict[str, Any]:
    return {name: to_array(tensor).tolist() for name, tensor in drawn.items()}
