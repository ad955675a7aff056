"""GatherElements and ScatterElements in each dialect."""

from functools import partial
from typing import Any

import numpy as np

from refops.dialects import onnx, openvino
from refops.elements import element_positions
from refops.scatter import REDUCTIONS
from refops_conformance.graph.tensors import NUMBERS, Array
from refops_conformance.operators.elements import draw
from refops_conformance.operators.shared.index_traits import axis_of, axis_traits, tuple_traits
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.operators.shared.updates import (
    REDUCTION,
    reduce_writes,
    reduction_of_bool,
    reduction_traits,
)
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import (
    AXIS,
    DATA,
    INDICES,
    UPDATES,
    Answer,
    Kind,
    Precedence,
    Spelling,
    without_opset,
)
from refops_conformance.spec.traits import names_where_true


def _scatter(
    data: Array,
    indices: Array,
    updates: Array,
    axis: int = 0,
    reduction: str = "none",
    *,
    opset: int,
) -> Array | Answer:
    writes = onnx.scatter_elements_writes(data, indices, updates, axis, reduction, opset)
    return reduce_writes("onnx.ScatterElements", writes, reduction)


def _openvino(
    *inputs: Array, axis: int, reduction: str = "none", use_init_val: int = 1
) -> Array | Answer:
    given: Any = (*inputs, axis, reduction, use_init_val)
    return reduced(
        lambda: openvino.scatter_elements_update(*given),
        lambda: openvino.scatter_elements_update_writes(*given),
        REDUCTIONS.get(reduction, reduction),
    )


def _traits(call: Call) -> set[str]:
    """The plainest addresses element 1 of three."""
    data, indices, axis = call.inputs["data"], call.inputs["indices"], axis_of(call)
    places = element_positions("", data, indices, axis)
    shorter = [n < size for n, size in zip(indices.shape, data.shape, strict=True)]
    return names_where_true(
        negative_index=(indices < 0).any(),
        int32_indices=indices.dtype == np.int32,
        smaller_indices=any(shorter[:axis] + shorter[axis + 1 :]),
        longer_indices=indices.shape[axis] > data.shape[axis],
        no_initial_value=call.attribute("use_init_val") == 0,
    ).union(tuple_traits((data.size,), places[:, None]), axis_traits(call), reduction_traits(call))


_reading = partial(Spelling, inputs=(DATA, INDICES), attributes=AXIS, least_rank=1, traits=_traits)
_writing = partial(_reading, inputs=(DATA, INDICES, UPDATES))

GATHER_ELEMENTS = _reading(
    "onnx.GatherElements",
    onnx.gather_elements,
    rule="The result has the shape of the indices. Each index replaces one coordinate of its "
    "own position, and counts from the back if negative. (ONNX GatherElements 13)",
    generator=draw.gather_generator,
    in_numpy=lambda _data, _indices, axis=0: f"np.take_along_axis(data, indices, {axis})",
)
SCATTER_ELEMENTS = _writing(
    "onnx.ScatterElements",
    _scatter,
    attributes=AXIS | REDUCTION,
    rule="Copy the data. Each update goes to its own position with one coordinate replaced "
    "by its index. Under a reduction every update counts. (ONNX ScatterElements 29)",
    attribute_since={"reduction": 16},
    exempt=reduction_of_bool,
    generator=draw.scatter_generator,
    aliases=("scatter",),
)


SCATTER = _writing(
    "onnx.Scatter",
    onnx.scatter,
    rule="ScatterElements without a reduction, up to opset 10. (ONNX Scatter 9)",
    generator=draw.scatter_generator,
    opsets=(9, 10),
    precedence=Precedence.LAYOUT,
)
OPENVINO_GATHER = _reading(
    "openvino.GatherElements",
    without_opset(openvino.gather_elements),
    rule="The result has the shape of the indices. Each index replaces one coordinate of its "
    "own position, and counts from the back if negative. (OpenVINO GatherElements-6)",
    required_attributes=("axis",),
    generator=draw.openvino_gather_generator,
)
OPENVINO_SCATTER = _writing(
    "openvino.ScatterElementsUpdate",
    without_opset(_openvino),
    attributes=AXIS | REDUCTION | {"use_init_val": Kind.INTEGER},
    rule="Each update goes to its own position with one coordinate replaced by its index. A "
    "reduction takes in every update, and the data unless use_init_val is false. The mean of "
    "integers is rounded down. (OpenVINO ScatterElementsUpdate-12)",
    required_attributes=("axis",),
    generator=draw.openvino_scatter_generator,
    dtypes=(*NUMBERS, "bool"),
    phrases={"no_initial_value": "the data left out of the reduction"},
    aliases=("scatter", "scatterelements"),
)
