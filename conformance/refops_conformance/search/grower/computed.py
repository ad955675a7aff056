"""Integer arguments that the graph works out from shapes, as exporters write them."""

import itertools

import numpy as np

from refops_conformance.graph.tensors import ONNX_TYPE, Array, index_list, index_scalar
from refops_conformance.search.grower.growth import Growth
from refops_conformance.spec.random_builder import Redraw

_FAR = 64  # from any length, so that such a number stays a constant


def computed(growth: Growth, data: str, numbers: Array) -> str:
    """Return a value with these numbers, of rank 0 or 1. At other sizes it has others."""
    random, listed = growth.random, numbers.ravel().tolist()
    if not numbers.ndim:
        return _number(growth, data, listed[0], is_list=False)
    if random.chance(75) and (whole := _from_one_shape(growth, listed)):
        return whole
    steps = {*np.diff(listed).tolist()} if max(map(abs, listed)) < _FAR else set()
    if len(listed) > 2 and len(steps) == 1 and (step := steps.pop()) and random.chance(70):
        first, delta = (growth.constant("entry", index_scalar(n)) for n in (listed[0], step))
        limit = _number(growth, data, listed[-1] + (1 if step > 0 else -1), is_list=False)
        return growth.add("onnx.Range", first, limit, delta)
    if len(listed) > 6:
        raise Redraw
    edges = [0, *(at for at in range(1, len(listed)) if random.chance(65)), len(listed)]
    runs = [listed[first:end] for first, end in itertools.pairwise(edges)]
    own, parts = random.below(len(runs)), []
    for at, run in enumerate(runs):
        part = None
        if at == own or ({*run} <= {*growth.shape(data)} and random.chance(60)):
            part = _from_one_shape(growth, run) if run[1:] else _number(growth, data, run[0], True)
        parts.append(part or growth.integers("entry", run))
    return growth.add("onnx.Concat", *parts, axis=0) if len(parts) > 1 else parts[0]


def _shape_of(growth: Growth, value: str) -> str:
    """Exporters at times compute a shape once, and at times for each use."""
    own = (n.output for n in growth.nodes if n[:2] == ("onnx.Shape", (value,)) and not n.attributes)
    return (growth.random.chance(60) and next(own, "")) or growth.add("onnx.Shape", value)


def _from_one_shape(growth: Growth, listed: list[int]) -> str | None:
    """Find the numbers among the dims of one value: all of them, a run, or any."""
    random = growth.random
    fitting = [name for name in growth.pool if {*listed} <= {*growth.shape(name)}]
    if (
        all(0 < n < 9 for n in listed)
        and len(listed) < 5
        and random.chance(50 if growth.is_dynamic else 15)
    ):
        fitting = [growth.more_data("float32", tuple(listed), constant=0)]  # of dims of its own
    if not fitting:
        return None
    value = random.pick(fitting)
    dims, count = list(growth.shape(value)), len(listed)
    runs = [at for at in range(len(dims)) if dims[at : at + count] == listed]
    if dims == listed and random.chance(85):
        return _shape_of(growth, value)
    if not runs or random.chance(25):
        places = [_place(growth, dims, number) for number in listed]
        return growth.add("onnx.Gather", _shape_of(growth, value), growth.integers("at", places))
    first = random.pick(runs)
    start, end = growth.axis(first, len(dims)), first + count
    end = growth.axis(end, len(dims)) if end < len(dims) else random.pick((end, 2**63 - 1))
    if growth.opset >= 15 and random.chance(40):
        return growth.add("onnx.Shape", value, start=start, end=end)
    bounds = growth.integers("starts", [start]), growth.integers("ends", [end])
    return growth.add("onnx.Slice", _shape_of(growth, value), *bounds)


def _place(growth: Growth, dims: list[int], number: int) -> int:
    places = [at for at, length in enumerate(dims) if length == number]
    return growth.axis(growth.random.pick(places), len(dims))


def _number(growth: Growth, data: str, number: int, is_list: bool) -> str:
    """Take a dim that is the number, or else get there by arithmetic."""
    random = growth.random
    values = [name for name in (data, data, *growth.pool) if growth.shape(name)]
    if not values or abs(number) > _FAR:
        raise Redraw
    value = random.pick([name for name in values if number in growth.shape(name)] or values)
    dims = list(growth.shape(value))
    if number not in dims and is_list and random.chance(50):
        raise Redraw
    length = number if number in dims and random.chance(85) else random.pick(dims)
    is_scalar = not is_list or random.chance(50)

    def constant(entry: int) -> str:
        return growth.constant("entry", index_scalar(entry) if is_scalar else index_list((entry,)))

    if is_scalar and growth.value(value).size == length and random.chance(50):
        result = growth.add("onnx.Size", value)
    else:
        at = constant(_place(growth, dims, length))
        result = growth.add("onnx.Gather", _shape_of(growth, value), at)
    if length and number != length and not number % length and random.chance(70):
        result = growth.add("onnx.Mul", result, constant(number // length))
    elif number != length and random.chance(25):
        result = growth.add("onnx.Sub", constant(number + length), result)
    elif number != length:
        op = "onnx.Add" if number > length else "onnx.Sub"
        result = growth.add(op, result, constant(abs(number - length)))
    if random.chance(8):
        result = growth.add("onnx.Cast", result, to=ONNX_TYPE["int64"])
    if is_scalar and is_list:
        result = growth.add("onnx.Unsqueeze", result, growth.integers("axes", [0]))
    return result
