"""An assignment as a ScatterND without duplicates, or as a Where."""

import math

import numpy as np

from refops import strided_slice
from refops.dialects import openvino
from refops.indexing import positions
from refops.strided_slice import WHOLE
from refops.subscript import is_mask
from refops_conformance.graph.tensors import Array, index_list, to_tensor
from refops_conformance.operators.subscript.lowering import read_subscript
from refops_conformance.spec.writer import Writer


def lower_setitem(writer: Writer) -> str:
    (data, value), (subscript, written) = writer.arrays[:2], read_subscript(writer, 2)
    if len(written) == 1 and not value.ndim and writer.builder.opset >= 16:
        name, mask = written[0]
        if name and is_mask(mask) and mask.shape == data.shape and {*subscript.items} == {WHOLE}:
            return writer.builder.add("onnx.Where", name, *writer.node.inputs[1::-1])
    return _assign(writer, 1, positions(subscript, data.shape))


def lower_slice_scatter(writer: Writer) -> str:
    return _assign(writer, 1, openvino.slice(_numbered(writer), *writer.arrays[2:]))


def lower_strided_update(writer: Writer) -> str:
    targets = strided_slice(_numbered(writer), *writer.arrays[1:4], **writer.attributes)
    return _assign(writer, 4, targets)


def _numbered(writer: Writer) -> Array:
    return np.arange(writer.arrays[0].size).reshape(writer.arrays[0].shape)


def _assign(writer: Writer, position: int, targets: Array) -> str:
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
