"""StridedSlice in each dialect, and TensorFlow's assignment to one."""

from functools import partial
from typing import Any

import refops
from refops.dialects import mace, mindspore, openvino, tensorflow
from refops.strided_slice import Item, Masks, tensorflow_items
from refops_conformance.graph.subscript_text import index_text
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.assignments import WRITING, assign, numbered
from refops_conformance.operators.shared.slice_lowering import lowered_as
from refops_conformance.operators.shared.wrapping import writing
from refops_conformance.operators.strided_slice import draw, traits
from refops_conformance.spec.record import (
    DATA,
    Input,
    Kind,
    Precedence,
    Role,
    Spelling,
    named,
    without_opset,
)
from refops_conformance.spec.writer import Writer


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


def _lower_update(writer: Writer) -> str:
    targets = refops.strided_slice(numbered(writer), *writer.arrays[1:4], **writer.attributes)
    return assign(writer, 4, targets)


def _in_numpy(_data: Array, *lists: Any, **masks: Any) -> str:
    return f"data[{index_text(refops.index_from_masks(*lists, **masks))}]"


_BOUNDS = (DATA, *named(Role.LIST, "begin", "end"))
_INPUTS = (*_BOUNDS, Input("strides", Role.LIST, "optional"))
_MASKS = dict.fromkeys(Masks._fields, Kind.MASK)
_strided = partial(
    Spelling, inputs=_INPUTS, attributes=_MASKS, traits=traits.traits, edits=traits.edits
)

STRIDED_SLICE = _strided(
    "tensorflow.StridedSlice",
    without_opset(tensorflow.strided_slice),
    generator=draw.generator,
    opsets=(11, 13),
    in_numpy=_in_numpy,
    **lowered_as(_tensorflow_strided),
)
OPENVINO = _strided(
    "openvino.StridedSlice",
    without_opset(openvino.strided_slice),
    generator=draw.openvino_generator,
)
MINDSPORE = _strided(
    "mindspore.StridedSlice",
    without_opset(mindspore.strided_slice),
    generator=draw.native_generator,
)
UPDATE = Spelling(
    "tensorflow.TensorStridedSliceUpdate",
    without_opset(tensorflow.tensor_strided_slice_update),
    (*_BOUNDS, Input("strides", Role.LIST), Input("value")),
    _MASKS,
    generator=draw.update_generator,
    opsets=(11, 13),
    aliases=("stridedsliceupdate",),
    lower=_lower_update,
    lowers_to=WRITING,
    **writing(STRIDED_SLICE, "value"),
)
MACE = Spelling(
    "mace.StridedSlice",
    without_opset(mace.strided_slice),
    _INPUTS,
    _MASKS | {"has_data_format": Kind.INTEGER},
    precedence=Precedence.UNCHECKED,
    runs_with=STRIDED_SLICE.name,
    **lowered_as(_mace_strided),
)
