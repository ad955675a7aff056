"""Rewrite other dialects' nodes as ONNX nodes.

The bounds go through as they were written, so that the runtime does the wrapping and clamping and
the check is not circular. Only a range on which the two dialects disagree is rewritten.
"""

from collections.abc import Callable, Sequence
from typing import Any

from refops.arguments import INT64_MAX
from refops.dialects import mace
from refops.selection import clamps_differ
from refops.strided_slice import WHOLE, Item, Masks, Span, expand, tensorflow_items
from refops_conformance.draft import Draft, Source
from refops_conformance.model import Case, Graph, Node
from refops_conformance.tensors import Array, index_list

_INT32_MIN, _INT32_MAX = -(2**31), 2**31 - 1


def needs_lowering(graph: Graph) -> bool:
    return any(node.op in _SUBSCRIPTS for node in graph.nodes)


def lower(case: Case) -> Case:
    """Return a valid case as ONNX nodes with the same result."""
    source = Draft.of(case)
    draft = source.copy()
    for node in source.nodes:
        if node.op in _SUBSCRIPTS:
            arrays = [source.value(name) if name else None for name in node.inputs]
            items = _SUBSCRIPTS[node.op](*arrays, **dict(node.attributes))
            count = len(draft.nodes)
            _add_subscript(draft, node, source.value(node.inputs[0]).shape, items)
            *inner, last = draft.nodes[count:]
            del draft.nodes[count:]
            at = draft.nodes.index(node)
            draft.nodes[at : at + 1] = [*inner, last._replace(output=node.output)]
    return draft.case()._replace(name=case.name, earlier=case.earlier)


def _add_subscript(draft: Draft, node: Node, shape: tuple[int, ...], items: Sequence[Item]) -> None:
    """Add Slice, then Squeeze for the single elements, then Unsqueeze for the new axes."""
    spans: dict[int, Span] = {}
    shrunk: list[int] = []
    new_axes: list[int] = []
    axis = 0
    for item in expand(node.op, len(shape), items):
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

    value = node.inputs[0]
    if shape:
        value = _add_slice(draft, node, spans or {0: WHOLE})
    for op, axes in (("onnx.Squeeze", shrunk), ("onnx.Unsqueeze", new_axes)):
        if axes:
            name = draft.give("axes", Source(index_list(tuple(axes)), "initializer"))
            value = draft.add(op, value, name)
    if value == node.inputs[0]:
        draft.add("onnx.Identity", value)


def _add_slice(draft: Draft, node: Node, spans: dict[int, Span]) -> str:
    """The new bounds take the form and the index type of the node's first bound."""
    first = draft.sources.get(node.inputs[1])
    form = first.form if first else "input"
    if draft.opset < 10:  # where they become attributes
        form = "initializer"
    narrow = first is not None and first.tensor.dtype == "int32"

    def give(name: str, values: Sequence[int]) -> str:
        if narrow:
            values = [min(max(value, _INT32_MIN), _INT32_MAX) for value in values]
        tensor = index_list(tuple(values), "int32" if narrow else "int64")
        return draft.give(name, Source(tensor, form))

    starts, ends, steps = zip(*spans.values(), strict=True)
    inputs = [give("starts", starts), give("ends", ends), give("axes", list(spans))]
    if draft.opset >= 10 or set(steps) != {1}:
        inputs.append(give("steps", steps))
    return draft.add("onnx.Slice", node.inputs[0], *inputs)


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


_SUBSCRIPTS: dict[str, Callable[..., list[Item]]] = {
    "tensorflow.StridedSlice": _tensorflow_strided,
    "tensorflow.Slice": _sized,
    "mace.StridedSlice": _mace_strided,
    "mace.Slice": _sized,
    "ngraph.Slice": _ngraph,
}
