"""Gather and GatherND in each dialect."""

import math
from functools import partial

from refops.arguments import element_limit
from refops.dialects import onnx, openvino, tensorflow
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.gather import draw
from refops_conformance.operators.shared.index_traits import (
    axis_of,
    axis_traits,
    is_inside,
    outside_traits,
    tuple_traits,
)
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import (
    AXIS,
    DATA,
    INDICES,
    TUPLES,
    Kind,
    Precedence,
    Spelling,
    require_size,
    without_opset,
)
from refops_conformance.spec.traits import at_least, names_where_true

_BATCH_DIMS = {"batch_dims": Kind.AXIS}


def _gather(data: Array, indices: Array, axis: int = 0, *, opset: int) -> Array:
    most = element_limit.get()
    if indices.size * data.size > most and -data.ndim <= axis < data.ndim:
        require_size("the result of Gather", [indices.size, data.size // data.shape[axis]], most)
    return onnx.gather(data, indices, axis, opset=opset)


def _gather_nd(data: Array, indices: Array, batch_dims: int = 0, *, opset: int) -> Array:
    block = data.shape[batch_dims + sum(indices.shape[-1:]) :]
    require_size("the result of GatherND", [math.prod(indices.shape[:-1]), *block])
    return onnx.gather_nd(data, indices, batch_dims, opset=opset)


def _traits(call: Call) -> set[str]:
    """The plainest takes `[1]` on the first axis."""
    indices, length = call.inputs["indices"], call.data.shape[axis_of(call)]
    spelled, outside = call.attribute("batch_dims", 0), outside_traits(indices, length)
    batch = spelled + indices.ndim * (spelled < 0)
    return names_where_true(
        scalar_index=indices.ndim == batch,
        batched=batch,
        negative_batch_dims=spelled < 0,
    ).union(
        outside,
        tuple_traits((length,), indices[is_inside(indices, length)].reshape(-1, 1))
        - ({"no_tuples"} if outside else set()),
        axis_traits(call),
        at_least("batch_dims", batch),
        at_least("indices_rank", indices.ndim - batch),
    )


def _nd_traits(call: Call) -> set[str]:
    """The plainest takes `[[1]]`, without batches."""
    data, indices = call.inputs["data"], call.inputs["indices"]
    batch, depth = call.attribute("batch_dims", 0), indices.shape[-1]
    return names_where_true(
        batched=batch, blocks=batch + depth < data.ndim, indices_rank_one=indices.ndim == batch + 1
    ).union(
        tuple_traits(data.shape[batch : batch + depth], indices),
        at_least("batch_dims", batch),
        at_least("indices_rank", indices.ndim - batch) - {"indices_rank>=2"},
    )


def _tuples(_data: Array, indices: Array, batch_dims: int = 0) -> str:
    where = ", ".join(f"indices[..., {i}]" for i in range(indices.shape[-1]))
    return f"data[{where}]" + (f" in each batch of {batch_dims} axes" if batch_dims else "")


_on_axis = partial(Spelling, inputs=(DATA, INDICES), attributes=AXIS, least_rank=1, traits=_traits)
_by_tuples = partial(Spelling, inputs=(DATA, TUPLES), least_rank=1, traits=_nd_traits)

GATHER = _on_axis(
    "onnx.Gather",
    _gather,
    rule="Put the axes of the indices in the place of the indexed axis. A negative index "
    "counts from the back. (ONNX Gather 13)",
    generator=draw.generator,
    opsets=(9, 11, 13),
    precedence=Precedence.LOOKUP,
    in_numpy=lambda _data, _indices, axis=0: f"np.take(data, indices, {axis})",
)
GATHER_ND = _by_tuples(
    "onnx.GatherND",
    _gather_nd,
    attributes=_BATCH_DIMS,
    rule="Each index tuple addresses a block within its own batch. A negative entry counts "
    "from the back. (ONNX GatherND 29)",
    attribute_since={"batch_dims": 12},
    generator=draw.nd_generator,
    in_numpy=_tuples,
)
TENSORFLOW = _on_axis(
    "tensorflow.GatherV2",
    without_opset(tensorflow.gather),
    attributes=AXIS | _BATCH_DIMS,
    function=tensorflow.gather,
    generator=draw.tensorflow_generator,
    aliases=("gather",),
)
TENSORFLOW_ND = _by_tuples(
    "tensorflow.GatherNd",
    without_opset(tensorflow.gather_nd),
    generator=draw.tensorflow_nd_generator,
)
OPENVINO = _on_axis(
    "openvino.Gather",
    without_opset(openvino.gather),
    attributes=AXIS | _BATCH_DIMS,
    rule="In each batch, put the other axes of the indices in the place of the indexed axis. A "
    "negative index counts from the back, and one out of range reads zeros. (OpenVINO Gather-8)",
    required_attributes=("axis",),
    generator=draw.openvino_generator,
    phrases={
        "negative_batch_dims": "a negative batch_dims",
        "index_beyond_int32": "an index beyond int32",
        "index_outside": "an index out of range",
    },
)
OPENVINO_ND = _by_tuples(
    "openvino.GatherND",
    without_opset(openvino.gather_nd),
    attributes=_BATCH_DIMS,
    rule="Each index tuple addresses a block within its own batch. A negative entry counts "
    "from the back. (OpenVINO GatherND-8)",
    generator=draw.openvino_nd_generator,
)
