"""Nodes to put before and after an operator. Each takes a value and returns the next."""

import math
from collections.abc import Callable

from refops_conformance.suites.data import Shape, distinct
from refops_conformance.suites.forms import Misfit, Scene
from refops_conformance.tensors import ONNX_TYPE, SIGNED, tensor_of

_CASTS = ("float32", "int64", "int32", "float64", "float16", "bool", "uint8", "int8")


def transpose(scene: Scene, value: str) -> str:
    rank = len(scene.shape(value))
    if rank < 2:
        raise Misfit
    *front, rows, columns = range(rank)
    perms = [(*front, columns, rows), None, *(tuple(scene.dice.shuffled(range(rank))),) * 2]
    return scene.add("onnx.Transpose", value, perm=scene.dice.pick(perms))


def reshape(scene: Scene, value: str) -> str:
    shape = scene.shape(value)
    if not shape:
        raise Misfit
    targets = [(-1,), (-1, shape[-1]), (0, -1), shape[::-1], (1, *shape), shape, (*shape[:-1], -1)]
    targets += [(*shape[:-2], *shape[-2:][::-1]), (math.prod(shape[:2]), *shape[2:])]
    if shape[-1] % 2 == 0:
        targets += [(*shape[:-1], 2, -1), (*shape[:-1], -1, 2)]
    return scene.add("onnx.Reshape", value, scene.integers("shape", scene.dice.pick(targets)))


def concat(scene: Scene, value: str) -> str:
    dice, shape = scene.dice, scene.shape(value)
    if not shape:
        raise Misfit
    axis, parts = dice.below(len(shape)), [value]
    for _ in range(dice.pick((1, 1, 2))):
        other = (*shape[:axis], dice.between(1, 3), *shape[axis + 1 :])
        part = value if dice.chance(15) else companion(scene, value, other)
        parts.insert(dice.below(len(parts) + 1), part)
    return scene.add("onnx.Concat", *parts, axis=scene.axis(axis, len(shape)))


def companion(scene: Scene, value: str, shape: Shape) -> str:
    """Add more data of the same dtype, with other values."""
    after = scene.value(value).size + 1
    return scene.data(scene.dtype(value), shape, constant=50, open_dims=0, after=after)


def pad(scene: Scene, value: str) -> str:
    widths = [scene.dice.pick((0, 0, 1, 2)) for _ in range(2 * len(scene.shape(value)))]
    return scene.add("onnx.Pad", value, scene.integers("pads", widths))


def cast(scene: Scene, value: str) -> str:
    return scene.add("onnx.Cast", value, to=ONNX_TYPE[scene.dice.pick(_CASTS)])


def squeeze(scene: Scene, value: str) -> str:
    shape = scene.shape(value)
    ones = [axis for axis, length in enumerate(shape) if length == 1]
    if not ones:
        raise Misfit
    chosen = scene.dice.sample(ones, scene.dice.between(1, len(ones)))
    axes = [scene.axis(axis, len(shape)) for axis in sorted(chosen)]
    return scene.add("onnx.Squeeze", value, scene.integers("axes", axes))


def unsqueeze(scene: Scene, value: str) -> str:
    count = scene.dice.pick((1, 1, 2))
    rank = len(scene.shape(value)) + count
    axes = [scene.axis(axis, rank) for axis in sorted(scene.dice.sample(range(rank), count))]
    return scene.add("onnx.Unsqueeze", value, scene.integers("axes", axes))


def expand(scene: Scene, value: str) -> str:
    shape = [scene.dice.between(2, 4) if length == 1 else length for length in scene.shape(value)]
    if tuple(shape) == scene.shape(value) or scene.dice.chance(30):
        shape.insert(0, 2)
    return scene.add("onnx.Expand", value, scene.integers("shape", shape))


def gather(scene: Scene, value: str) -> str:
    dice, shape = scene.dice, scene.shape(value)
    if not shape or 0 in shape:
        raise Misfit
    axis = dice.below(len(shape))
    picks = [scene.axis(dice.below(shape[axis]), shape[axis]) for _ in range(dice.between(1, 3))]
    indices = scene.constant("indices", tensor_of(picks[0] if dice.chance(50) else picks, "int64"))
    return scene.add("onnx.Gather", value, indices, axis=axis)


