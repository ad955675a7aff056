"""ONNX's indexing operators, as nodes: the oracle's answer and the tolerance around it."""

import math

import numpy as np

from refops.dialects import onnx
from refops.scatter import Writes
from refops.selection import clamps_differ
from refops_conformance.graph import MOST_ELEMENTS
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
    Operator,
    indices_named,
    integers_named,
    lists_named,
    require_size,
)

# The one corner in which the text and the common runtimes disagree.
DISPUTED_RULE = "onnx.Slice/backward-start-before-the-front"
DISPUTE = "walking back from before the front keeps element 0 in ONNX, and none in NumPy"


def _slice(
    opset: int,
    data: Array,
    starts: Array,
    ends: Array,
    axes: Array | None = None,
    steps: Array | None = None,
) -> Array | Answer:
    result = onnx.slice(data, starts, ends, axes, steps, opset=opset)
    return with_disputed_clamp(result, data, starts, ends, axes, steps)


def with_disputed_clamp(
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


def _scatter_nd(
    opset: int, data: Array, indices: Array, updates: Array, reduction: str | None = None
) -> Array | Answer:
    op, how = "onnx.ScatterND", _reduction("onnx.ScatterND", opset, reduction)
    return _reduce(op, onnx.scatter_nd_writes(data, indices, updates, how, opset), how)


def _scatter_elements(
    opset: int,
    data: Array,
    indices: Array,
    updates: Array,
    axis: int = 0,
    reduction: str | None = None,
) -> Array | Answer:
    op, how = "onnx.ScatterElements", _reduction("onnx.ScatterElements", opset, reduction)
    return _reduce(op, onnx.scatter_elements_writes(data, indices, updates, axis, how, opset), how)


def _reduction(op: str, opset: int, reduction: str | None) -> str:
    if reduction is None:
        return "none"
    onnx.require_opset(op, "the attribute reduction", opset, 16)
    return reduction


def _reduce(op: str, writes: Writes, reduction: str) -> Array | Answer:
    return reduced(lambda: onnx.reduce_writes(op, writes, reduction), lambda: writes, reduction)


def _gather(opset: int, data: Array, indices: Array, axis: int = 0) -> Array:
    if indices.size * data.size > MOST_ELEMENTS and -data.ndim <= axis < data.ndim:
        require_size("the result of Gather", [indices.size, data.size // data.shape[axis]])
    return onnx.gather(data, indices, axis, opset=opset)


def _gather_nd(opset: int, data: Array, indices: Array, batch_dims: int | None = None) -> Array:
    if batch_dims is not None:
        onnx.require_opset("onnx.GatherND", "the attribute batch_dims", opset, 12)
    block = data.shape[(batch_dims or 0) + sum(indices.shape[-1:]) :]
    require_size("the result of GatherND", [math.prod(indices.shape[:-1]), *block])
    return onnx.gather_nd(data, indices, batch_dims or 0, opset=opset)


def _gather_elements(opset: int, data: Array, indices: Array, axis: int = 0) -> Array:
    return onnx.gather_elements(data, indices, axis, opset=opset)


def _trilu(opset: int, data: Array, k: Array | None = None, upper: int = 1) -> Array:
    return onnx.trilu(data, 0 if k is None else k, upper, opset=opset)


ONNX_OPERATORS = {
    "onnx.Slice": Operator(
        _slice,
        DATA | lists_named("starts", "ends"),
        lists_named("axes", "steps"),
        rule="Add the axis length once to a negative start or end. With a positive step, clamp "
        "both to [0, length]; with a negative step, clamp the start to [0, length - 1] and "
        "the end to [-1, length - 1]. Walk from the start up to, but not including, the "
        "end. (ONNX Slice 13)",
    ),
    "onnx.ScatterND": Operator(
        _scatter_nd,
        BY_TUPLES | UPDATES,
        {},
        REDUCTION,
        rule="Copy the data. For each index tuple, count negative entries from the back, and "
        "overwrite the addressed block or combine it with the update. Under a reduction "
        "every update counts, also where tuples repeat. (ONNX ScatterND 29)",
    ),
    "onnx.ScatterElements": Operator(
        _scatter_elements,
        BY_INDICES | UPDATES,
        {},
        AXIS | REDUCTION,
        rule="Copy the data. Each update goes to its own position with one coordinate replaced "
        "by its index. Under a reduction every update counts. (ONNX ScatterElements 29)",
    ),
    "onnx.Trilu": Operator(
        _trilu,
        DATA,
        indices_named("k"),
        integers_named("upper"),
        least_rank=2,
        rule="On the last two axes keep an element if its column minus its row is at least k "
        "(upper, the default) or at most k (lower), and write zero elsewhere. (ONNX Trilu "
        "14)",
    ),
    "onnx.Gather": Operator(
        _gather,
        BY_INDICES,
        {},
        AXIS,
        rule="Put the axes of the indices in the place of the indexed axis. A negative index "
        "counts from the back. (ONNX Gather 13)",
    ),
    "onnx.GatherND": Operator(
        _gather_nd,
        BY_TUPLES,
        {},
        integers_named("batch_dims"),
        rule="Each index tuple addresses a block within its own batch. A negative entry counts "
        "from the back. (ONNX GatherND 29)",
    ),
    "onnx.GatherElements": Operator(
        _gather_elements,
        BY_INDICES,
        {},
        AXIS,
        rule="The result has the shape of the indices. Each index replaces one coordinate of its "
        "own position, and counts from the back if negative. (ONNX GatherElements 13)",
    ),
}
