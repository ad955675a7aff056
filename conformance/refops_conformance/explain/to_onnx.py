"""A subscript as ONNX nodes that are right at every length of an open dim."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from refops import index_from_masks
from refops.subscript import read_index
from refops_conformance.evaluate.trial import with_attributes
from refops_conformance.explain.open_dims import result_dims
from refops_conformance.explain.question import Question, question_of
from refops_conformance.graph import DEFAULT_OPSET, NEWEST_OPSET, Graph, Node, Port, UsageError
from refops_conformance.graph.bodies import renamed
from refops_conformance.graph.tensors import DTYPES
from refops_conformance.operators.shared.stand_ins import NO_OP
from refops_conformance.operators.subscript.lowering import add_subscript
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.writer import Writer

if TYPE_CHECKING:
    import onnx

_OLDEST_OPSET = 11  # the first with negative indices and GatherND


def to_onnx(
    index: Any = ...,
    *,
    shape: Sequence[int | str | None],
    dtype: str = "float32",
    opset: int = DEFAULT_OPSET,
    **strided_slice: Any,
) -> "onnx.ModelProto":
    """Return a model that computes `y = x[index]`. In `shape`, a name or None is any length.

    In place of `index`, it takes the arguments of `refops.strided_slice` as keywords.
    """
    from refops_conformance.backends.onnx_model import to_model

    if strided_slice and index is not ...:
        raise UsageError("give either an index, or begin and end")
    if dtype not in DTYPES:
        raise UsageError(f"dtype is {dtype!r}; use one of {', '.join(DTYPES)}")
    oldest = 13 if dtype == "bfloat16" else _OLDEST_OPSET
    if opset not in range(oldest, NEWEST_OPSET + 1):
        raise UsageError(f"opset is {opset!r}; it must be from {oldest} to {NEWEST_OPSET}")
    index = index_from_masks(**strided_slice) if strided_slice else index
    dims = tuple(int(dim) if isinstance(dim, np.integer) else dim for dim in shape)
    graph = graph_of(
        question_of(dims, index if isinstance(index, tuple) else (index,)), dtype, opset
    )
    return to_model(graph._replace(nodes=tuple(with_attributes(graph, n) for n in graph.nodes)))


def graph_of(question: Question, dtype: str = "float32", opset: int = DEFAULT_OPSET) -> Graph:
    """The nodes form a chain from `x` to `y`."""
    builder, getitem = GraphBuilder(opset), Node("numpy.getitem", ("x",), ("y",))
    # The lowering reads only the data's shape, which may be one that no array can have.
    writer = Writer(builder, getitem, [SimpleNamespace(shape=question.shape)], question.open_axes)
    entries = read_index("", question.written)
    arrays = [("", entry) for entry in entries if isinstance(entry, np.ndarray)]
    result = add_subscript(writer, question.subscript, arrays)
    graph = builder.case(result if builder.nodes else builder.add(NO_OP, "x")).graph
    names = {node.output: f"step{n}" for n, node in enumerate(graph.nodes, 1)}
    return graph._replace(
        nodes=renamed(graph.nodes, names | {graph.nodes[-1].output: "y"}),
        inputs=(Port("x", dtype, question.dims),),
        outputs=(Port("y", dtype, result_dims(question.dims, question.subscript)),),
    )
