"""The operators of other frameworks, and subscripts, as nodes."""

from collections.abc import Callable, Mapping
from typing import Any

import refops
from refops import InvalidArgument, UnspecifiedResult
from refops.arguments import values_like
from refops.dialects import mace, mindspore, ngraph, openvino, tensorflow
from refops.scatter import REDUCTIONS, tuple_writes
from refops.strided_slice import Masks
from refops_conformance.expectation.onnx_operators import with_disputed_clamp
from refops_conformance.graph.subscript_text import INDEX_NAMES, parse_index
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.spec.record import (
    AXIS,
    BY_INDICES,
    BY_TUPLES,
    DATA,
    REDUCTION,
    UPDATES,
    Answer,
    Kind,
    Operator,
    Role,
    data_named,
    indices_named,
    integers_named,
    lists_named,
    require_size,
)

TENSOR_SCATTERS = {
    "tensorflow.TensorScatterUpdate": ("none", tensorflow.tensor_scatter_nd_update),
    "tensorflow.TensorScatterAdd": ("add", tensorflow.tensor_scatter_nd_add),
    "tensorflow.TensorScatterSub": ("sub", tensorflow.tensor_scatter_nd_sub),
    "tensorflow.TensorScatterMin": ("min", tensorflow.tensor_scatter_nd_min),
    "tensorflow.TensorScatterMax": ("max", tensorflow.tensor_scatter_nd_max),
}


def subscript_of(index: str, *arrays: Array | None) -> tuple[Any, ...]:
    pairs = zip(INDEX_NAMES, arrays, strict=False)
    return parse_index(index, {name: array for name, array in pairs if array is not None})


def _getitem(function: Callable[..., Array]) -> Operator:
    def compute(data: Array, *arrays: Array, index: str = "...") -> Array:
        return function(data, _within_limits(data, subscript_of(index, *arrays)))

    return _operator(compute, DATA, indices_named(*INDEX_NAMES), {"index": Kind.TEXT})


def _setitem(function: Callable[..., Array]) -> Operator:
    def compute(data: Array, value: Array, *arrays: Array, index: str = "...") -> Array:
        subscript = _within_limits(data, subscript_of(index, *arrays))
        return function(data, subscript, values_like("setitem", "value", value, data))

    return _operator(compute, DATA | _VALUE, indices_named(*INDEX_NAMES), {"index": Kind.TEXT})


def _within_limits(data: Array, subscript: tuple[Any, ...]) -> tuple[Any, ...]:
    require_size("what the subscript selects", refops.result_shape(data.shape, subscript))
    return subscript


def _tensor_scatter(reduction: str, function: Callable[..., Array]) -> Operator:
    def compute(*inputs: Array) -> Array | Answer:
        return reduced(lambda: function(*inputs), lambda: tuple_writes("", *inputs), reduction)

    return _operator(compute, BY_TUPLES | UPDATES)


def _openvino_scatter(
    data: Array, indices: Array, updates: Array, reduction: str | None = None, version: int = 15
) -> Array | Answer:
    if version == 3 and reduction is None:
        return openvino.scatter_nd_update_3(data, indices, updates)
    if version != 15:
        raise InvalidArgument(
            "openvino.ScatterNDUpdate/version",
            f"version is {version}; it must be 15, or 3 without a reduction",
        )
    how = reduction or "none"
    due = indices.shape[:-1] + data.shape[sum(indices.shape[-1:]) :]
    return reduced(
        lambda: openvino.scatter_nd_update_15(data, indices, updates, how),
        lambda: tuple_writes("", data, indices, updates.reshape(due)),
        REDUCTIONS.get(how, how),
    )


def _openvino_slice(
    data: Array, start: Array, stop: Array, step: Array, axes: Array | None = None
) -> Array | Answer:
    result = openvino.slice(data, start, stop, step, axes)
    return with_disputed_clamp(result, data, start, stop, axes, step)


def _slice_scatter(data: Array, updates: Array, *bounds: Array) -> Array:
    result = openvino.slice_scatter(data, updates, *bounds)
    if isinstance(_openvino_slice(data, *bounds), Answer):
        message = "the text and the engine select different elements"
        raise UnspecifiedResult("openvino.SliceScatter/backward-start", message, result)
    return result


def _operator(
    function: Callable[..., Array | Answer],
    required: Mapping[str, Role],
    optional: Mapping[str, Role] = {},
    attributes: Mapping[str, Kind] = {},
    least_rank: int = 1,
) -> Operator:
    def compute(_opset: int, *arrays: Array, **given: Any) -> Array | Answer:
        return function(*arrays, **given)

    return Operator(compute, required, optional, attributes, least_rank=least_rank)


_VALUE, _STRIDES, _AXES = data_named("value"), lists_named("strides"), lists_named("axes")
_STRIDED, _SIZED = DATA | lists_named("begin", "end"), DATA | lists_named("begin", "size")
_SPANS = lists_named("start", "stop", "step")
_MASKS, _FORMAT = dict.fromkeys(Masks._fields, Kind.MASK), integers_named("has_data_format")

OTHER_DIALECTS = {
    "numpy.getitem": _getitem(refops.getitem),
    "numpy.setitem": _setitem(refops.setitem),
    "tensorflow.StridedSlice": _operator(tensorflow.strided_slice, _STRIDED, _STRIDES, _MASKS),
    "tensorflow.TensorStridedSliceUpdate": _operator(
        tensorflow.tensor_strided_slice_update, _STRIDED | _STRIDES | _VALUE, {}, _MASKS
    ),
    "tensorflow.Slice": _operator(tensorflow.slice, _SIZED),
    "tensorflow.GatherV2": _operator(tensorflow.gather, BY_INDICES, {}, AXIS),
    "tensorflow.GatherNd": _operator(tensorflow.gather_nd, BY_TUPLES),
    **{op: _tensor_scatter(*how) for op, how in TENSOR_SCATTERS.items()},
    "openvino.StridedSlice": _operator(openvino.strided_slice, _STRIDED, _STRIDES, _MASKS),
    "openvino.Slice": _operator(_openvino_slice, DATA | _SPANS, _AXES),
    "openvino.SliceScatter": _operator(_slice_scatter, DATA | UPDATES | _SPANS, _AXES),
    "openvino.ScatterNDUpdate": _operator(
        _openvino_scatter, BY_TUPLES | UPDATES, {}, REDUCTION | integers_named("version")
    ),
    "mindspore.getitem": _getitem(mindspore.getitem),
    "mindspore.setitem": _setitem(mindspore.setitem),
    "mindspore.StridedSlice": _operator(mindspore.strided_slice, _STRIDED, _STRIDES, _MASKS),
    "mindspore.ScatterNdUpdate": _operator(mindspore.scatter_nd_update, BY_TUPLES | UPDATES),
    "mindspore.Tril": _operator(mindspore.tril, DATA | indices_named("diagonal"), least_rank=2),
    "mace.StridedSlice": _operator(mace.strided_slice, _STRIDED, _STRIDES, _MASKS | _FORMAT),
    "mace.Slice": _operator(mace.slice, _SIZED, {}, _FORMAT),
    "ngraph.Slice": _operator(
        ngraph.slice, DATA | lists_named("lower_bounds", "upper_bounds"), _STRIDES
    ),
}
