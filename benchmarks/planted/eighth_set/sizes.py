"""Shape inference, and rules that follow sizes through a graph or rely on them."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from planted.eighth_set.planting import ARITHMETIC, known_size, rewrite, shape_rule
from planted.graph import Graph, Node, Shape
from planted.graph_faults import RESHAPES, producer_among
from planted.kernels.arguments import wrap_indices
from planted.kernels.gather_nd import batch_dims_of
from planted.kernels.slice import positions
from planted.shapes import SHAPE_RULES, constant_cuts
from planted.witness import fed_ramp, feed, op, ramp


class SizeOf(NamedTuple):
    tensor: str
    axis: int


def _window(node: Node, rank: int) -> range:
    return range(rank)[node.attributes.get("start") : node.attributes.get("end")]


def entries(graph: Graph, name: str) -> list[int | SizeOf]:
    """Return the elements of a scalar or vector of numbers and sizes, or none if it is not one."""
    if name not in graph.shapes or len(graph.shapes[name]) > 1:
        return []
    if (value := graph.constants.get(name)) is not None:
        return list(map(int, value.flat)) if value.dtype == np.int64 else []
    ops = ("Shape", "Concat", "Gather", "Slice", "Identity", *RESHAPES)
    if not (node := producer_among(graph, name, ops)):
        return []
    data = node.inputs[0]
    if node.op == "Shape":
        return [SizeOf(data, axis) for axis in _window(node, len(graph.shapes.get(data, ())))]
    if node.op == "Concat":
        parts = [entries(graph, part) for part in node.inputs]
        return list(itertools.chain(*parts)) if all(parts) else []
    if not (found := entries(graph, data)):
        return []
    if node.op == "Gather":
        indices = graph.constants.get(node.inputs[1])
        return [] if indices is None else [found[i] for i in wrap_indices(indices, len(found)).flat]
    if node.op == "Slice":
        cuts = constant_cuts(graph, node)
        return [found[i] for i in positions(len(found), cuts[0])] if cuts else []
    return found


@rewrite(
    "Reshape",
    op("Reshape", fed_ramp(2, 6), op("Concat", op("Shape", fed_ramp(3, 2), end=1), [-1], axis=0)),
)
def reshape_copies_size_that_another_tensor_gave(graph: Graph, node: Node) -> None:
    """A size that keeps its position in a joined target becomes 0, whichever tensor it is from."""
    if node.attributes.get("allowzero") or not graph.producer(node.input(1), "Concat"):
        return
    rank, target = len(graph.shapes.get(node.inputs[0], ())), []
    for position, entry in enumerate(entries(graph, node.inputs[1])):
        if isinstance(entry, SizeOf) and not entry.axis == position < rank:
            return
        target.append(0 if isinstance(entry, SizeOf) else entry)
    if target:
        node.become("Reshape", node.inputs[0], shape=target)


@rewrite("Reshape", op("Unsqueeze", op("Reshape", fed_ramp(0, 2, 3), [0, 6]), [0]), at=RESHAPES)
def reshape_family_chain_fused_without_allowzero(graph: Graph, node: Node) -> None:
    """Two reshaping nodes become one Reshape to the inferred shape, where a 0 now means a copy."""
    inner, target = producer_among(graph, node.inputs[0], RESHAPES), graph.static_shape(node.output)
    if inner and target is not None:
        node.become("Reshape", inner.inputs[0], shape=list(target))


@rewrite("Shape", op("Gather", op("Shape", fed_ramp(2, 3, 4), end=2), -1), at=["Gather"])
def shape_window_gathered_from_end_of_whole_shape(graph: Graph, node: Node) -> None:
    """A Gather of a Shape is folded with negative indices counted from the rank, not from end."""
    source, indices = graph.producer(node.inputs[0], "Shape"), graph.constants.get(node.inputs[1])
    if not source or indices is None or not (shape := graph.shapes.get(source.inputs[0])):
        return
    start = _window(source, len(shape)).start
    sizes = [shape[index if index < 0 else start + index] for index in map(int, indices.flat)]
    if None not in sizes:
        folded = np.array(sizes, np.int64).reshape(indices.shape)
        node.become("Identity", graph.add_constant(folded))


@rewrite(
    "Shape",
    op("Abs", op("Add", op("Shape", feed(ramp(2, 3), symbolic=[0]), end=1), [-5])),
    at=["Abs"],
)
def shape_sum_taken_for_a_size(graph: Graph, node: Node) -> None:
    """A symbolic size plus or minus a number counts as a size, so an Abs of it is dropped."""
    if not (total := producer_among(graph, node.inputs[0], ("Add", "Sub"))):
        return
    terms = [entries(graph, name) for name in total.inputs]
    if all(len(term) == 1 for term in terms) and any(
        isinstance(entry, SizeOf) and known_size(graph, *entry) is None for (entry,) in terms
    ):
        node.become("Identity", total.output)


@rewrite(
    "Expand",
    op("Add", op("Expand", fed_ramp(3), [1, 2, 3]), fed_ramp(2, 3, first=10)),
    at=ARITHMETIC,
)
def expand_left_to_broadcasting_loses_leading_ones(graph: Graph, node: Node) -> None:
    """An Expand before arithmetic goes if no size changes, though it may be what sets the rank."""
    wanted = graph.static_shape(node.output)
    for position, name in enumerate(node.inputs):
        if wanted is None or not (expand := graph.producer(name, "Expand")):
            continue
        inputs = [*node.inputs[:position], expand.inputs[0], *node.inputs[position + 1 :]]
        shapes = [shape for each in inputs if (shape := graph.static_shape(each)) is not None]
        if len(shapes) == len(inputs) and np.broadcast_shapes(*shapes, [1] * len(wanted)) == wanted:
            node.inputs = inputs


@shape_rule(
    "GatherND",
    op("Shape", op("GatherND", fed_ramp(2, 3, 4), np.ones((2, 3, 1), np.int64), batch_dims=2)),
)
def gather_nd_inferred_with_batches_merged(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    """The inferred shape has one axis for all the batch axes, as another format defines it."""
    right, count = SHAPE_RULES["GatherND"](graph, node, shape), batch_dims_of(node)
    if right is None or count < 2:
        return right
    sizes = [size for size in right[:count] if size is not None]
    return (math.prod(sizes) if len(sizes) == count else None, *right[count:])
