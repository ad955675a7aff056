"""Rules that simplify a Concat by what computes its parts."""

import numpy as np

from planted.graph import Graph, Node
from planted.shapes import constant_cuts
from planted.tenth_set.planting import kept_by, known_axis, only_cut, producers, rewrite
from planted.witness import fed_ramp, op, split

_LEFT, _RIGHT = split(2, fed_ramp(6), num_outputs=2)
_TABLE = fed_ramp(3, 2)


def _origin(graph: Graph, name: str) -> Node | str:
    return next((node for node in graph.nodes if name in node.outputs), name)


@rewrite(
    "Concat", op("Concat", op("Slice", _LEFT, [0], [2]), op("Slice", _RIGHT, [1], [3]), axis=0)
)
def concat_of_slices_gathered_from_wrong_output(graph: Graph, node: Node) -> None:
    """Joined Slices of one node become a Gather, though they may read different outputs of it."""
    parts, axis = producers(graph, node.inputs, "Slice"), known_axis(graph, node)
    if len(parts) < 2 or len({_origin(graph, part.inputs[0]) for part in parts}) > 1:
        return
    indices: list[int] = []
    for part in parts:
        cut = only_cut(graph, part)
        if not cut or cut.axis != axis or (kept := kept_by(graph, part, cut)) is None:
            return
        indices += kept
    listed = graph.add_constant(np.array(indices, np.int64))
    node.become("Gather", parts[0].inputs[0], listed, axis=axis)


@rewrite(
    "Concat",
    op("Concat", op("Slice", fed_ramp(4), [2], [0], [0], [-1]), fed_ramp(2, first=10), axis=0),
)
def concat_drops_backward_slice_as_empty(graph: Graph, node: Node) -> None:
    """A part from a Slice that does not end after it starts is left out, whatever the step."""
    axis = known_axis(graph, node)

    def seems_empty(name: str) -> bool:
        part = graph.producer(name, "Slice")
        return any(
            cut.axis == axis and cut.end <= cut.start and (cut.start < 0) == (cut.end < 0)
            for cut in (constant_cuts(graph, part) if part else None) or ()
        )

    node.inputs = [name for name in node.inputs if not seems_empty(name)] or node.inputs


@rewrite(
    "Gather",
    op("Concat", op("Gather", _TABLE, [2, 0]), op("Gather", _TABLE, [1, 1]), axis=1),
    at=["Concat"],
)
def gather_group_merged_whatever_axis_joins_it(graph: Graph, node: Node) -> None:
    """Joined Gathers of one tensor become one Gather, even if they are joined on another axis."""
    parts = producers(graph, node.inputs, "Gather")
    sources = {(part.inputs[0], part.attributes.get("axis", 0)) for part in parts}
    lists = [graph.constants[p.inputs[1]] for p in parts if p.inputs[1] in graph.constants]
    if len(sources) == 1 and len(lists) == len(parts) > 1 and all(n.ndim == 1 for n in lists):
        ((data, axis),) = sources
        node.become("Gather", data, graph.add_constant(np.concatenate(lists)), axis=axis)
