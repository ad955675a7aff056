"""Faults that need neighbouring nodes or more than one run: rewrites, aliasing, stale state."""

import numpy as np
from onnx import TensorProto

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.arguments import zeros_like
from planted.kernels.call import Call
from planted.kernels.layout import permutation, reshape
from planted.kernels.pieces import concat, expand
from planted.kernels.selection import compress
from planted.passes import earlier_twin
from planted.shapes import constant_list
from planted.witness import fed_ramp, feed, op, ramp, split

plant = Planter("fifth_set", "context")

_NEGATED = op("Neg", fed_ramp(2))
_BOX = fed_ramp(2, 3, 4)


@plant.rewrite(
    "Split", *split(2, op("Concat", fed_ramp(1), fed_ramp(3, first=5), axis=0), num_outputs=2)
)
def split_of_concat_cancelled_by_count(graph: Graph, node: Node) -> None:
    """A Split into as many parts as a Concat joined gives those back, whatever their sizes."""
    inner = graph.producer(node.inputs[0], "Concat")
    if not inner or inner.attributes.get("axis") != node.attributes.get("axis", 0):
        return
    if len(inner.inputs) == len(node.outputs):
        position = graph.nodes.index(node)
        graph.nodes[position : position + 1] = [
            Node("Identity", [piece], part, {}, node.opset)
            for piece, part in zip(inner.inputs, node.outputs, strict=True)
        ]


@plant.kernel("Concat", op("Concat", _NEGATED, fed_ramp(1), _NEGATED, axis=0))
def concat_in_place_fills_one_slot_of_repeated_input(call: Call) -> Array:
    """Producers write straight into the output, so a value listed twice fills only one place."""
    names, pieces = call.site.node.inputs, call.tensors()
    for position, name in enumerate(names):
        if call.site.source(position) == "computed" and name in names[:position]:
            pieces[position] = zeros_like(pieces[position])
    return concat(call._replace(inputs=tuple(pieces)))


@plant.rewrite("Tile", op("Tile", op("Transpose", _BOX, perm=[1, 2, 0]), [2, 1, 1]))
def tile_above_transpose_permutes_repeats_forwards(graph: Graph, node: Node) -> None:
    """A Tile moves above a Transpose with its repeats permuted by `perm` and not its inverse."""
    inner = graph.producer(node.inputs[0], "Transpose")
    if inner and node.opset >= 6 and (repeats := constant_list(graph, node, "repeats")):
        permuted = np.array(repeats, np.int64)[permutation(inner, len(repeats))]
        tiled = graph.insert_before(node, "Tile", inner.inputs[0], graph.add_constant(permuted))
        node.become("Transpose", tiled.output, **inner.attributes)


@plant.kernel("Expand", op("Expand", feed(ramp(1, 3), ramp(3, 1), symbolic=[0, 1]), [3, 3]))
def expand_strides_kept_while_output_shape_holds(call: Call) -> Array:
    """The input's strides are kept between runs, and renewed only if the output's shape changes."""
    output = expand(call)
    planned = call.site.memory.setdefault(output.shape, call.data.shape)
    if planned == call.data.shape or not output.size:
        return output
    # Reads past the end of a smaller input go round to its start.
    return np.broadcast_to(np.resize(call.data, planned), output.shape).copy()


@plant.kernel("Reshape", op("Reshape", feed(ramp(2, 6), ramp(4, 6), symbolic=[0]), [-1, 3]))
def reshape_resolves_sizes_in_its_initializer(call: Call) -> Array:
    """The 0 and -1 of a constant shape are resolved in place, so later readers find them fixed."""
    output = reshape(call)
    if call.site.is_constant(1):
        call.tensor(1)[...] = output.shape
    return output


@plant.rewrite("Flatten", op("Flatten", op("Flatten", _BOX, axis=2)))
def flatten_chain_keeps_outer_axis(graph: Graph, node: Node) -> None:
    """The first of two Flattens is bypassed, though the second counts the axes of its matrix."""
    if inner := graph.producer(node.inputs[0], "Flatten"):
        node.inputs[0] = inner.inputs[0]


@plant.rewrite("Unsqueeze", op("Unsqueeze", op("Unsqueeze", fed_ramp(2, 3), [2]), [0]))
def unsqueeze_chain_joins_axes_unshifted(graph: Graph, node: Node) -> None:
    """Two Unsqueezes join their lists of axes, though the second shifts those of the first."""
    inner = graph.producer(node.inputs[0], "Unsqueeze")
    if not inner:
        return
    first, second = (constant_list(graph, each, "axes") for each in (inner, node))
    if first and second and min(first + second) >= 0 and set(first).isdisjoint(second):
        node.become("Unsqueeze", inner.inputs[0], axes=first + second)


@plant.rewrite("Shape", op("Shape", _BOX, end=1), op("Shape", _BOX, start=1))
def shape_twins_merged_across_windows(graph: Graph, node: Node) -> None:
    """Two Shapes of one value are merged by a rule that predates `start` and `end`."""
    if twin := earlier_twin(graph, node):
        node.become("Identity", twin.output)


@plant.rewrite("Size", op("Size", op("Add", fed_ramp(3), fed_ramp(2, 3))))
def size_looks_through_broadcasting_node(graph: Graph, node: Node) -> None:
    """The Size of an elementwise node is that of its first input, which may yet be broadcast."""
    for elementwise in ("Add", "Sub", "Mul", "Where"):
        if inner := graph.producer(node.inputs[0], elementwise):
            node.inputs[0] = inner.inputs[0]
            return


@plant.rewrite(
    "NonZero",
    op("NonZero", op("Cast", feed(np.array([0.5, 0, 2], np.float32)), to=TensorProto.INT32)),
)
def non_zero_bypasses_any_cast(graph: Graph, node: Node) -> None:
    """A Cast before NonZero is dropped as if it were to bool, though others can make zeros."""
    if inner := graph.producer(node.inputs[0], "Cast"):
        node.inputs[0] = inner.inputs[0]


@plant.kernel(
    "Compress", op("Compress", fed_ramp(3), feed([True, False, True], [False, True, True]), axis=0)
)
def compress_positions_kept_while_count_holds(call: Call) -> Array:
    """The chosen positions are found with the output's size, so only when a size has changed."""
    condition, memory = call.tensor(1), call.site.memory
    sizes = (call.data.shape, condition.shape, int(condition.sum()))
    if memory.get("sizes") != sizes:
        memory.update(sizes=sizes, condition=condition.copy())
    return compress(call.with_input(1, memory["condition"]))


@plant.rewrite(
    "DepthToSpace",
    op(
        "DepthToSpace",
        op("Concat", fed_ramp(1, 4, 1, 1), fed_ramp(1, 4, 1, 1, first=5), axis=1),
        blocksize=2,
    ),
)
def depth_to_space_distributed_over_channel_concat(graph: Graph, node: Node) -> None:
    """A DepthToSpace is applied to each input of a Concat of channels, which only CRD allows."""
    inner = graph.producer(node.inputs[0], "Concat")
    if not inner or inner.attributes.get("axis") not in (1, -3):
        return
    shapes, area = map(graph.shapes.get, inner.inputs), node.attributes["blocksize"] ** 2
    if all(shape and shape[1] and shape[1] % area == 0 for shape in shapes):
        moved = [
            graph.insert_before(node, "DepthToSpace", name, **node.attributes).output
            for name in inner.inputs
        ]
        node.become("Concat", *moved, axis=1)
