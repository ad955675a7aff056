"""Rules over chains of operators that change only the shape."""

import numpy as np

from planted.graph import Graph, Node
from planted.graph_faults import RESHAPES, producer_among
from planted.tenth_set.planting import holds, known_axis, new_axes, rewrite
from planted.witness import fed_ramp, feed, op, ramp

_BATCH = feed(ramp(4, 3, 2), symbolic=[1])
_MODES = {(0, 3, 4, 1, 5, 2): "DCR", (0, 1, 4, 2, 5, 3): "CRD"}


@rewrite("Reshape", op("Unsqueeze", op("Flatten", fed_ramp(3, 0, 2)), [0]), at=RESHAPES)
def reshape_for_chain_reads_inferred_zero_as_copy(graph: Graph, node: Node) -> None:
    """A chain of reshapes becomes one Reshape to the inferred shape, without allowzero."""
    inner, target = producer_among(graph, node.inputs[0], RESHAPES), graph.static_shape(node.output)
    if inner and target is not None:
        node.become("Reshape", inner.inputs[0], shape=target)


def _is_dimension(graph: Graph, name: str, data: str, axis: int) -> bool:
    """Say whether a value is a vector that holds one given dimension of a tensor."""
    wrapper = graph.producer(name, "Unsqueeze")
    pick = graph.producer(wrapper.inputs[0] if wrapper else name, "Gather")
    shape = graph.producer(pick.inputs[0], "Shape") if pick else None
    if not pick or not shape or shape.attributes or shape.inputs != [data]:
        return False
    return holds(graph, pick.inputs[1], axis if wrapper else [axis])


@rewrite(
    "Reshape",
    op("Reshape", _BATCH, op("Concat", [2, 4], op("Gather", op("Shape", _BATCH), [1]), axis=0)),
)
def reshape_target_copies_dimension_by_part_number(graph: Graph, node: Node) -> None:
    """Part n of a joined target becomes 0 if it is dimension n, though parts can be longer."""
    target = graph.producer(node.input(1), "Concat")
    if not target or node.attributes.get("allowzero"):
        return
    parts = [
        graph.add_constant(np.zeros(1, np.int64))
        if _is_dimension(graph, name, node.inputs[0], number)
        else name
        for number, name in enumerate(target.inputs)
    ]
    if parts != target.inputs:
        node.inputs[1] = graph.insert_before(node, "Concat", *parts, axis=0).output


@rewrite("Flatten", op("Flatten", op("Reshape", feed(ramp(2, 2, 3), symbolic=[0]), [-1, 3])))
def flatten_merged_upwards_copies_rows_of_source(graph: Graph, node: Node) -> None:
    """Merged with a reshape, a Flatten copies unknown rows from the first input of the two."""
    inner = producer_among(graph, node.inputs[0], RESHAPES)
    rows, columns = graph.shapes.get(node.output, (None, None))
    if inner and columns and (rows or (rows is None and node.attributes.get("axis", 1) == 1)):
        node.become("Reshape", inner.inputs[0], shape=[rows or 0, columns])


@rewrite("Unsqueeze", op("Unsqueeze", op("Unsqueeze", fed_ramp(2, 3), [1]), [0, 2]))
def unsqueeze_pair_shifted_in_one_step(graph: Graph, node: Node) -> None:
    """An earlier new axis moves by the later ones up to it, missing those that it then passes."""
    inner = graph.producer(node.inputs[0], "Unsqueeze")
    if inner and (first := new_axes(graph, inner)) and (second := new_axes(graph, node)):
        moved = [axis + sum(later <= axis for later in second) for axis in first]
        node.become("Unsqueeze", inner.inputs[0], axes=moved + second)


@rewrite(
    "Unsqueeze", op("Gather", op("Unsqueeze", fed_ramp(2, 3), [1]), [0], axis=1), at=["Gather"]
)
def unsqueeze_cancelled_by_gather_of_one_entry_list(graph: Graph, node: Node) -> None:
    """A Gather from a new axis undoes the Unsqueeze if it has one index, scalar or not."""
    inner, index = graph.producer(node.inputs[0], "Unsqueeze"), graph.constants.get(node.inputs[1])
    if not inner or index is None or index.size != 1:
        return
    if new_axes(graph, inner) == [known_axis(graph, node)]:
        node.become("Identity", inner.inputs[0])


@rewrite(
    "DepthToSpace",
    op(
        "Reshape",
        op(
            "Transpose",
            op("Reshape", fed_ramp(1, 4, 2, 3), [1, 1, 2, 2, 2, 3]),
            perm=[0, 1, 4, 2, 5, 3],
        ),
        [1, 2, 2, 6],
    ),
    at=["Reshape"],
)
def depth_to_space_fused_checking_only_final_rank(graph: Graph, node: Node) -> None:
    """Reshape, Transpose and Reshape become DepthToSpace for any last shape of four axes."""
    shuffle = graph.producer(node.inputs[0], "Transpose")
    inner = graph.producer(shuffle.inputs[0], "Reshape") if shuffle else None
    if not shuffle or not inner or len(graph.shapes.get(node.output, ())) != 4:
        return
    mode = _MODES.get(tuple(shuffle.attributes.get("perm", ())))
    source, cells = graph.static_shape(inner.inputs[0]), graph.static_shape(inner.output)
    if not mode or not source or not cells or len(source) != 4 or 0 in source:
        return
    block, other = cells[1:3] if mode == "DCR" else cells[2:4]
    if block == other and (cells[0], *cells[4:]) == (source[0], *source[2:]):
        node.become("DepthToSpace", inner.inputs[0], blocksize=block, mode=mode)
