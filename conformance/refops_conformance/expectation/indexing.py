"""The operators under test, as nodes: the oracle's answer and the latitude around it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from refops import UnspecifiedResult
from refops.dialects import mace, ngraph, onnx, tensorflow
from refops.selection import clamps_differ
from refops.strided_slice import Masks
from refops_conformance.expectation.operator import Latitude, Operator
from refops_conformance.expectation.tolerance import reduction_slack
from refops_conformance.tensors import Array


def _slice(
    opset: int,
    data: Array,
    starts: Array,
    ends: Array,
    axes: Array | None = None,
    steps: Array | None = None,
) -> Array | Latitude:
    result = onnx.slice(data, starts, ends, axes, steps, opset=opset)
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
    return Latitude(result, disputed=np.empty(numpy_shape, data.dtype))


def _scatter_nd(
    opset: int, data: Array, indices: Array, updates: Array, reduction: str | None = None
) -> Array | Latitude:
    if reduction is not None:
        onnx.require_opset("onnx.ScatterND", "the attribute reduction", opset, 16)
    reduction = "none" if reduction is None else reduction
    writes, open_elements = onnx.scatter_nd_writes(data, indices, updates, reduction, opset), None
    try:
        result = onnx.reduce_writes("onnx.ScatterND", writes, reduction)
    except UnspecifiedResult as unspecified:
        if unspecified.where is None or unspecified.result is None:
            raise
        result, open_elements = unspecified.result, unspecified.where
    if reduction == "none":
        return result
    slack = reduction_slack(writes, reduction, result)
    if open_elements is not None:
        slack = np.where(open_elements, np.inf, 0 if slack is None else slack)
    return result if slack is None else Latitude(result, slack)


def _trilu(opset: int, data: Array, k: Array | None = None, upper: int = 1) -> Array:
    return onnx.trilu(data, 0 if k is None else k, upper, opset=opset)


def _unversioned(function: Callable[..., Array]) -> Callable[..., Array]:
    def compute(_opset: int, *inputs: Array, **attributes: Any) -> Array:
        return function(*inputs, **attributes)

    return compute


_STRIDED = (("data", "begin", "end"), ("strides",))
_SIZED = (("data", "begin", "size"), ())

INDEXING = {
    "onnx.Slice": Operator(_slice, ("data", "starts", "ends"), ("axes", "steps")),
    "onnx.ScatterND": Operator(_scatter_nd, ("data", "indices", "updates"), (), ("reduction",)),
    "onnx.Trilu": Operator(_trilu, ("data",), ("k",), ("upper",)),
    "tensorflow.StridedSlice": Operator(
        _unversioned(tensorflow.strided_slice), *_STRIDED, Masks._fields
    ),
    "tensorflow.Slice": Operator(_unversioned(tensorflow.slice), *_SIZED),
    "mace.StridedSlice": Operator(
        _unversioned(mace.strided_slice), *_STRIDED, (*Masks._fields, "has_data_format")
    ),
    "mace.Slice": Operator(_unversioned(mace.slice), *_SIZED, ("has_data_format",)),
    "ngraph.Slice": Operator(
        _unversioned(ngraph.slice), ("data", "lower_bounds", "upper_bounds"), ("strides",)
    ),
}
