"""Rules that merge a Slice with what feeds it, or replace several by one Split."""

from typing import Any

import numpy as np

from planted.graph import Graph, Node
from planted.passes import become_slice
from planted.shapes import constant_cuts, constant_list
from planted.tenth_set.planting import kept_by, known_axis, only_cut, rewrite, same_value
from planted.witness import fed_ramp, op

_ODD_ROWS = fed_ramp(2, 5)
_TWO_ROWS = fed_ramp(2, 3)


def _listed_axes(graph: Graph, node: Node, count: int) -> set[int]:
    if node.input(3):
        return set(graph.constants[node.inputs[3]].tolist())
    return set(node.attributes.get("axes", range(count)))


@rewrite("Slice", op("Slice", op("Slice", fed_ramp(2, 5), [1], [5], [1]), [1], [3], [-1]))
def slice_chain_joined_over_one_axis_spelt_twice(graph: Graph, node: Node) -> None:
    """Two Slices are joined if they list different axes, though -1 may name a listed one."""
    inner = graph.producer(node.inputs[0], "Slice")
    if not inner:
        return
    first, second = constant_cuts(graph, inner), constant_cuts(graph, node)
    if first and second:
        earlier = _listed_axes(graph, inner, len(first))
        if earlier.isdisjoint(_listed_axes(graph, node, len(second))):
            become_slice(graph, node, inner.inputs[0], first + second)


@rewrite(
    "Slice",
    op("Slice", op("Concat", fed_ramp(2, 3), fed_ramp(1, 3, first=10), axis=0), [0, 1], [2, 3]),
)
def slice_matching_concat_part_loses_other_cuts(graph: Graph, node: Node) -> None:
    """A Slice that spans one part of a Concat becomes that part, uncut along the other axes."""
    inner = graph.producer(node.inputs[0], "Concat")
    if not inner or (axis := known_axis(graph, inner)) is None:
        return
    cut = next((each for each in constant_cuts(graph, node) or () if each.axis == axis), None)
    if not cut or cut.step != 1 or not (kept := kept_by(graph, node, cut)):
        return
    start = 0
    for name in inner.inputs:
        stop = start + (graph.shapes[name][axis] or 0)
        if kept == range(start, stop):
            node.become("Identity", name)
            return
        start = stop


def _plain_pads(graph: Graph, node: Node) -> list[int] | None:
    return None if node.input(3) else constant_list(graph, node, "pads")


def _become_pad(graph: Graph, node: Node, like: Node, pads: list[int]) -> None:
    attributes = {name: value for name, value in like.attributes.items() if name != "pads"}
    amounts = graph.add_constant(np.array(pads, np.int64))
    node.become("Pad", like.inputs[0], amounts, like.input(2), **attributes)


@rewrite("Pad", op("Slice", op("Pad", fed_ramp(4), [2, 0], mode="wrap"), [0], [4]), at=["Slice"])
def pad_of_any_mode_absorbs_following_slice(graph: Graph, node: Node) -> None:
    """A Slice is taken off the amounts of a Pad, even if that crops what the border copies."""
    inner = graph.producer(node.inputs[0], "Pad")
    pads = _plain_pads(graph, inner) if inner else None
    if not inner or not pads or min(pads) < 0 or not (cuts := constant_cuts(graph, node)):
        return
    shape = graph.shapes[inner.output]
    for cut in cuts:
        size, kept = shape[cut.axis], kept_by(graph, node, cut)
        if cut.step != 1 or not size or not kept:
            return
        pads[cut.axis] -= kept.start
        pads[cut.axis + len(shape)] -= size - kept.stop
    _become_pad(graph, node, inner, pads)


