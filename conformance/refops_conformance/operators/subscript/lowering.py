"""`data[index]` as a slice and a Gather or GatherND; an assignment as a ScatterND or Where."""

import numpy as np

from refops.indexing import positions
from refops.strided_slice import WHOLE
from refops.subscript import Subscript, is_mask, read_index, resolve
from refops_conformance.graph.subscript_text import subscript_of
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.operators.shared.assignments import assign
from refops_conformance.operators.shared.slice_lowering import add_items
from refops_conformance.spec.writer import Writer


def read_subscript(writer: Writer, first_array: int) -> tuple[Subscript, list[tuple[str, Array]]]:
    """Return the subscript, and its arrays as written, each with a name if it is an input."""
    names, arrays = writer.node.inputs[first_array:], writer.arrays[first_array:]
    items = subscript_of(writer.attributes.get("index", "..."), *arrays)
    entries = read_index("", items)
    written = [
        next(((n, a) for n, a in zip(names, arrays, strict=True) if a is item), ("", entry))
        for item, entry in zip(items, entries, strict=True)
        if isinstance(entry, np.ndarray)
    ]
    return resolve("", writer.arrays[0].shape, entries), written


def lower_getitem(writer: Writer) -> str:
    return add_subscript(writer, *read_subscript(writer, 1))


def add_subscript(writer: Writer, subscript: Subscript, written: list[tuple[str, Array]]) -> str:
    builder = writer.builder
    value = add_items(writer, subscript.items, keeps_a_node=not written)
    if not written:
        return value
    (name, array), *more = written
    is_alone, axis = not more and array.ndim, subscript.axes[0]
    if is_alone and array.dtype in ("int32", "int64") and subscript.place == axis:
        name = name or writer.like_the_arguments("indices", to_tensor(array), is_open=True)
        return builder.add("onnx.Gather", value, name, axis=axis)
    if is_alone and is_mask(array) and name:
        tuples = writer.transposed(builder.add("onnx.NonZero", name), (1, 0))
    else:
        tuples = writer.like_the_arguments("indices", to_tensor(subscript.tuples()), is_open=True)
    turned = writer.transposed(value, (*subscript.axes, *subscript.other_axes))
    return writer.transposed(builder.add("onnx.GatherND", turned, tuples), subscript.result_order())


def lower_setitem(writer: Writer) -> str:
    (data, value), (subscript, written) = writer.arrays[:2], read_subscript(writer, 2)
    if len(written) == 1 and not value.ndim and writer.builder.opset >= 16:
        name, mask = written[0]
        if name and is_mask(mask) and mask.shape == data.shape and {*subscript.items} == {WHOLE}:
            return writer.builder.add("onnx.Where", name, *writer.node.inputs[1::-1])
    return assign(writer, 1, positions(subscript, data.shape))
