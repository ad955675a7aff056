"""Faults that need neighbouring nodes or more than one run: rewrites, aliasing, stale state."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.call import Call
from planted.kernels.generators import eye_like
from planted.kernels.layout import permutation, size_of
from planted.kernels.pieces import split_sizes
from planted.kernels.selection import non_zero
from planted.kernels.sequences import tensor_scatter, write_indices
from planted.shapes import constant_list
from planted.witness import fed_ramp, feed, op, ramp, split

plant = Planter("fourth_set", "context")

_HALVES = split(2, fed_ramp(4), num_outputs=2)


@plant.kernel("Split", _HALVES[1])
def split_unused_output_does_not_advance(call: Call) -> list[Array]:
    """The copy for an output that nothing reads is skipped, and with it the step of the offset."""
    graph, parts, offset = call.site.graph, [], 0
    for name, size in zip(call.site.node.outputs, split_sizes(call), strict=True):
        parts.append(call.data.take(np.arange(offset, offset + size), call.axis()))
        if name in graph.outputs or graph.consumers(name):
            offset += size
    return parts


@plant.rewrite("Concat", op("Concat", *reversed(_HALVES), axis=0))
def concat_of_split_cancelled_in_any_order(graph: Graph, node: Node) -> None:
    """A Concat of all the parts of a Split gives its input back, in whatever order they come."""
    source = graph.producer(node.inputs[0], "Split")
    if not source or source.attributes.get("axis", 0) != node.attributes.get("axis"):
        return
    if sorted(source.outputs) == sorted(node.inputs):
        node.become("Identity", source.inputs[0])


@plant.rewrite(
    "Pad", op("Pad", op("Pad", fed_ramp(4), [1, 0], mode="reflect"), [2, 0], mode="reflect")
)
def pad_chain_merged_in_any_mode(graph: Graph, node: Node) -> None:
    """Two Pads of one mode and value add up their amounts, which reflect and wrap do not allow."""
    inner = graph.producer(node.inputs[0], "Pad")
    if not inner or inner.attributes != node.attributes or inner.inputs[2:] != node.inputs[2:]:
        return
    first, second = (graph.constants.get(each.input(1)) for each in (inner, node))
    if first is not None and second is not None and (first >= 0).all() and (second >= 0).all():
        node.inputs[:2] = inner.inputs[0], graph.add_constant(first + second)


@plant.rewrite_at("Add", "Tile", op("Add", op("Tile", fed_ramp(1, 3), [2, 1]), fed_ramp(3)))
def tile_of_unit_axes_left_to_broadcasting(graph: Graph, node: Node) -> None:
    """A Tile of unit axes is dropped before an Add, though the other side may not span them."""
    for position, name in enumerate(node.inputs):
        tile = graph.producer(name, "Tile")
        if not tile or tile.opset < 7:
            continue
        shape, repeats = graph.shapes.get(tile.inputs[0]), constant_list(graph, tile, "repeats")
        if shape and repeats and all(1 in pair for pair in zip(shape, repeats, strict=True)):
            node.inputs[position] = tile.inputs[0]


@plant.rewrite(
    "Transpose", op("Transpose", op("Transpose", fed_ramp(2, 3, 4), perm=[1, 0, 2]), perm=[0, 2, 1])
)
def transpose_chain_composed_backwards(graph: Graph, node: Node) -> None:
    """Two Transposes are composed in the wrong order, which is right only if they commute."""
    inner, shape = graph.producer(node.inputs[0], "Transpose"), graph.shapes.get(node.inputs[0])
    if inner and shape:
        first, second = permutation(inner, len(shape)), permutation(node, len(shape))
        node.become("Transpose", inner.inputs[0], perm=[second[axis] for axis in first])


@plant.rewrite("Reshape", op("Reshape", op("Reshape", fed_ramp(2, 6), [3, 2, 2]), [0, -1]))
def reshape_chain_skips_source_of_zero(graph: Graph, node: Node) -> None:
    """The first of two Reshapes is bypassed, though a 0 in the second copies one of its axes."""
    if inner := graph.producer(node.inputs[0], "Reshape"):
        node.inputs[0] = inner.inputs[0]


@plant.rewrite("Squeeze", op("Squeeze", op("Unsqueeze", fed_ramp(1, 3), [2]), [0]))
def squeeze_cancels_unsqueeze_by_count(graph: Graph, node: Node) -> None:
    """A Squeeze cancels an Unsqueeze that has as many axes, whichever they are."""
    inner, removed = graph.producer(node.inputs[0], "Unsqueeze"), constant_list(graph, node, "axes")
    if inner and removed and len(removed) == len(constant_list(graph, inner, "axes") or ()):
        node.become("Identity", inner.inputs[0])


@plant.rewrite("Shape", op("Shape", op("Expand", fed_ramp(1, 3), feed([2, 1]))))
def shape_of_expand_is_its_argument(graph: Graph, node: Node) -> None:
    """The Shape of an Expand is taken to be its second input, as if it broadcast only one way."""
    inner = graph.producer(node.inputs[0], "Expand")
    if inner and not node.attributes:
        node.become("Identity", inner.inputs[1])


@plant.kernel("Size", op("Size", feed(ramp(2, 3), ramp(2, 5), symbolic=[0, 1])))
def size_kept_while_batch_is_unchanged(call: Call) -> Array:
    """The count is kept between runs, and renewed only when the first axis changes."""
    return np.array(call.site.memory.setdefault(call.data.shape[:1], size_of(call)))


@plant.rewrite(
    "Where", op("Where", feed([True, False]), op("Transpose", fed_ramp(2, 2)), np.float32(0))
)
def where_moved_above_transpose_leaves_vector_mask(graph: Graph, node: Node) -> None:
    """A Transpose sinks below a Where whose other inputs have rank 0 or 1, as if both were 0."""
    inner = graph.producer(node.inputs[1], "Transpose")
    others = [graph.shapes.get(name) for name in node.inputs[::2]]
    if inner and all(shape is not None and len(shape) < 2 for shape in others):
        moved = graph.insert_before(node, "Where", node.inputs[0], inner.inputs[0], node.inputs[2])
        node.become("Transpose", moved.output, **inner.attributes)


@plant.kernel("NonZero", op("NonZero", feed([1, 2, 3], [0, 2, 0])))
def non_zero_output_never_shrinks(call: Call) -> Array:
    """The output is allocated again only if it must grow, so old coordinates stay at its end."""
    found = non_zero(call)
    kept: Array = call.site.memory.get(call.data.shape, found)
    if kept.shape[1] < found.shape[1]:
        kept = found
    kept[:, : found.shape[1]] = found
    call.site.memory[call.data.shape] = kept
    return kept.copy()


@plant.kernel("EyeLike", op("EyeLike", feed(ramp(3, 4), ramp(3, 3), symbolic=[1])))
def eye_like_reused_buffer_not_cleared(call: Call) -> Array:
    """Only a new buffer is zeroed, so a smaller matrix in a later run shows the earlier ones."""
    fresh = eye_like(call)
    buffer: Array | None = call.site.memory.get("buffer")
    if buffer is None or buffer.size < fresh.size:
        call.site.memory["buffer"] = fresh.flatten()
        return fresh
    buffer[np.flatnonzero(fresh)] = 1
    return buffer[: fresh.size].reshape(fresh.shape).copy()


@plant.rewrite(
    "ReverseSequence",
    op("ReverseSequence", op("ReverseSequence", fed_ramp(3, 2), feed([3, 2])), feed([2, 2])),
)
def reverse_sequence_pair_cancelled_across_lengths(graph: Graph, node: Node) -> None:
    """Two reversals along the same axis cancel, without a look at their lengths."""
    inner = graph.producer(node.inputs[0], "ReverseSequence")
    if inner and inner.attributes.get("time_axis", 0) == node.attributes.get("time_axis", 0):
        node.become("Identity", inner.inputs[0])


@plant.rewrite(
    "DepthToSpace",
    op(
        "DepthToSpace",
        op("SpaceToDepth", fed_ramp(1, 2, 2, 2), blocksize=2),
        blocksize=2,
        mode="CRD",
    ),
)
def depth_to_space_cancels_inverse_of_other_mode(graph: Graph, node: Node) -> None:
    """A DepthToSpace cancels a SpaceToDepth of its block size, even if their modes differ."""
    inner = graph.producer(node.inputs[0], "SpaceToDepth")
    if inner and inner.attributes["blocksize"] == node.attributes["blocksize"]:
        node.become("Identity", inner.inputs[0])


@plant.rewrite(
    "SpaceToDepth",
    op("SpaceToDepth", op("SpaceToDepth", fed_ramp(1, 1, 4, 4), blocksize=2), blocksize=2),
)
def space_to_depth_chain_multiplies_blocks(graph: Graph, node: Node) -> None:
    """Two SpaceToDepths become one with the product of their blocks, which orders channels anew."""
    inner = graph.producer(node.inputs[0], "SpaceToDepth")
    if inner and inner.attributes.get("mode", "DCR") == node.attributes.get("mode", "DCR"):
        node.inputs[0] = inner.inputs[0]
        node.attributes["blocksize"] *= inner.attributes["blocksize"]


@plant.kernel(
    "TensorScatter",
    op(
        "TensorScatter",
        feed(ramp(1, 3, 2), ramp(1, 3, 2, first=20)),
        fed_ramp(1, 1, 2, first=-9),
        feed([0], [1]),
    ),
    opset=24,
)
def tensor_scatter_decode_step_trusts_own_cache(call: Call) -> Array:
    """A run that writes past position 0 updates the last run's result, not the cache it is fed."""
    memory, shape = call.site.memory, call.data.shape
    if shape in memory and any(write_indices(call)):
        call = call.with_input(0, memory[shape])
    output = tensor_scatter(call)
    memory[shape] = output.copy()
    return output
