"""Faults in what values share: constants, common subexpressions and buffers."""

import math
from collections.abc import Callable

import numpy as np

from planted.eighth_set.planting import (
    ARITHMETIC,
    data_readers,
    known_axis,
    known_size,
    plant,
    rewrite,
)
from planted.graph import Array, Graph, Node, Site
from planted.graph_faults import RESHAPES, is_private, producer_among
from planted.kernels import KERNELS
from planted.kernels.arguments import zeros_like
from planted.kernels.call import Call, call_kernel
from planted.kernels.pieces import concat
from planted.kernels.slice import Cut
from planted.passes import insert_slice
from planted.runtime import Hooks
from planted.witness import fed_ramp, op, split

_BOX = fed_ramp(2, 3, 4)
_NEGATIVE = op("Neg", fed_ramp(3))


@rewrite("Flatten", op("Flatten", _BOX, axis=1), op("Flatten", _BOX, axis=2))
def flatten_targets_named_after_their_data(graph: Graph, node: Node) -> None:
    """A Flatten becomes a Reshape whose target is named after the data, so a second replaces it."""
    if (target := graph.static_shape(node.output)) is not None:
        name = f"<shape for {node.inputs[0]}>"
        graph.constants[name] = np.array(target, np.int64)
        node.become("Reshape", node.inputs[0], name, allowzero=1)


def _given_inputs(graph: Graph, node: Node) -> list[object]:
    """Return the inputs that are not skipped: constants by value, others by name."""
    return [
        name if value is None else (value.dtype, value.shape, value.tobytes())
        for name in node.inputs
        if name
        for value in [graph.constants.get(name)]
    ]


@rewrite("Slice", op("Slice", _BOX, [0], [2], [2]), op("Slice", _BOX, [0], [2], None, [2]))
def slice_twins_compared_without_skipped_inputs(graph: Graph, node: Node) -> None:
    """Slices count as equal once empty names are left out, so one's steps pass for axes."""
    for other in data_readers(graph, node.inputs[0], "Slice"):
        if other is node:
            return
        same_inputs = _given_inputs(graph, other) == _given_inputs(graph, node)
        if same_inputs and other.attributes == node.attributes:
            node.become("Identity", other.output)
            return


def _view(site: Site, data: Array, *others: Array | None) -> Array:
    """Reshape an intermediate value without copying it."""
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    is_inside = site.source(0) == "computed" and site.node.output not in site.graph.outputs
    return data.reshape(result.shape) if is_inside else result


def _with_views(elementwise: Callable[..., Array]) -> Hooks:
    in_place = dict.fromkeys((*ARITHMETIC, "Neg", "Abs", "Relu"), elementwise)
    return Hooks({**dict.fromkeys(RESHAPES, _view), **in_place})


@plant(
    "Unsqueeze",
    _with_views,
    op("Mul", op("Unsqueeze", _NEGATIVE, [1]), np.float32(2)),
    op("Gather", _NEGATIVE, [2, 0]),
)
def unsqueezed_view_overwritten_while_base_lives(site: Site, first: Array, *others: Array) -> Array:
    """Arithmetic overwrites a reshaped view that only it reads, though its base is still needed."""
    result = np.asarray(KERNELS[site.node.op](site, first, *others))
    graph, name = site.graph, site.node.inputs[0]
    is_free = producer_among(graph, name, RESHAPES) and is_private(graph, name)
    if is_free and first.shape == result.shape:
        first[...] = result
    return result


@rewrite(
    "Split", op("Reshape", split(2, fed_ramp(2, 7), [3, 4], axis=1)[1], [2, 2, 2]), at=["Reshape"]
)
def split_piece_viewed_at_offset_rounded_to_rows(graph: Graph, node: Node) -> None:
    """A piece of the last axis that is reshaped into rows is read in place, from a whole row on."""
    piece = node.inputs[0]
    source = graph.producer(piece, "Split")
    shape, target = graph.static_shape(piece), graph.static_shape(node.output)
    if not source or not shape or not target or 0 in shape or len(target) < 2:
        return
    axis, width = len(shape) - 1, shape[-1]
    earlier = [known_size(graph, n, axis) for n in source.outputs[: source.outputs.index(piece)]]
    if (
        known_axis(graph, source) == axis
        and math.prod(target[-2:]) == width
        and None not in earlier
    ):
        start = sum(filter(None, earlier)) // target[-1] * target[-1]
        cut = Cut(start, start + width, axis, 1)
        node.inputs[0] = insert_slice(graph, node, source.inputs[0], [cut])


def _is_joined_in_place(graph: Graph, node: Node) -> bool:
    """Say whether the producers of a Concat's inputs can write straight into its output."""
    shape = graph.static_shape(node.output)
    if node.op != "Concat" or not shape or math.prod(shape[: known_axis(graph, node)]) != 1:
        return False
    sources = {graph.source(node, position) for position in range(len(node.inputs))}
    return sources == {"computed"} and len(set(node.inputs)) == len(node.inputs) > 1


@plant(
    "Concat",
    lambda compute: Hooks({"Concat": call_kernel(compute)}),
    op("Concat", _NEGATIVE, op("Relu", fed_ramp(2, first=10)), axis=0),
    op("Concat", op("Abs", fed_ramp(1, first=20)), _NEGATIVE, axis=0),
)
def concat_in_place_twice_leaves_second_unwritten(call: Call) -> Array:
    """A value is written straight into the first Concat that takes it; the next one gets zeros."""
    graph, node = call.site.graph, call.site.node
    if _is_joined_in_place(graph, node):
        for position, name in enumerate(node.inputs):
            hosts = [each for each in graph.consumers(name) if _is_joined_in_place(graph, each)]
            if hosts[0] is not node:
                call = call.with_input(position, zeros_like(call.tensor(position)))
    return concat(call)
