"""Slice in each dialect, and OpenVINO's SliceScatter."""

import numpy as np

from refops import UnspecifiedResult
from refops.dialects import mace, ngraph, onnx, openvino, tensorflow
from refops.selection import clamps_differ
from refops.strided_slice import Item, Span
from refops_conformance.graph.subscript_text import LIMIT_NAMES
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.assignments import WRITING, assign, numbered
from refops_conformance.operators.shared.slice_lowering import lowered_as
from refops_conformance.operators.shared.wrapping import renamed, writing
from refops_conformance.operators.slice import batch, draw, traits
from refops_conformance.spec.record import (
    DATA,
    UPDATES,
    Answer,
    Input,
    Kind,
    Precedence,
    Role,
    Spelling,
    named,
    without_opset,
)
from refops_conformance.spec.writer import Writer


def _slice(
    data: Array,
    starts: Array,
    ends: Array,
    axes: Array | None = None,
    steps: Array | None = None,
    *,
    opset: int,
) -> Array | Answer:
    result = onnx.slice(data, starts, ends, axes, steps, opset=opset)
    return _with_disputed_clamp(result, data, starts, ends, axes, steps)


def _with_disputed_clamp(
    result: Array, data: Array, starts: Array, ends: Array, axes: Array | None, steps: Array | None
) -> Array | Answer:
    # A disputed axis keeps exactly one element.
    if steps is None or 1 not in result.shape or min(steps.tolist(), default=1) > 0:
        return result
    listed = range(len(starts)) if axes is None else axes.tolist()
    numpy_shape = list(result.shape)
    for axis, *bounds in zip(listed, starts.tolist(), ends.tolist(), steps.tolist(), strict=True):
        if clamps_differ(data.shape[axis], *bounds):
            numpy_shape[axis] = 0
    if tuple(numpy_shape) == result.shape:
        return result
    return Answer(result, disputed=np.empty(numpy_shape, data.dtype))


def _openvino_slice(
    data: Array, start: Array, stop: Array, step: Array, axes: Array | None = None
) -> Array | Answer:
    result = openvino.slice(data, start, stop, step, axes)
    return _with_disputed_clamp(result, data, start, stop, axes, step)


def _slice_scatter(data: Array, updates: Array, *bounds: Array) -> Array:
    result = openvino.slice_scatter(data, updates, *bounds)
    if isinstance(_openvino_slice(data, *bounds), Answer):
        message = "the spec and the engine select different elements"
        raise UnspecifiedResult("openvino.SliceScatter/backward-start", message, result)
    return result


def _subscript(
    data: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> str:
    items = [":"] * data.ndim
    for i in range(len(starts)):
        span = [
            int(starts[i]),
            int(ends[i]),
            *([] if steps is None or steps[i] == 1 else [int(steps[i])]),
        ]
        items[i if axes is None else axes[i]] = ":".join(LIMIT_NAMES.get(n, str(n)) for n in span)
    return f"data[{', '.join(items)}]"


def _sized(data: Array, begin: Array, size: Array, has_data_format: bool = False) -> list[Item]:
    ranges = mace.stored_ranges(data.shape, begin, size, has_data_format)
    return [Span(kept.start, kept.stop, 1) for kept in ranges]


def _ngraph(_data: Array, lower: Array, upper: Array, strides: Array | None = None) -> list[Item]:
    steps = [1] * len(lower) if strides is None else strides.tolist()
    return list(map(Span, lower.tolist(), upper.tolist(), steps))


def _lower_scatter(writer: Writer) -> str:
    return assign(writer, 1, openvino.slice(numbered(writer), *writer.arrays[2:]))


_SPANS, _AXES = named(Role.LIST, "start", "stop", "step"), Input("axes", Role.AXES, "optional")
_SIZED = (DATA, *named(Role.LIST, "begin", "size"))

SLICE = Spelling(
    "onnx.Slice",
    _slice,
    (
        DATA,
        *named(Role.LIST, "starts", "ends", attribute_before=10),
        _AXES._replace(attribute_before=10),
        Input("steps", Role.LIST, "optional"),
    ),
    rule="Add the axis length once to a negative start or end. With a positive step, clamp "
    "both to [0, length]; with a negative step, clamp the start to [0, length - 1] and "
    "the end to [-1, length - 1]. Walk from the start up to, but not including, the "
    "end. (ONNX Slice 13)",
    evaluate_each=batch.slice_each,
    generator=draw.generator,
    least_rank=1,
    opsets=(9, 10, 11, 13),
    traits=traits.traits,
    edits=traits.edits,
    in_numpy=_subscript,
)
TENSORFLOW = Spelling(
    "tensorflow.Slice",
    without_opset(tensorflow.slice),
    _SIZED,
    generator=draw.sized_generator,
    least_rank=1,
    traits=traits.sized_traits,
    edits=traits.sized_edits,
    runs_with=SLICE.name,
    **lowered_as(_sized),
)
OPENVINO = Spelling(
    "openvino.Slice",
    without_opset(_openvino_slice),
    (DATA, *_SPANS, _AXES),
    generator=draw.openvino_generator,
    least_rank=1,
    **renamed(SLICE, start="starts", stop="ends", step="steps"),
)
SLICE_SCATTER = Spelling(
    "openvino.SliceScatter",
    without_opset(_slice_scatter),
    (DATA, UPDATES, *_SPANS, _AXES),
    generator=draw.scatter_generator,
    least_rank=1,
    opsets=(11, 13),
    lower=_lower_scatter,
    lowers_to=WRITING,
    **writing(OPENVINO, "updates"),
)
MACE = Spelling(
    "mace.Slice",
    without_opset(mace.slice),
    _SIZED,
    {"has_data_format": Kind.INTEGER},
    precedence=Precedence.UNCHECKED,
    runs_with="tensorflow.StridedSlice",
    **lowered_as(_sized),
)
NGRAPH = Spelling(
    "ngraph.Slice",
    without_opset(ngraph.slice),
    (
        DATA,
        *named(Role.LIST, "lower_bounds", "upper_bounds"),
        Input("strides", Role.LIST, "optional"),
    ),
    precedence=Precedence.UNCHECKED,
    runs_with=SLICE.name,
    **lowered_as(_ngraph),
)
