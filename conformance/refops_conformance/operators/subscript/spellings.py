"""`data[index]` and `data[index] = value`, in NumPy and in MindSpore."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import refops
from refops import UnspecifiedResult
from refops.arguments import values_like
from refops.dialects import mindspore
from refops.indexing import assignment
from refops.scatter import apply_writes
from refops.subscript import read_index
from refops_conformance.graph.subscript_text import INDEX_NAMES, subscript_of
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.assignments import WRITING
from refops_conformance.operators.shared.slice_lowering import SLICING
from refops_conformance.operators.shared.wrapping import writing
from refops_conformance.operators.subscript import draw, traits
from refops_conformance.operators.subscript.lowering import lower_getitem, lower_setitem
from refops_conformance.spec.record import (
    DATA,
    Input,
    Kind,
    Role,
    Spelling,
    named,
    require_size,
    without_opset,
)


def _within_limits(data: Array, subscript: tuple[Any, ...]) -> tuple[Any, ...]:
    require_size("what the subscript selects", refops.result_shape(data.shape, subscript))
    return subscript


def _index_tensors(op: str, _data: Array, *arrays: Array, index: str = "...") -> None:
    """MindSpore's "Tensor Index Support" allows a negative index in a list, not in a tensor."""
    for item in subscript_of(index, *arrays):
        if isinstance(item, np.ndarray) and (item.dtype.kind == "u" or (item < 0).any()):
            message = "an index tensor must have a signed dtype, and no negative element"
            raise UnspecifiedResult(f"{op}/index-tensor", message, None)


def _assignment(op: str, data: Array, value: Array, *arrays: Array, index: str = "...") -> None:
    """The same page calls a position that is assigned to twice nondeterministic."""
    _index_tensors(op, data, *arrays, index=index)
    entries = read_index(op, subscript_of(index, *arrays), data.shape)
    apply_writes(op, assignment(op, data, entries, value), "none")


_ARRAYS, _INDEX = named(Role.INDEX, *INDEX_NAMES, occurs="optional"), {"index": Kind.TEXT}


def _getitem(name: str, function: Callable[..., Array], **fields: Any) -> Spelling:
    def evaluate(data: Array, *arrays: Array, index: str = "...") -> Array:
        return function(data, _within_limits(data, subscript_of(index, *arrays)))

    return Spelling(
        name,
        without_opset(evaluate),
        (DATA, *_ARRAYS),
        _INDEX,
        generator=partial(draw.generator, False),
        opsets=(11, 13),
        traits=traits.traits,
        edits=traits.edits,
        title="Indexing",
        **fields,
    )


def _setitem(name: str, function: Callable[..., Array], **fields: Any) -> Spelling:
    def evaluate(data: Array, value: Array, *arrays: Array, index: str = "...") -> Array:
        subscript = _within_limits(data, subscript_of(index, *arrays))
        return function(data, subscript, values_like("setitem", "value", value, data))

    return Spelling(
        name,
        without_opset(evaluate),
        (DATA, Input("value"), *_ARRAYS),
        _INDEX,
        generator=partial(draw.generator, True),
        opsets=(11, 13),
        title="Indexed assignment",
        **writing(GETITEM, "value"),
        **fields,
    )


_READING = (*SLICING, "onnx.Gather", "onnx.GatherND", "onnx.NonZero", "onnx.Transpose")

GETITEM = _getitem("numpy.getitem", refops.getitem, lower=lower_getitem, lowers_to=_READING)
SETITEM = _setitem(
    "numpy.setitem", refops.setitem, lower=lower_setitem, lowers_to=(*WRITING, "onnx.Where")
)
MINDSPORE = (
    _getitem("mindspore.getitem", mindspore.getitem, exempt=_index_tensors),
    _setitem("mindspore.setitem", mindspore.setitem, exempt=_assignment),
)
