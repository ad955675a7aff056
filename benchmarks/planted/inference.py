"""Sound shape rules beyond the runtime's own, since real optimisers know more shapes than it does.

They are installed with the sets of graph faults only, so the other sets behave as they did.
"""

import math

from planted.graph import Graph, Node, Shape
from planted.kernels.arguments import axis_of
from planted.shapes import SHAPE_RULES, ShapeRule, constant_list


def _product(sizes: Shape) -> int | None:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def _joined(*shapes: Shape) -> Shape:
    """Return the shape that broadcasting gives."""
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return tuple(
        next((size for size in sizes if size not in (1, None)), None if None in sizes else 1)
        for sizes in columns
    )


def _elementwise(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    if any(name not in graph.shapes for name in node.inputs):
        return None
    return _joined(*(graph.shapes[name] for name in node.inputs))


def _expand(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    target = constant_list(graph, node, "shape")
    return None if target is None else _joined(shape, tuple(target))


def _constant_of_shape(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    sizes = graph.constants.get(node.inputs[0])
    return None if sizes is None else tuple(sizes.tolist())


def tiled(shape: Shape, repeats: list[int] | None) -> Shape:
    if repeats is None:
        return (None,) * len(shape)
    return tuple(map(_product, zip(shape, repeats, strict=True)))


def _tile(graph: Graph, node: Node, shape: Shape) -> Shape:
    return tiled(shape, constant_list(graph, node, "repeats") if node.opset >= 6 else None)


def _pad(graph: Graph, node: Node, shape: Shape) -> Shape:
    pads, rank = constant_list(graph, node, "pads"), len(shape)
    if pads is None or node.input(3):
        return (None,) * rank
    return tuple(None if n is None else n + sum(pads[axis::rank]) for axis, n in enumerate(shape))


def _reshape(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    target = constant_list(graph, node, "shape")
    if target is None:
        return None
    copied = () if node.attributes.get("allowzero") else shape
    sizes = [copied[axis] if n == 0 and axis < len(copied) else n for axis, n in enumerate(target)]
    total, rest = _product(shape), _product(tuple(size for size in sizes if size != -1))
    missing = total // rest if total is not None and rest else None
    return tuple(missing if size == -1 else size for size in sizes)


def _flatten(graph: Graph, node: Node, shape: Shape) -> Shape:
    axis = node.attributes.get("axis", 1)
    return _product(shape[:axis]), _product(shape[axis:])


def squeezed(graph: Graph, node: Node, shape: Shape) -> Shape | None:
    if node.input(1) or "axes" in node.attributes or None in shape:
        return SHAPE_RULES["Squeeze"](graph, node, shape)
    return tuple(size for size in shape if size != 1)


def _split(graph: Graph, node: Node, shape: Shape) -> None:
    axis, count = axis_of(node, len(shape)), len(node.outputs)
    sizes, length = constant_list(graph, node, "split"), shape[axis]
    if sizes is None and not node.input(1) and length is not None:
        chunk = -(-length // count)
        sizes = [chunk] * (count - 1) + [length - chunk * (count - 1)]
    # A rule returns one shape, so this one records its several itself.
    for position, name in enumerate(node.outputs):
        if name:
            size = sizes[position] if sizes else None
            graph.shapes[name] = (*shape[:axis], size, *shape[axis + 1 :])


def _blocks(graph: Graph, node: Node, shape: Shape) -> Shape:
    block = node.attributes["blocksize"]
    up, down = (block, 1) if node.op == "DepthToSpace" else (1, block)
    ratios = (1, 1), (down**2, up**2), (up, down), (up, down)
    return tuple(n and n * times // by for n, (times, by) in zip(shape, ratios, strict=True))


def _shape(graph: Graph, node: Node, shape: Shape) -> Shape:
    return (len(shape[node.attributes.get("start") : node.attributes.get("end")]),)


def _size(graph: Graph, node: Node, shape: Shape) -> Shape:
    return ()


def _range(graph: Graph, node: Node, shape: Shape) -> Shape:
    return (None,)


FULLER_RULES: dict[str, ShapeRule] = {
    **dict.fromkeys(("Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Where"), _elementwise),
    **dict.fromkeys(("And", "Or", "Equal", "Less", "Greater"), _elementwise),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth"), _blocks),
    "ConstantOfShape": _constant_of_shape,
    "Expand": _expand,
    "Flatten": _flatten,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": _size,
    "Split": _split,
    "Squeeze": squeezed,
    "Tile": _tile,
}