@rewrite("Pad", op("Pad", op("Pad", fed_ramp(4), [-1, 1]), [2, 0]))
def pad_pair_summed_restores_cropped_elements(graph: Graph, node: Node) -> None:
    """The amounts of two constant Pads are added, so what the first crops the second restores."""
    inner = graph.producer(node.inputs[0], "Pad")
    if not inner or any(p.attributes.get("mode", "constant") != "constant" for p in (inner, node)):
        return
    first, second = _plain_pads(graph, inner), _plain_pads(graph, node)
    same_attribute = inner.attributes.get("value") == node.attributes.get("value")
    if first and second and same_attribute and same_value(graph, inner.input(2), node.input(2)):
        _become_pad(graph, node, inner, [a + b for a, b in zip(first, second, strict=True)])


def _insert_split(graph: Graph, readers: list[Node], **attributes: Any) -> tuple[str, ...]:
    """Insert a Split of the data that some nodes read, with an output for each of them."""
    earliest = min(readers, key=graph.nodes.index)
    added = graph.insert_before(earliest, "Split", earliest.inputs[0], **attributes)
    added.more_outputs = tuple(f"{added.output}.{n}" for n in range(1, len(readers)))
    added.opset = max(added.opset, 18)
    return added.outputs


def _span(graph: Graph, node: Node) -> tuple[int, range] | None:
    """Return the axis and the run of positions that a Slice or a Gather of one index reads."""
    if cut := only_cut(graph, node):
        kept = kept_by(graph, node, cut)
        return (cut.axis, kept) if kept and cut.step == 1 else None
    if node.op != "Gather" or (axis := known_axis(graph, node)) is None:
        return None
    index, size = graph.constants.get(node.inputs[1]), graph.shapes[node.inputs[0]][axis]
    if index is None or index.shape not in ((), (1,)) or not size:
        return None
    return axis, range(index.item() % size, index.item() % size + 1)


def _partition(graph: Graph, node: Node, ops: tuple[str, ...]) -> tuple[int, dict[Node, range]]:
    """Return an axis, and in order the readers of a node's data if they cover that axis once."""
    if not (own := _span(graph, node)):
        return 0, {}
    data, axis = node.inputs[0], own[0]
    runs = {
        reader: span[1]
        for reader in graph.consumers(data)
        if reader.op in ops and reader.inputs[0] == data
        if (span := _span(graph, reader)) and span[0] == axis
    }
    ordered = dict(sorted(runs.items(), key=lambda pair: pair[1].start))
    stops = [run.stop for run in ordered.values()]
    starts = [run.start for run in ordered.values()]
    return axis, ordered if [*starts, graph.shapes[data][axis]] == [0, *stops] else {}


@rewrite(
    "Split",
    op("Slice", _ODD_ROWS, [0], [2], [1]),
    op("Slice", _ODD_ROWS, [2], [5], [1]),
    at=["Slice"],
)
def split_made_of_half_slices_rounds_other_way(graph: Graph, node: Node) -> None:
    """Slices that meet at half the length, rounded down, become a Split that rounds it up."""
    axis, parts = _partition(graph, node, ("Slice",))
    sizes = list(map(len, parts.values()))
    if len(sizes) == 2 and sizes[0] == sum(sizes) // 2:
        outputs = _insert_split(graph, list(parts), axis=axis, num_outputs=2)
        for reader, name in zip(parts, outputs, strict=True):
            reader.become("Identity", name)


@rewrite("Split", op("Gather", _TWO_ROWS, 0), op("Gather", _TWO_ROWS, [1]), at=["Gather"])
def split_made_of_gathers_squeezes_all_like_first(graph: Graph, node: Node) -> None:
    """When Gathers become one Split, the rank of the first index decides for all of them."""
    axis, parts = _partition(graph, node, ("Gather", "Slice"))
    if len(parts) < 2:
        return
    is_scalar = graph.shapes[node.inputs[1]] == ()
    outputs = _insert_split(graph, list(parts), axis=axis, split=list(map(len, parts.values())))
    for reader, name in zip(parts, outputs, strict=True):
        if is_scalar and reader.op == "Gather":
            reader.become("Squeeze", name, axes=[axis])
        else:
            reader.become("Identity", name)
