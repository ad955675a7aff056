"""A strided slice as Slice, Squeeze and Unsqueeze."""

from collections.abc import Callable, Sequence
from typing import Any

from refops.arguments import INT64_MAX, INT64_MIN
from refops.selection import clamps_differ
from refops.strided_slice import WHOLE, Item, Span, expand
from refops_conformance.graph.tensors import index_list
from refops_conformance.spec.writer import Writer

SLICING = ("onnx.Slice", "onnx.Squeeze", "onnx.Unsqueeze")
_INT32_MIN, _INT32_MAX = -(2**31), 2**31 - 1


def lowered_as(read: Callable[..., list[Item]]) -> dict[str, Any]:
    """Return the fields of a spelling whose inputs and attributes `read` turns into items."""

    def lower(writer: Writer) -> str:
        items = read(*writer.arrays, **writer.attributes)
        return add_items(writer, items, narrow=writer.arrays[1].dtype == "int32")

    return {"lower": lower, "lowers_to": SLICING}


def add_items(
    writer: Writer, items: Sequence[Item], narrow: bool = False, keeps_a_node: bool = True
) -> str:
    """`narrow` asks for int32 bounds, and `keeps_a_node` for a Slice even if it takes all."""
    shape = writer.arrays[0].shape
    spans: dict[int, Span] = {}
    fronts: dict[int, Span] = {}  # that are cut first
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
        elif axis in writer.open_axes and clamps_differ(1, *item):
            fronts[axis], spans[axis] = _in_two_steps(item)
        elif clamps_differ(shape[axis], *item):
            spans[axis] = Span(item.start, 0, item.step)  # ONNX would keep element 0
        elif item is not WHOLE:
            spans[axis] = item
        axis += 1

    value = writer.node.inputs[0]
    if fronts:
        value = _add_slice(writer, value, fronts, narrow)
    if spans or (shape and keeps_a_node):
        value = _add_slice(writer, value, spans or {0: WHOLE}, narrow)
    return writer.on_axes("onnx.Unsqueeze", writer.on_axes("onnx.Squeeze", value, shrunk), new_axes)


def _in_two_steps(span: Span) -> tuple[Span, Span]:
    """Where a backward start lies before the front, ONNX keeps element 0 and NumPy nothing.

    So cut the axis behind the start, which leaves nothing there, and walk back from its new end.
    """
    start, end, step = span
    return Span(0, start + 1, 1), Span(
        -1, end if end == INT64_MIN else min(end - start - 1, -1), step
    )


def _add_slice(writer: Writer, value: str, spans: dict[int, Span], narrow: bool) -> str:
    def give(name: str, values: Sequence[int]) -> str:
        if narrow:
            values = [min(max(value, _INT32_MIN), _INT32_MAX) for value in values]
        tensor = index_list(tuple(values), "int32" if narrow else "int64")
        return writer.like_the_arguments(name, tensor)

    starts, ends, steps = zip(*spans.values(), strict=True)
    inputs = [give("starts", starts), give("ends", ends), give("axes", list(spans))]
    if writer.builder.opset >= 10 or set(steps) != {1}:
        inputs.append(give("steps", steps))
    return writer.builder.add("onnx.Slice", value, *inputs)
