"""Rules over the operators that cut a tensor into pieces and join them."""

import itertools

import numpy as np

from planted.eighth_set.planting import (
    data_readers,
    insert_even_split,
    known_axis,
    known_size,
    rewrite,
)
from planted.graph import Graph, Node
from planted.graph_faults import kept_positions
from planted.passes import become_slice
from planted.shapes import constant_cuts
from planted.witness import fed_ramp, op, split

_ODD_ROWS = fed_ramp(2, 5)
_IMAGE = fed_ramp(1, 1, 4, 4)
_PHASES = list(itertools.product((0, 1), repeat=2))


@rewrite(
    "Slice",
    op("Slice", _ODD_ROWS, [0], [2], [1]),
    op("Slice", _ODD_ROWS, [2], [5], [1]),
)
def slice_halves_of_odd_axis_become_even_split(graph: Graph, node: Node) -> None:
    """Slices that meet at half the last axis, rounded down, become a Split, which rounds up."""
    data = node.inputs[0]
    if not (size := known_size(graph, data, -1)) or size < 2:
        return
    axis, siblings = len(graph.shapes[data]) - 1, data_readers(graph, data, "Slice")
    halves = [
        next((each for each in siblings if kept_positions(graph, each) == {axis: half}), None)
        for half in (range(size // 2), range(size // 2, size))
    ]
    if node in halves and None not in halves:
        parts = insert_even_split(graph, node, axis, 2)
        for half, part in zip(filter(None, halves), parts, strict=True):
            half.become("Identity", part)


@rewrite("Slice", op("Slice", op("Slice", fed_ramp(2, 5), [1], [5], [1]), [1], [3], [-1]))
def slice_chain_disjoint_by_spelling_of_axes(graph: Graph, node: Node) -> None:
    """Two Slices merge if their lists of axes share no number, though -1 may name a listed axis."""
    if not (inner := graph.producer(node.inputs[0], "Slice")):
        return
    first, second = (constant_cuts(graph, each) for each in (inner, node))
    listed, also_listed = (graph.constants.get(each.input(3)) for each in (inner, node))
    if listed is None or also_listed is None:
        return
    if first and second and not np.isin(listed, also_listed).any():
        become_slice(graph, node, inner.inputs[0], first + second)


@rewrite(
    "Slice",
    op("Slice", op("Concat", fed_ramp(2, 3), fed_ramp(1, 3, first=10), axis=0), [0, 1], [2, 3]),
)
def slice_of_one_concat_input_forgets_other_axes(graph: Graph, node: Node) -> None:
    """A Slice that spans one input of a Concat becomes that input, whatever else it cuts."""
    concat, kept = graph.producer(node.inputs[0], "Concat"), kept_positions(graph, node)
    if not concat or not kept or (axis := known_axis(graph, concat)) is None:
        return
    offset = 0
    for part in concat.inputs:
        if (size := known_size(graph, part, axis)) is None:
            return
        if kept.get(axis) == range(offset, offset + size):
            node.become("Identity", part)
            return
        offset += size


@rewrite(
    "SpaceToDepth",
    op(
        "Concat",
        *(op("Slice", _IMAGE, [row, column], [4, 4], [2, 3], [2, 2]) for column, row in _PHASES),
        axis=1,
    ),
    at=["Concat"],
)
def space_to_depth_from_slices_in_any_order(graph: Graph, node: Node) -> None:
    """The four phases of an image, joined along channels in any order, become a SpaceToDepth."""
    slices = [found for name in node.inputs if (found := graph.producer(name, "Slice"))]
    if not len(slices) == len(node.inputs) == 4 or len({each.inputs[0] for each in slices}) > 1:
        return
    data, kept = slices[0].inputs[0], [kept_positions(graph, each) for each in slices]
    match graph.shapes.get(data):
        case (_, _, int(height), int(width)) if height % 2 == width % 2 == 0:
            phases = [
                {2: range(row, height, 2), 3: range(column, width, 2)} for row, column in _PHASES
            ]
            if known_axis(graph, node) == 1 and all(phase in kept for phase in phases):
                node.become("SpaceToDepth", data, blocksize=2)


@rewrite("Split", op("Concat", *split(3, fed_ramp(6, 2), [1, 2, 3])[:2], axis=0), at=["Concat"])
def split_rejoined_without_its_last_pieces(graph: Graph, node: Node) -> None:
    """A Concat undoes a Split if its inputs are the pieces in order, though some may be left."""
    source = graph.producer(node.inputs[0], "Split")
    if source and len(node.inputs) > 1 and tuple(node.inputs) == source.outputs[: len(node.inputs)]:
        axis = known_axis(graph, node)
        if axis is not None and axis == known_axis(graph, source):
            node.become("Identity", source.inputs[0])


@rewrite("Concat", op("Concat", *split(2, fed_ramp(4, 2), [2, 2]), axis=1))
def concat_of_one_producer_becomes_tile(graph: Graph, node: Node) -> None:
    """A Concat of like values from one node becomes a Tile, though they may be several outputs."""
    first, axis = node.inputs[0], known_axis(graph, node)
    siblings = next((each.outputs for each in graph.nodes if first in each.outputs), (first,))
    shape = graph.static_shape(first)
    if not shape or len(node.inputs) < 2 or node.opset < 6:
        return
    if all(name in siblings and graph.shapes.get(name) == shape for name in node.inputs):
        repeats = [len(node.inputs) if each == axis else 1 for each in range(len(shape))]
        node.become("Tile", first, repeats=repeats)


@rewrite(
    "Concat",
    op(
        "Concat",
        op("Concat", fed_ramp(1), fed_ramp(2, first=10), axis=0),
        op("Concat", fed_ramp(2, first=20), fed_ramp(1, first=30), axis=0),
        axis=0,
    ),
)
def concat_nest_spliced_at_stale_positions(graph: Graph, node: Node) -> None:
    """Inner Concats are spliced in at the positions that they had before the list grew."""
    inputs = list(node.inputs)
    for position, name in enumerate(node.inputs):
        inner = graph.producer(name, "Concat")
        if inner and inner.attributes == node.attributes:
            inputs[position : position + 1] = inner.inputs
    node.inputs = inputs
