"""Rules that move Transposes through a graph, and rules that merge changes of shape."""

import math

import numpy as np

from planted.eleventh_set.planting import axis_in, rewrite, transposed
from planted.graph import Graph, Node
from planted.graph_faults import insert_on
from planted.kernels.arguments import wrap_axes
from planted.shapes import constant_list
from planted.witness import fed_ramp, op

_BOX, _CUBE, _MATRIX = fed_ramp(2, 3, 4), fed_ramp(2, 2, 2), fed_ramp(3, 4)
_SHARED_AXES = np.array([0])
# By the order of the six axes: the mode, and where the two block sizes stand among them.
_SHUFFLES: dict[tuple[int, ...], tuple[str, int]] = {
    (0, 3, 4, 1, 5, 2): ("DCR", 1),
    (0, 1, 4, 2, 5, 3): ("CRD", 2),
}


@rewrite(
    "Slice",
    op("Slice", op("Transpose", _MATRIX), [1], [3], _SHARED_AXES),
    op("Slice", _MATRIX, [0], [2], _SHARED_AXES),
)
def slice_before_transpose_remaps_axes_for_every_reader(graph: Graph, node: Node) -> None:
    """A Slice moves before a Transpose by rewriting its axes in place, for other readers too."""
    source, name = transposed(graph, node.inputs[0]), node.input(3)
    if source is None or name not in graph.constants or node.inputs.count(name) > 1:
        return
    data, perm = source
    axes = graph.constants[name]
    graph.constants[name] = np.array(perm, axes.dtype)[axes]
    node.become("Transpose", insert_on(graph, node, node, data), perm=perm)


@rewrite("Pad", op("Pad", op("Transpose", _MATRIX), [1, 0], None, [0]))
def pad_before_transpose_leaves_axes_input_unmapped(graph: Graph, node: Node) -> None:
    """A Pad moves before a Transpose with full pads permuted, but a list of axes left as it was."""
    source, pads = transposed(graph, node.inputs[0]), graph.constants.get(node.input(1))
    if source is None or pads is None:
        return
    data, perm = source
    if pads.size == 2 * len(perm):
        node.inputs[1] = graph.add_constant(pads.reshape(2, -1)[:, np.argsort(perm)].reshape(-1))
    node.become("Transpose", insert_on(graph, node, node, data), perm=perm)


@rewrite(
    "Concat",
    op(
        "Concat",
        op("Transpose", _CUBE, perm=[1, 2, 0]),
        op("Transpose", fed_ramp(2, 2, 2, first=10), perm=[1, 2, 0]),
        axis=0,
    ),
)
def concat_lifted_over_transposes_maps_axis_backwards(graph: Graph, node: Node) -> None:
    """Equal Transposes move behind their Concat, whose axis goes through the inverse order."""
    sources = [source for name in node.inputs if (source := transposed(graph, name))]
    axis = axis_in(graph, node)
    if len(sources) != len(node.inputs) or len(sources) < 2 or axis is None:
        return
    perm = sources[0][1]
    if all(other == perm for _, other in sources):
        operands = (data for data, _ in sources)
        joined = graph.insert_before(node, "Concat", *operands, axis=perm.index(axis))
        node.become("Transpose", joined.output, perm=perm)


@rewrite(
    "Transpose",
    op("Reshape", op("Transpose", fed_ramp(2, 1, 3), perm=[1, 0, 2]), [3, 2, 1]),
    at=["Reshape"],
)
def transpose_merged_with_reshape_by_matching_sizes(graph: Graph, node: Node) -> None:
    """A Reshape that moves axes of size 1 joins a Transpose, even if other sizes change places."""
    source = transposed(graph, node.inputs[0])
    before, after = graph.static_shape(node.inputs[0]), graph.static_shape(node.output)
    if source is None or before is None or after is None:
        return
    if 1 in before and sorted(before) == sorted(after):
        data, perm = source
        unused = list(range(len(before)))
        merged = []
        for size in after:
            axis = next(each for each in unused if before[each] == size)
            unused.remove(axis)
            merged.append(perm[axis])
        node.become("Transpose", data, perm=merged)


@rewrite(
    "DepthToSpace",
    op(
        "Reshape",
        op(
            "Transpose",
            op("Reshape", fed_ramp(1, 4, 2, 3), [1, 1, 2, 2, 2, 3]),
            perm=[0, 1, 4, 2, 5, 3],
        ),
        [1, 1, 2, 12],
    ),
    at=["Reshape"],
)
def depth_to_space_fused_without_checking_last_sizes(graph: Graph, node: Node) -> None:
    """A pixel shuffle is fused if its last Reshape has the right batch and depth, at any height."""
    source = transposed(graph, node.inputs[0])
    opening = source and graph.producer(source[0], "Reshape")
    if source is None or opening is None or tuple(source[1]) not in _SHUFFLES:
        return
    image, cells, result = (
        graph.static_shape(name) or () for name in (opening.inputs[0], opening.output, node.output)
    )
    if (len(image), len(cells), len(result)) != (4, 6, 4) or 0 in image:
        return
    mode, at = _SHUFFLES[tuple(source[1])]
    block = cells[at]
    opens = cells[at + 1] == block and (cells[0], *cells[4:]) == (image[0], *image[2:])
    if opens and result[:2] == (image[0], image[1] // block**2):
        node.become("DepthToSpace", opening.inputs[0], blocksize=block, mode=mode)


@rewrite("Reshape", op("Reshape", op("Reshape", fed_ramp(2, 0), [-1]), [0, 3], allowzero=1))
def reshapes_merged_keep_allowzero_of_the_first(graph: Graph, node: Node) -> None:
    """Two Reshapes become one with the target of the second and the attributes of the first."""
    inner, target = graph.producer(node.inputs[0], "Reshape"), graph.constants.get(node.input(1))
    if inner and target is not None and (target.all() or node.attributes.get("allowzero")):
        node.become("Reshape", inner.inputs[0], node.inputs[1], **inner.attributes)


@rewrite("Flatten", op("Flatten", _BOX, axis=1), op("Flatten", _BOX, axis=2))
def flatten_lowered_to_reshape_names_target_after_input(graph: Graph, node: Node) -> None:
    """The target of a lowered Flatten is named after its input, so a second Flatten replaces it."""
    data, axis = node.inputs[0], node.attributes.get("axis", 1)
    shape = graph.static_shape(data)
    if shape is not None and 0 not in shape:
        name = f"<target for {data}>"
        graph.constants[name] = np.array([math.prod(shape[:axis]), -1], np.int64)
        node.become("Reshape", data, name)


@rewrite("Unsqueeze", op("Unsqueeze", op("Unsqueeze", _MATRIX, [1]), [0, 2]))
def unsqueezes_merged_shift_axes_in_one_step(graph: Graph, node: Node) -> None:
    """An earlier new axis moves by the later ones up to its old place, not up to its new place."""
    inner, shape = graph.producer(node.inputs[0], "Unsqueeze"), graph.shapes.get(node.inputs[0])
    if inner is None or shape is None:
        return
    first, second = constant_list(graph, inner, "axes"), constant_list(graph, node, "axes")
    if first is not None and second is not None:
        later = wrap_axes(second, len(shape) + len(second))
        moved = [n + sum(each <= n for each in later) for n in wrap_axes(first, len(shape))]
        node.become("Unsqueeze", inner.inputs[0], axes=sorted(moved + later))
