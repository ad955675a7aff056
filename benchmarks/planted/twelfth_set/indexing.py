"""Rules over the operators that read or write by index, mask or diagonal."""

import numpy as np

from planted.eleventh_set.planting import axis_in, transposed
from planted.graph import Graph, Node
from planted.graph_faults import insert_on, is_private
from planted.kernels.slice import Cut
from planted.passes import become_slice
from planted.twelfth_set.planting import rewrite
from planted.witness import fed_ramp, feed, op

_MATRIX = fed_ramp(3, 4)


@rewrite("Gather", op("Gather", _MATRIX, op("Range", -2, 0, 1), axis=1))
def gather_by_range_made_slice_though_range_reaches_zero(graph: Graph, node: Node) -> None:
    """A Gather by a rising Range becomes a Slice of its bounds, even from below zero up to it."""
    counter, axis = graph.producer(node.inputs[1], "Range"), axis_in(graph, node)
    if counter is None or axis is None or not set(counter.inputs) <= graph.constants.keys():
        return
    start, limit, step = (int(graph.constants[name]) for name in counter.inputs)
    if step > 0 and start < limit:
        become_slice(graph, node, node.inputs[0], [Cut(start, limit, axis, step)])


@rewrite("Gather", op("Gather", op("Transpose", fed_ramp(2, 3, 4), perm=[2, 0, 1]), 1, axis=1))
def gather_of_scalar_before_transpose_drops_wrong_entry(graph: Graph, node: Node) -> None:
    """A scalar Gather moves before a Transpose, whose order loses the entry at the mapped axis."""
    source, axis = transposed(graph, node.inputs[0]), axis_in(graph, node)
    if source is None or axis is None or graph.shapes.get(node.inputs[1]) != ():
        return
    data, perm = source
    picked = graph.insert_before(node, "Gather", data, node.inputs[1], axis=perm[axis])
    rest = [each for position, each in enumerate(perm) if position != perm[axis]]
    node.become("Transpose", picked.output, perm=[sorted(rest).index(each) for each in rest])


@rewrite("GatherND", op("Neg", op("GatherND", _MATRIX, [[2], [0], [1]], batch_dims=1)))
def gather_nd_of_constant_singles_lowered_without_its_batch(graph: Graph, node: Node) -> None:
    """GatherND by constant tuples of one index becomes a Gather, which crosses the batches."""
    tuples = graph.constants.get(node.inputs[1])
    if tuples is not None and tuples.shape[-1:] == (1,):
        indices = graph.add_constant(tuples[..., 0])
        node.become("Gather", node.inputs[0], indices, axis=node.attributes.get("batch_dims", 0))


def _is_zeros(graph: Graph, name: str) -> bool:
    if filler := graph.producer(name, "ConstantOfShape"):
        return not np.any(filler.attributes.get("value", 0))
    return name in graph.constants and not graph.constants[name].any()


@rewrite(
    "ScatterElements",
    op(
        "Add",
        fed_ramp(4),
        op("ScatterElements", np.zeros(4, np.float32), [2, 2], fed_ramp(2), reduction="max"),
    ),
    at=["Add"],
)
def scatter_into_zeros_absorbs_add_whatever_it_reduces_by(graph: Graph, node: Node) -> None:
    """Adding a scatter into zeros becomes a scatter that adds, whichever reduction it had."""
    for name, other in (node.inputs, node.inputs[::-1]):
        scatter = graph.producer(name, "ScatterElements") or graph.producer(name, "ScatterND")
        shape = graph.static_shape(name)
        if scatter is None or shape is None or shape != graph.static_shape(other):
            continue
        if node.opset >= 16 and is_private(graph, name) and _is_zeros(graph, scatter.inputs[0]):
            attributes = {**scatter.attributes, "reduction": "add"}
            node.become(scatter.op, other, *scatter.inputs[1:], **attributes)
            return


@rewrite("Where", op("Where", [True], op("Neg", fed_ramp(1, 4)), _MATRIX))
def where_of_uniform_mask_forgets_shape_of_unchosen_side(graph: Graph, node: Node) -> None:
    """A uniform mask leaves one side expanded to the mask's shape, but not to the other side's."""
    mask = graph.constants.get(node.inputs[0])
    if mask is not None and mask.size and mask.all() == mask.any():
        target = graph.add_constant(np.array(mask.shape, np.int64))
        node.become("Expand", node.inputs[1 if mask.all() else 2], target)


@rewrite("Trilu", op("Trilu", op("Transpose", _MATRIX, perm=[1, 0]), feed(1)))
def trilu_lifted_over_matrix_transpose_keeps_sign_of_k(graph: Graph, node: Node) -> None:
    """Trilu moves before a swap of the last two axes with its side flipped, but not its offset."""
    source = transposed(graph, node.inputs[0])
    if source is None:
        return
    data, perm = source
    if perm[-2:] == [len(perm) - 1, len(perm) - 2]:
        node.attributes["upper"] = int(not node.attributes.get("upper", 1))
        node.become("Transpose", insert_on(graph, node, node, data), perm=perm)