def cut(scene: Scene, value: str) -> str:
    """A plain Slice, for rules that join two different indexing operators."""
    dice, shape = scene.dice, scene.shape(value)
    if not shape or scene.opset < 10:
        raise Misfit
    axis = dice.below(len(shape))
    length = shape[axis]
    spans = (*[(1, length, 1)] * 2, (0, length - 1, 1), (0, length, 2), (-1, -length - 1, -1))
    first, end, step = dice.pick(spans)
    return _slice(scene, value, starts=first, ends=end, axes=axis, steps=step)


def crop(scene: Scene, value: str) -> str:
    """A Slice without the last element of one axis, or without the first."""
    dice, shape = scene.dice, scene.shape(value)
    if not shape:
        raise Misfit
    axis = dice.below(len(shape))
    first, end = dice.pick(((0, shape[axis] - 1), (0, -1), (1, shape[axis])))
    return _slice(scene, value, starts=first, ends=end, axes=axis)


def _slice(scene: Scene, value: str, **lists: int) -> str:
    return scene.add("onnx.Slice", value, *(scene.integers(n, [v]) for n, v in lists.items()))


def triangle(scene: Scene, value: str) -> str:
    k = scene.constant("k", tensor_of(scene.dice.between(-1, 1), "int64"))
    return scene.add("onnx.Trilu", value, k, upper=scene.dice.below(2))


def shape_of(scene: Scene, value: str) -> str:
    dice, rank = scene.dice, len(scene.shape(value))
    start, end = (
        dice.between(-rank - 1, rank + 1) if scene.opset >= 15 and dice.chance(40) else None
        for _ in range(2)
    )
    return scene.add("onnx.Shape", value, start=start, end=end)


def unary(scene: Scene, value: str) -> str:
    # Neg of a float zero is -0.0 in some runtimes and 0.0 in others.
    ops = ("Abs", "Identity", "Relu", *(("Neg",) * 2 if scene.dtype(value) in SIGNED else ()))
    op = scene.dice.pick(ops)
    if op in ("Abs", "Relu") and scene.dice.chance(50):  # give it something to do
        value = scene.add("onnx.Sub", value, _scalar(scene, value, scene.dice.between(5, 30)))
    return scene.add(f"onnx.{op}", value)


def binary(scene: Scene, value: str) -> str:
    """Combine with a scalar, an equal shape, or a shape that broadcasts either way."""
    dice, shape = scene.dice, scene.shape(value)
    op, style = dice.pick(("Add", "Mul", "Add", "Sub")), dice.below(5)
    if style == 0:
        other = _scalar(scene, value, dice.between(2, 5))
    elif style == 1:
        other = companion(scene, value, shape)
    else:
        kept = shape[dice.below(len(shape) + 1) :] if style < 4 else shape
        stretched = tuple(dice.pick((n, n, 1) if n != 1 else (1, 3)) for n in kept)
        other = scene.constant("operand", distinct(scene.dtype(value), stretched, 2))
    return scene.add(f"onnx.{op}", *((other, value) if dice.chance(30) else (value, other)))


def elementwise(scene: Scene, value: str) -> str:
    """Add a node that keeps the shape."""
    return (unary if scene.dice.chance(50) else arithmetic)(scene, value)


def arithmetic(scene: Scene, value: str) -> str:
    """Add a node that keeps the shape, and that no optimiser can remove."""
    return scene.add(scene.dice.pick(("onnx.Add", "onnx.Mul")), value, _scalar(scene, value, 2))


def _scalar(scene: Scene, like: str, number: int) -> str:
    return scene.constant("operand", distinct(scene.dtype(like), (), number))


NEIGHBOURS: tuple[Callable[[Scene, str], str], ...] = (
    *(transpose, transpose, transpose, reshape, reshape, concat, concat, pad, pad, cast, cast),
    *(squeeze, squeeze, squeeze, unsqueeze, unsqueeze, unary, unary, binary, binary, binary),
    *(expand, gather, cut, cut, cut, triangle),
)
