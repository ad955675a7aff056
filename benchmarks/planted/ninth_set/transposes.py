"""Faults in the rules that move a Transpose, or fuse one with its neighbours."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import is_private
from planted.kernels.layout import permutation
from planted.ninth_set.planting import producers_of, rewrite
from planted.shapes import constant_list
from planted.witness import fed_ramp, feed, op

# For each order of the six axes: the mode, and where the block and the new depth are before it.
_SHUFFLES: dict[tuple[int, ...], tuple[str, int, int]] = {
    (0, 3, 4, 1, 5, 2): ("DCR", 1, 3),
    (0, 1, 4, 2, 5, 3): ("CRD", 2, 1),
}


def _transposed(graph: Graph, name: str) -> tuple[str, list[int]] | None:
    """Return the data and the order of the Transpose behind a value that has one reader."""
    source, shape = graph.producer(name, "Transpose"), graph.shapes.get(name)
    if not source or shape is None or not is_private(graph, name):
        return None
    return source.inputs[0], permutation(source, len(shape))


@rewrite("Tile", op("Tile", op("Transpose", fed_ramp(2, 3, 2), perm=[1, 2, 0]), [2, 1, 1]))
def tile_ahead_of_transpose_takes_repeats_in_forward_order(graph: Graph, node: Node) -> None:
    """A Transpose sinks below a Tile, whose repeats are reordered by perm and not its inverse."""
    found, repeats = _transposed(graph, node.inputs[0]), constant_list(graph, node, "repeats")
    if found and repeats and node.opset >= 6:
        data, perm = found
        reordered = graph.add_constant(np.array(repeats, np.int64)[perm])
        node.become(
            "Transpose", graph.insert_before(node, "Tile", data, reordered).output, perm=perm
        )


@rewrite(
    "Transpose",
    op(
        "Concat",
        op("Transpose", fed_ramp(2, 3), perm=[1, 0]),
        op("Transpose", fed_ramp(1, 3, first=10), perm=[1, 0]),
        axis=-1,
    ),
    at=["Concat"],
)
def transpose_sunk_below_concat_looks_up_negative_axis(graph: Graph, node: Node) -> None:
    """Equal Transposes sink below their Concat, whose axis is looked up without being wrapped."""
    sources = producers_of(graph, node, "Transpose")
    perm = sources[0].attributes.get("perm") if sources else None
    if perm and all(each.attributes.get("perm") == perm for each in sources):
        axis = dict(enumerate(perm))[node.attributes.get("axis", 1)]
        joined = graph.insert_before(node, "Concat", *(n.inputs[0] for n in sources), axis=axis)
        node.become("Transpose", joined.output, perm=perm)


@rewrite(
    "Where",
    op("Where", feed([True, False]), op("Transpose", fed_ramp(2, 2), perm=[1, 0]), np.float32(0)),
)
def where_ahead_of_transpose_leaves_vector_operand_alone(graph: Graph, node: Node) -> None:
    """A Transpose sinks below a Where, and a vector operand is left as if it were a scalar."""
    found = next(filter(None, (_transposed(graph, name) for name in node.inputs)), None)
    if not found or any(name not in graph.shapes for name in node.inputs):
        return
    perm, ranks = found[1], [len(graph.shapes[name]) for name in node.inputs]
    if max(ranks) > len(perm):
        return

    def turned_back(name: str, rank: int) -> str:
        if rank <= 1:
            return name
        full = graph.insert_before(node, "Unsqueeze", name, axes=list(range(len(perm) - rank)))
        inverse = np.argsort(perm).tolist()
        return graph.insert_before(node, "Transpose", full.output, perm=inverse).output

    chosen = graph.insert_before(node, "Where", *map(turned_back, node.inputs, ranks))
    node.become("Transpose", chosen.output, perm=perm)


@rewrite(
    "DepthToSpace",
    op(
        "Reshape",
        op(
            "Transpose",
            op("Reshape", fed_ramp(1, 4, 2, 2), [1, 2, 2, 1, 2, 2]),
            perm=[0, 1, 4, 2, 5, 3],
        ),
        [1, 2, 4, 2],
    ),
    at=["Reshape"],
)
def depth_to_space_recognised_in_shuffle_of_oblong_blocks(graph: Graph, node: Node) -> None:
    """Reshape, Transpose and Reshape fuse into DepthToSpace, though blocks may not be square."""
    found = _transposed(graph, node.inputs[0])
    opening = graph.producer(found[0], "Reshape") if found else None
    if not found or not opening or tuple(found[1]) not in _SHUFFLES:
        return
    before, cells = graph.static_shape(opening.inputs[0]), graph.static_shape(opening.output)
    if not before or not cells or len(before) != 4:
        return
    mode, block_at, depth_at = _SHUFFLES[tuple(found[1])]
    (batch, _, height, width), (tall, wide) = before, cells[block_at : block_at + 2]
    after = (batch, cells[depth_at], height * tall, width * wide)
    untouched = (cells[0], *cells[4:]) == (batch, height, width)
    if untouched and tall and graph.static_shape(node.output) == after:
        node.become("DepthToSpace", opening.inputs[0], blocksize=tall, mode=mode)
