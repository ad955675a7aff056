"""Memory plans in which one tensor lives in the buffer of another."""

import math

import numpy as np

from planted.eleventh_set.planting import axis_in, plant, rewrite
from planted.graph import Array, Graph, Node, Site
from planted.graph_faults import RESHAPES, is_private, is_spare, kept_positions
from planted.kernels import KERNELS, Kernel
from planted.kernels.slice import Cut
from planted.passes import insert_slice
from planted.runtime import Hooks
from planted.witness import fed_ramp, op

_NEGATED = op("Neg", fed_ramp(1, 4))


@rewrite("Reshape", op("Reshape", op("Slice", fed_ramp(2, 7), [1], [5], [1]), [2, 2, 2]))
def reshape_of_cropped_view_rounds_offset_to_whole_rows(graph: Graph, node: Node) -> None:
    """A crop whose axis a Reshape divides stays a view, its offset counted in whole new rows."""
    crop = graph.producer(node.inputs[0], "Slice")
    before, after = graph.static_shape(node.inputs[0]), graph.static_shape(node.output)
    if crop is None or not before or not after or 0 in before or not is_private(graph, crop.output):
        return
    last, kept = len(before) - 1, kept_positions(graph, crop) or {}
    divides = len(after) > len(before) and after[:last] == before[:last]
    if divides and list(kept) == [last] and kept[last].step == 1:
        row = math.prod(after[last + 1 :])
        start = kept[last].start // row * row
        view = Cut(start, start + before[last], last, 1)
        node.inputs[0] = insert_slice(graph, node, crop.inputs[0], [view])


@rewrite("Concat", op("Concat", _NEGATED, op("Abs", fed_ramp(1, 4)), _NEGATED, axis=0))
def concat_in_place_gives_repeated_operand_one_slot(graph: Graph, node: Node) -> None:
    """Producers write straight into a Concat's result, so a repeated one fills one slot only."""
    axis, shape = axis_in(graph, node), graph.static_shape(node.output)
    if axis is None or shape is None or math.prod(shape[:axis]) != 1:
        return
    computed = all(graph.source(node, n) == "computed" for n in range(len(node.inputs)))
    if not computed or not all(is_private(graph, name) for name in node.inputs):
        return
    for position, name in enumerate(node.inputs):
        if name in node.inputs[position + 1 :]:
            # Cropping all and padding as much again gives a blank slot of any element type.
            size, pads = graph.shapes[name][axis] or 0, [0] * 2 * len(shape)
            pads[axis], pads[axis + len(shape)] = -size, size
            blank = graph.insert_before(node, "Pad", name, pads=pads)
            blank.opset = max(blank.opset, 2)
            node.inputs[position] = blank.output


def _view_of_intermediate(site: Site, data: Array, *others: Array | None) -> Array:
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    return data.reshape(result.shape) if site.source(0) == "computed" else result


def _with_views(scatter: Kernel) -> Hooks:
    return Hooks({**dict.fromkeys(RESHAPES, _view_of_intermediate), "ScatterElements": scatter})


@plant(
    "ScatterElements",
    _with_views,
    op("ScatterElements", op("Reshape", _NEGATED, [4]), [2], fed_ramp(1, first=9)),
    op("Abs", _NEGATED),
)
def scatter_elements_overwrites_view_of_live_tensor(
    site: Site, data: Array, indices: Array, updates: Array
) -> Array:
    """ScatterElements reuses data that has no other reader, though it is a view of one that has."""
    result = np.asarray(KERNELS["ScatterElements"](site, data, indices, updates))
    if not is_spare(site):
        return result
    data[...] = result
    return data
