"""A strided slice as Slice, Squeeze and Unsqueeze."""

from collections.abc import Callable, Sequence
from typing import Any

from refops.arguments import INT64_MAX
from refops.dialects import mace
from refops.selection import clamps_differ
from refops.strided_slice import WHOLE, Item, Masks, Span, expand, tensorflow_items
from refops_conformance.graph.tensors import Array, index_list
from refops_conformance.spec.writer import Writer

_INT32_MIN, _INT32_MAX = -(2**31), 2**31 - 1


def lower_slice(writer: Writer) -> str:
    items = ITEMS[writer.node.op](*writer.arrays, **writer.attributes)
    return add_items(writer, items, narrow=writer.arrays[1].dtype == "int32")


def add_items(
    writer: Writer, items: Sequence[Item], narrow: bool = False, keeps_a_node: bool = True
) -> str:
    """`narrow` asks for int32 bounds, and `keeps_a_node` for a Slice even if it takes all."""
    shape = writer.arrays[0].shape
    spans: dict[int, Span] = {}
    shrunk: list[int] = []
    new_axes: list[int] = []
    axis = 0
    for item in expand(writer.node.op, len(shape), items):
        if item is None:
            new_axes.append(axis - len(shrunk) + len(new_axes))
            continue
        if isinstance(item, int):
            spans[axis] = Span(item, item + 1 or INT64_MAX, 1)
            shrunk.append(axis)
        elif clamps_differ(shape[axis], *item):
            spans[axis] = Span(item.start, 0, item.step)  # ONNX would keep element 0
        elif item is not WHOLE:
            spans[axis] = item
        axis += 1

    value = writer.node.inputs[0]
    if spans or (shape and keeps_a_node):
        value = _add_slice(writer, spans or {0: WHOLE}, narrow)
    return writer.on_axes("onnx.Unsqueeze", writer.on_axes("onnx.Squeeze", value, shrunk), new_axes)


def _add_slice(writer: Writer, spans: dict[int, Span], narrow: bool) -> str:
    def give(name: str, values: Sequence[int]) -> str:
        if narrow:
            values = [min(max(value, _INT32_MIN), _INT32_MAX) for value in values]
        tensor = index_list(tuple(values), "int32" if narrow else "int64")
        return writer.like_the_arguments(name, tensor)

    starts, ends, steps = zip(*spans.values(), strict=True)
    inputs = [give("starts", starts), give("ends", ends), give("axes", list(spans))]
    if writer.builder.opset >= 10 or set(steps) != {1}:
        inputs.append(give("steps", steps))
    return writer.builder.add("onnx.Slice", writer.node.inputs[0], *inputs)


def _tensorflow_strided(
    _data: Array, begin: Array, end: Array, strides: Array | None = None, **masks: Any
) -> list[Item]:
    return tensorflow_items(begin, end, strides, *Masks(**masks))


def _mace_strided(
    data: Array,
    begin: Array,
    end: Array,
    strides: Array | None = None,
    has_data_format: bool = False,
    **masks: Any,
) -> list[Item]:
    return mace.stored_items(
        data.ndim, begin, end, strides, *Masks(**masks), has_data_format=has_data_format
    )


def _sized(data: Array, begin: Array, size: Array, has_data_format: bool = False) -> list[Item]:
    ranges = mace.stored_ranges(data.shape, begin, size, has_data_format)
    return [Span(kept.start, kept.stop, 1) for kept in ranges]


def _ngraph(_data: Array, lower: Array, upper: Array, strides: Array | None = None) -> list[Item]:
    steps = [1] * len(lower) if strides is None else strides.tolist()
    return list(map(Span, lower.tolist(), upper.tolist(), steps))


ITEMS: dict[str, Callable[..., list[Item]]] = {
    "tensorflow.StridedSlice": _tensorflow_strided,
    "tensorflow.Slice": _sized,
    "mace.StridedSlice": _mace_strided,
    "mace.Slice": _sized,
    "ngraph.Slice": _ngraph,
}
