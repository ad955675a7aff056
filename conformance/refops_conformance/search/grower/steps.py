"""The steps by which a graph grows. Each takes a value of the graph, and returns a new one."""

import math
from collections.abc import Callable
from typing import TypeAlias

from refops_conformance.search.grower.drafts import (
    emit,
)
from refops_conformance.search.grower.echoes import relate, repeat, undo
from refops_conformance.search.grower.elementwise import elementwise
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.operating import operate
from refops_conformance.search.grower.parts import cut
from refops_conformance.search.grower.targets import (
    reaching,
)
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.table import spelling_of

Step: TypeAlias = Callable[[Growth, str], str]


def regroup(growth: Growth, value: str) -> str:
    """Split axes, work on the parts, and merge axes again: how models spell many an operator."""
    random, shape, dtype = growth.random, growth.shape(value), growth.dtype(value)
    dims: list[int] = []
    for length in shape:
        factor = random.pick([n for n in (2, 2, 3, 1) if not length % n])
        dims += random.shuffled((factor, length // factor)) if random.chance(55) else [length]
    value = growth.keep(
        emit(growth, value, reaching(growth, dtype, shape, (*dims,), "onnx.Reshape"))
    )
    op = random.pick((spelling_of("onnx.Transpose"),) * 2 + (*growth.palette[:2],))
    value = growth.keep(operate(growth, value, op))
    merged = list(growth.shape(value))
    while len(merged) > max(len(shape), 1):
        at = random.below(len(merged) - 1)
        merged[at : at + 2] = [merged[at] * merged[at + 1]]
    target = shape if math.prod(shape) == math.prod(merged) and random.chance(35) else (*merged,)
    return emit(growth, value, reaching(growth, dtype, growth.shape(value), target, "onnx.Reshape"))


def measure(growth: Growth, value: str) -> str:
    """A shape is folded from what inference says. It is then data, or an argument, like any."""
    rank, random = len(growth.shape(value)), growth.random
    if not rank or growth.opset < 15 or random.chance(45):
        return growth.add("onnx.Shape", value)
    first = random.below(rank)
    last = random.between(first + 1, rank)
    start = random.pick((None, growth.axis(first, rank), growth.axis(first, rank), -rank - 1))
    end = random.pick((None, last, last - rank or None, rank + 1))
    return growth.add("onnx.Shape", value, start=start, end=end)


STEPS: tuple[Step, ...] = (
    *(operate,) * 8,
    *(repeat,) * 4,
    *(undo,) * 3,
    *(elementwise,) * 4,
    *(cut, cut, relate, relate, regroup, measure),
)


def _keeping_enough(growth: Growth, step: Step, value: str) -> str:
    """A result of one element hides most of what went wrong, and a no-op can do little wrong."""
    before, after = growth.value(value), growth.value(result := step(growth, value))
    is_same = before.shape == after.shape and before.tobytes() == after.tobytes()
    if (is_same or after.size < 2 < before.size) and growth.random.chance(60):
        raise Redraw
    return result


def grow(growth: Growth, steps: tuple[Step, ...] = STEPS, value: str = "") -> str:
    """Take one step, on this value or on any. Of several outputs, return any."""
    for _ in range(6):
        step, data = growth.random.pick(steps), value or growth.some_value()
        if result := growth.attempt(_keeping_enough, step, data):
            outputs = () if result in growth.sources else growth.maker(result).outputs
            return growth.keep(growth.random.pick(outputs) if outputs[1:] else result)
    raise Redraw
