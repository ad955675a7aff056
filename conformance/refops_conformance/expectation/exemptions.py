"""Where a function of `refops` answers or refuses, but a runtime is not held to that."""

from collections.abc import Callable

import numpy as np

from refops import UnspecifiedResult
from refops.indexing import assignment
from refops.scatter import apply_writes
from refops.subscript import read_index
from refops_conformance.expectation.other_dialects import subscript_of
from refops_conformance.graph.tensors import Array

# Rules that need not be enforced: runtimes take such input, in the only meaning it could have.
TOLERATED_RULES = frozenset({"onnx.Trilu/k-rank"})


def _reduction_of_bool(
    op: str, data: Array, *_inputs: Array, reduction: str = "none", **_attributes: int
) -> None:
    """The schema allows bool, but defines no sum, product, maximum or minimum of it."""
    if reduction != "none" and data.dtype == bool:
        raise UnspecifiedResult(f"{op}/bool", f"the text gives bool no {reduction}", None)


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


# Each takes the op, inputs and attributes of a valid node, and may raise UnspecifiedResult.
EXEMPTIONS: dict[str, Callable[..., None]] = {
    "onnx.ScatterND": _reduction_of_bool,
    "onnx.ScatterElements": _reduction_of_bool,
    "mindspore.getitem": _index_tensors,
    "mindspore.setitem": _assignment,
}
