"""Nodes to put before and after an operator. Each takes a value and returns the next."""

from refops_conformance.graph.tensors import ONNX_TYPE, SIGNED, tensor_of
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.values import Shape, distinct

_CASTS = ("float32", "int64", "int32", "float64", "float16", "bool", "uint8", "int8")


def companion(builder: RandomGraphBuilder, value: str, shape: Shape) -> str:
    """Add more data of the same dtype, with other values."""
    after = builder.value(value).size + 1
    return builder.data(builder.dtype(value), shape, constant=50, open_dims=0, after=after)


def cast(builder: RandomGraphBuilder, value: str) -> str:
    return builder.add("onnx.Cast", value, to=ONNX_TYPE[builder.random.pick(_CASTS)])


def squeeze(builder: RandomGraphBuilder, value: str) -> str:
    shape = builder.shape(value)
    ones = [axis for axis, length in enumerate(shape) if length == 1]
    if not ones:
        raise Redraw
    chosen = builder.random.sample(ones, builder.random.between(1, len(ones)))
    axes = [builder.axis(axis, len(shape)) for axis in sorted(chosen)]
    return builder.add("onnx.Squeeze", value, builder.integers("axes", axes))


def unsqueeze(builder: RandomGraphBuilder, value: str) -> str:
    count = builder.random.pick((1, 1, 2))
    rank = len(builder.shape(value)) + count
    axes = [builder.axis(axis, rank) for axis in sorted(builder.random.sample(range(rank), count))]
    return builder.add("onnx.Unsqueeze", value, builder.integers("axes", axes))


def gather(builder: RandomGraphBuilder, value: str) -> str:
    random, shape = builder.random, builder.shape(value)
    if not shape or 0 in shape:
        raise Redraw
    axis = random.below(len(shape))
    picks = [
        builder.axis(random.below(shape[axis]), shape[axis]) for _ in range(random.between(1, 3))
    ]
    indices = builder.constant(
        "indices", tensor_of(picks[0] if random.chance(50) else picks, "int64")
    )
    return builder.add("onnx.Gather", value, indices, axis=axis)


def cut(builder: RandomGraphBuilder, value: str) -> str:
    """A plain Slice, for rules that join two different indexing operators."""
    random, shape = builder.random, builder.shape(value)
    if not shape or builder.opset < 10:
        raise Redraw
    axis = random.below(len(shape))
    length = shape[axis]
    spans = (*[(1, length, 1)] * 2, (0, length - 1, 1), (0, length, 2), (-1, -length - 1, -1))
    first, end, step = random.pick(spans)
    return _slice(builder, value, starts=first, ends=end, axes=axis, steps=step)


def crop(builder: RandomGraphBuilder, value: str) -> str:
    """A Slice without the last element of one axis, or without the first."""
    random, shape = builder.random, builder.shape(value)
    if not shape:
        raise Redraw
    axis = random.below(len(shape))
    first, end = random.pick(((0, shape[axis] - 1), (0, -1), (1, shape[axis])))
    return _slice(builder, value, starts=first, ends=end, axes=axis)


def _slice(builder: RandomGraphBuilder, value: str, **lists: int) -> str:
    return builder.add("onnx.Slice", value, *(builder.integers(n, [v]) for n, v in lists.items()))


def shape_of(builder: RandomGraphBuilder, value: str) -> str:
    random, rank = builder.random, len(builder.shape(value))
    start, end = (
        random.between(-rank - 1, rank + 1) if builder.opset >= 15 and random.chance(40) else None
        for _ in range(2)
    )
    return builder.add("onnx.Shape", value, start=start, end=end)


def unary(builder: RandomGraphBuilder, value: str) -> str:
    # Neg of a float zero is -0.0 in some runtimes and 0.0 in others.
    ops = ("Abs", "Identity", "Relu", *(("Neg",) * 2 if builder.dtype(value) in SIGNED else ()))
    op = builder.random.pick(ops)
    if op in ("Abs", "Relu") and builder.random.chance(50):  # give it something to do
        value = builder.add(
            "onnx.Sub", value, _scalar(builder, value, builder.random.between(5, 30))
        )
    return builder.add(f"onnx.{op}", value)


def elementwise(builder: RandomGraphBuilder, value: str) -> str:
    """Add a node that keeps the shape."""
    return (unary if builder.random.chance(50) else arithmetic)(builder, value)


def arithmetic(builder: RandomGraphBuilder, value: str) -> str:
    """Add a node that keeps the shape, and that no optimiser can remove."""
    return builder.add(
        builder.random.pick(("onnx.Add", "onnx.Mul")), value, _scalar(builder, value, 2)
    )


def _scalar(builder: RandomGraphBuilder, like: str, number: int) -> str:
    return builder.constant("operand", distinct(builder.dtype(like), (), number))
