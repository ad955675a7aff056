"""Light shape propagation: what can be known for certain before any feed arrives."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from planted.graph import Graph, Node, Shape
from planted.kernels.arguments import axis_of, wrap_axes
from planted.kernels.gather_nd import batch_dims_of
from planted.kernels.layout import permutation
from planted.kernels.slice import Cut, positions, read_cuts

# A rule is given the shape of the node's first input, and returns None if it cannot tell.
ShapeRule: TypeAlias = Callable[[Graph, Node, Shape], Shape | None]


def propagate_shapes(graph: Graph, rules: Mapping[str, ShapeRule]) -> None:
    for node in graph.nodes:
        first = graph.shapes.get(node.inputs[0])
        if first is not None and node.op in rules:
            shape = rules[node.op](graph, node, first)
            if shape is not None:
                graph.shapes[node.output] = shape


def constant_cuts(graph: Graph, node: Node) -> list[Cut] | None:
    """Return the cuts of a Slice node, if they and the rank of its data are known."""
    shape = graph.shapes.get(node.inputs[0])
    if shape is None or any(name and name not in graph.constants for name in node.inputs[1:]):
        return None
    return read_cuts(node, len(shape), *map(graph.constants.get, node.inputs[1:]))


def constant_list(graph: Graph, node: Node, attribute: str) -> list[int] | None:
    """Return a list that is an attribute in old opsets and the second input in new ones."""
    if attribute in node.attributes:
        return list(node.attributes[attribute])
    value = graph.constants.get(node.input(1))
    return None if value is None else [int(entry) for entry in value.flat]


def slice_shape(graph: Graph, node: Node, shape: Shape) -> Shape:
    cuts = constant_cuts(graph, node)
    if cuts is None:
        return (None,) * len(shape)
    sizes = list(shape)
    for cut in cuts:
        size = shape[cut.axis]
        sizes[cut.axis] = None if size is None else len(positions(size, cut))
    return tuple(sizes)


def _gather(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    indices, axis = graph.shapes.get(node.inputs[1]), axis_of(node, len(shape))
    return None if indices is None else (*shape[:axis], *indices, *shape[axis + 1 :])


def _gather_nd(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    indices = graph.shapes.get(node.inputs[1])
    # The length of the tuples decides the rank.
    if not indices or indices[-1] is None:
        return None
    return (*indices[:-1], *shape[batch_dims_of(node) + indices[-1] :])


def _gather_elements(graph: Graph, node: Node, shape: Shape) -> Shape:
    return graph.shapes.get(node.inputs[1], (None,) * len(shape))


def _non_zero(graph: Graph, node: Node, shape: Shape) -> Shape:
    return (len(shape), None)


def _same(graph: Graph, node: Node, shape: Shape) -> Shape:
    return shape


def _same_rank(graph: Graph, node: Node, shape: Shape) -> Shape:
    return (None,) * len(shape)


def _broadcast(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    other = graph.shapes.get(node.inputs[1])
    if other is None:
        return None
    return shape if other in (shape, ()) else (None,) * max(len(shape), len(other))


def _transpose(graph: Graph, node: Node, shape: Shape) -> Shape:
    return tuple(shape[axis] for axis in permutation(node, len(shape)))


def _concat(graph: Graph, node: Node, shape: Shape) -> Shape:
    (axis,) = wrap_axes([node.attributes.get("axis", 1)], len(shape))
    parts = [graph.shapes.get(name, ()) for name in node.inputs]
    sizes = [part[axis] if len(part) == len(shape) else None for part in parts]
    total = None if None in sizes else sum(size or 0 for size in sizes)
    return (*shape[:axis], total, *shape[axis + 1 :])


def _reshape(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    target = constant_list(graph, node, "shape")
    return None if target is None else tuple(size if size > 0 else None for size in target)


def _squeeze(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    axes = constant_list(graph, node, "axes")
    if axes is None:
        return None
    dropped = wrap_axes(axes, len(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def _unsqueeze(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    axes = constant_list(graph, node, "axes")
    if axes is None:
        return None
    sizes = list(shape)
    for axis in sorted(wrap_axes(axes, len(shape) + len(axes))):
        sizes.insert(axis, 1)
    return tuple(sizes)


SHAPE_RULES: dict[str, ShapeRule] = {
    **dict.fromkeys(("ScatterND", "ScatterElements", "Trilu"), _same),
    **dict.fromkeys(("EyeLike", "ReverseSequence", "Scatter", "TensorScatter"), _same),
    **dict.fromkeys(("CenterCropPad", "DepthToSpace", "SpaceToDepth", "Tile"), _same_rank),
    **dict.fromkeys(("Identity", "Cast", "Neg", "Abs", "Relu"), _same),
    **dict.fromkeys(("Add", "Sub", "Mul"), _broadcast),
    **dict.fromkeys(("Div", "Mod", "And", "Or", "Equal", "Less", "Greater"), _broadcast),
    **dict.fromkeys(("Not", "QuantizeLinear", "DequantizeLinear"), _same),
    "Slice": slice_shape,
    "Gather": _gather,
    "GatherND": _gather_nd,
    "GatherElements": _gather_elements,
    "NonZero": _non_zero,
    "Transpose": _transpose,
    "Concat": _concat,
    "Pad": _same_rank,
    "Reshape": _reshape,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
}
