"""Draw what a model leaves open of a node: the lengths of dims, and the computed arguments."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from refops.strided_slice import Span
from refops_conformance.evaluate.expectation import SPELLINGS
from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import index_list, tensor_of, to_array
from refops_conformance.models.pattern import ModelNode, Operand
from refops_conformance.operators.shared.indices import draw_places, to_indices, to_tuples
from refops_conformance.operators.shared.spans import draw_span
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.values import Shape

_SMALL = (3, 2, 4, 5, 1, 7, 6)
_LONGEST_AXIS = 2**22
_LONG = (9, 16, 17, 33, 64, 65, 130, 257, 513, 1027)
_VERY_LONG = (257, 1027, 4099, 16_384, 65_537)


class Lengths:
    """The lengths of one case. A symbol has the same one wherever it stands."""

    def __init__(self, random: Random, draw: Callable[[], int], most_elements: int) -> None:
        self.random, self._draw, self._most = random, draw, most_elements
        self._symbols: dict[object, int] = {}

    @classmethod
    def usual(cls, random: Random) -> Self:
        long = random.pick((0, 0, 35))
        return cls(random, lambda: random.pick(_LONG if random.chance(long) else _SMALL), 9000)

    @classmethod
    def large(cls, random: Random) -> Self:
        """Enough for a runtime to share the work among threads."""
        return cls(random, lambda: random.pick(_VERY_LONG), 2**18)

    def shape(self, operand: Operand, least_rank: int = 0) -> Shape:
        random, dims = self.random, operand.dims
        if dims is None:
            dims = (None,) * (least_rank + random.pick((1, 0, 2, 1, 3)))
        shape = [dim if isinstance(dim, int) else self._symbols.get(dim, 0) for dim in dims]
        for axis in random.shuffled(range(len(dims))):
            if not shape[axis] and dims[axis] != 0:
                room = max(self._most // math.prod(filter(None, shape)), 3)
                shape[axis] = min(self._draw(), room)
                if dims[axis] is not None:
                    self._symbols[dims[axis]] = shape[axis]
        return tuple(shape)




def _values(operand: Operand | None) -> Any:
    return to_array(operand.value).ravel().tolist() if operand and operand.value else None


def _last_dim(operand: Operand | None) -> int | None:
    last = operand.dims[-1] if operand and operand.dims else None
    return last if isinstance(last, int) else None


def least_rank(call: ModelNode) -> int:
    """Return the lowest rank of the data at which the fixed arguments have a meaning."""
    given, attributes = call.by_name, dict(call.attributes)
    axes = _values(given.get("axes")) or [attributes.get("axis", 0)]
    needed = [axis + 1 if axis >= 0 else -axis for axis in axes]
    needed.append(SPELLINGS[call.op].least_rank)
    if call.takes_tuples:
        needed.append((_last_dim(given["indices"]) or 1) + attributes.get("batch_dims", 0))
    return min(max(*needed, _last_dim(given.get("starts")) or 0), 12)


def with_room(call: ModelNode, shape: Shape, random: Random) -> Shape:
    """Lengthen the open dims so that literal indices fit, and mostly so that literal bounds do."""
    given, attributes, reach = call.by_name, dict(call.attributes), {}
    if (indices := given.get("indices")) and indices.value:
        values = to_array(indices.value)
        needs = np.maximum(values, -1 - values)  # one less than the least length
        if call.takes_tuples and values.ndim and values.size:
            columns = needs.reshape(-1, values.shape[-1]).max(axis=0).tolist()
            reach = dict(enumerate(columns, attributes.get("batch_dims", 0)))
        else:
            reach = {attributes.get("axis", 0): int(needs.max(initial=0))}
            if DRAWS[call.op] is _elements:  # whose indices must fit on the other axes too
                reach = {axis: length - 1 for axis, length in enumerate(values.shape)} | reach
    elif random.chance(75) and (bounds := _values(given.get(random.pick(("starts", "ends"))))):
        axes = _values(given.get("axes")) or range(len(bounds))
        reach = {axis: abs(at) - 1 for axis, at in zip(axes, bounds, strict=False) if at}
    dims, longer = given["data"].dims or (None,) * len(shape), list(shape)
    for axis, more in reach.items():
        is_open = -len(shape) <= axis < len(shape) and not isinstance(dims[axis], int)
        if is_open and longer[axis] <= more < _LONGEST_AXIS:
            longer[axis] += more
    return tuple(longer)


def _slice(call: ModelNode, lengths: Lengths, shape: Shape) -> dict[str, Tensor]:
    random, given = lengths.random, {k: v for k, v in call.by_name.items() if k != "data"}
    count = next(filter(None, map(_last_dim, given.values())), None)
    count = min(count or random.between(1, min(len(shape), 2)), len(shape))
    axes = _values(given.get("axes"))
    axes = axes or (random.sample(range(len(shape)), count) if "axes" in given else range(count))
    steps = _values(given.get("steps")) if "steps" in given else [1] * len(axes)
    if not all(-len(shape) <= axis < len(shape) for axis in axes) or len(steps or axes) != len(
        axes
    ):
        raise Redraw
    spans = [_span(random, shape[axis], steps[i] if steps else None) for i, axis in enumerate(axes)]
    columns = dict(zip(("starts", "ends", "steps"), zip(*spans, strict=True), strict=False))
    dtype = next(filter(None, (each.dtype for each in given.values())), "int64")
    lists = {"axes": tuple(axes), **columns}
    return {name: index_list(lists.get(name, ()), _index_dtype(dtype)) for name in given}


def _span(random: Random, size: int, step: int | None) -> Span:
    """What a model computes comes from its shapes, and so is never near an integer limit."""
    for _ in range(50):
        span = draw_span(random, size, "int64", unit_step=(step or 0) > 0)
        if max(map(abs, span)) <= 2 * size + 2 and (step or 0) * span.step >= 0:
            return span
    raise Redraw


def _index_dtype(dtype: str) -> str:
    return "int32" if dtype == "int32" else "int64"


def _axis(call: ModelNode, shape: Shape) -> int:
    axis: int = dict(call.attributes).get("axis", 0)
    if not -len(shape) <= axis < len(shape):
        raise Redraw
    return axis % len(shape)


def _may_repeat(call: ModelNode) -> bool:
    return "updates" not in call.by_name or dict(call.attributes).get("reduction", "none") != "none"


def _gather(call: ModelNode, lengths: Lengths, shape: Shape) -> dict[str, Tensor]:
    indices, length = call.by_name["indices"], shape[_axis(call, shape)]
    if not length:
        raise Redraw
    batch = cropped(lengths.shape(indices), max(2**20 * length // (math.prod(shape) or 1), 1))
    places = draw_places(lengths.random, length, math.prod(batch), True).reshape(batch)
    dtype = _index_dtype(indices.dtype)
    return {"indices": to_indices(lengths.random, places, length, dtype, call.opset >= 11)}


def _tuples(call: ModelNode, lengths: Lengths, shape: Shape) -> dict[str, Tensor]:
    random, indices = lengths.random, call.by_name["indices"]
    first, updates = dict(call.attributes).get("batch_dims", 0), call.by_name.get("updates")
    if not 0 <= first < len(shape) or indices.dims == ():
        raise Redraw
    depth = _last_dim(indices) or random.between(1, len(shape) - first)
    axes, dims = shape[first : first + depth], indices.dims
    if dims is None:
        known = updates.dims if updates else None
        rank = random.between(1, 3) if known is None else len(known) - len(shape) + depth
        dims = (None,) * (max(rank, first) + 1)
    if updates and updates.dims and len(updates.dims) >= len(dims) - 1:  # they share these dims
        pairs = zip(dims[:-1], updates.dims, strict=False)
        dims = (*(theirs if isinstance(theirs, int) else own for own, theirs in pairs), dims[-1])
    places = math.prod(axes)
    if len(axes) < depth or not places:
        raise Redraw
    # Exporters write a grid of tuples, one axis for each that they index.
    grid = axes if len(dims) - 1 == first + depth and random.chance(50) else ()
    drawn = list(lengths.shape(Operand(dims=dims[first:-1])))
    for axis, length in enumerate(grid):
        if not isinstance(dims[first + axis], int):
            drawn[axis] = random.pick((length, random.between(1, length)))
    block = math.prod(shape) // places
    room = max(2**20 // (block or 1), 1) if _may_repeat(call) else places
    batch = shape[:first] + cropped(tuple(drawn), room)
    chosen = draw_places(random, places, math.prod(batch), _may_repeat(call))
    return {"indices": to_tuples(random, chosen, axes, batch, _index_dtype(indices.dtype))}


def _elements(call: ModelNode, lengths: Lengths, shape: Shape) -> dict[str, Tensor]:
    random, indices, axis = lengths.random, call.by_name["indices"], _axis(call, shape)
    drawn = shape if indices.dims is None else lengths.shape(indices)
    if len(drawn) != len(shape) or not shape[axis]:
        raise Redraw
    dims = list(map(min, drawn, shape))
    if _may_repeat(call):
        dims[axis] = min(drawn[axis], 4 * shape[axis] + 1024)
        places = random.bulk.integers(0, shape[axis], dims)
    else:
        order = random.bulk.random((*dims[:axis], shape[axis], *dims[axis + 1 :])).argsort(axis)
        places = order.take(np.arange(dims[axis]), axis)
    return {"indices": to_indices(random, places, shape[axis], _index_dtype(indices.dtype))}


def _trilu(_call: ModelNode, lengths: Lengths, shape: Shape) -> dict[str, Tensor]:
    rows, columns = (0, 0, *shape)[-2:]
    return {"k": tensor_of(lengths.random.between(-rows - 1, columns + 1), "int64")}


# For data of a shape, each draws the operator's index arguments by name.
DRAWS: dict[str, Callable[[ModelNode, Lengths, Shape], dict[str, Tensor]]] = {
    "onnx.Slice": _slice,
    "onnx.Gather": _gather,
    "onnx.GatherND": _tuples,
    "onnx.ScatterND": _tuples,
    "onnx.GatherElements": _elements,
    "onnx.ScatterElements": _elements,
    "onnx.Trilu": _trilu,
}
