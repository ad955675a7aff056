"""A start, end and step along one axis: the integer limits, and draws that select something."""

from functools import cache

from refops.strided_slice import Span
from refops_conformance.spec.random import Random

INT32_MAX, INT64_MAX = 2**31 - 1, 2**63 - 1


@cache
def limits(dtype: str) -> tuple[int, ...]:
    """The int32 and int64 limits and 2^32, with their neighbours and negations."""
    edges = (INT32_MAX, INT32_MAX + 1, 2**32, INT64_MAX, INT64_MAX + 1)
    near = {sign * (edge + by) for edge in edges for by in (-1, 0, 1) for sign in (1, -1)}
    most = INT32_MAX if dtype == "int32" else INT64_MAX
    return tuple(sorted(value for value in near if -most - 1 <= value <= most))


def around(size: int) -> range:
    """Every bound from just outside the axis on one side to just outside on the other."""
    return range(-size - 2, size + 3)


@cache
def far(dtype: str, sign: int) -> tuple[int, ...]:
    """The limits on one side. Those that converters write for "to the end" come up most."""
    usual = (INT32_MAX,) if dtype == "int32" else (INT64_MAX, INT64_MAX, INT32_MAX)
    spelled = usual if sign > 0 else tuple(-value - by for value in usual for by in (0, 1))
    return spelled * 2 + tuple(value for value in limits(dtype) if value * sign > 0)


def draw_span(random: Random, size: int, dtype: str, unit_step: bool = False) -> Span:
    """Choose what to select, then how to spell it. Bounds drawn blindly mostly select nothing."""
    step = 1 if unit_step else _draw_step(random, size, dtype)
    if size == 0 or random.chance(6):
        return Span(_any_bound(random, size, dtype), _any_bound(random, size, dtype), step)
    # Counted in the direction of the walk. A long axis is mostly cut near its ends.
    reach = size if size < 8 or random.chance(30) else 4
    first = random.below(reach) if random.chance(60) else 0
    stop = size - random.below(min(reach, size - first)) if random.chance(55) else size
    if step == 1 and stop - first == size > 1 and random.chance(75):
        first, stop = random.pick(((0, size - 1), (1, size)))
    sign = 1 if step > 0 else -1
    start, end = (first, stop) if step > 0 else (size - 1 - first, size - 1 - stop)
    if first == 0 and random.chance(35):
        start = _outside(random, size, dtype, -sign)
    elif random.chance(35):
        start -= size
    if stop == size and (step < 0 or random.chance(65)):
        end = _outside(random, size, dtype, sign)
    elif stop < size and random.chance(40):
        end -= size
    return Span(start, end, step)


def draw_forward_span(random: Random, size: int) -> Span:
    """For a dialect that has no negative step. Hypothesis may repeat a draw, so few are made."""
    spans = (draw_span(random, size, "int64") for _ in range(8))
    return next((span for span in spans if span.step > 0), Span(0, size, 1))


def _draw_step(random: Random, size: int, dtype: str) -> int:
    roll = random.below(20)
    if roll < 16:
        return (1, 1, 1, 1, 1, 1, -1, -1, -1, 2, 2, 2, -2, -2, 3, -3)[roll]
    if roll < 19:
        return random.pick((1, -1)) * random.between(2, size + 2 if random.chance(50) else 9)
    return random.pick(limits(dtype))


def _outside(random: Random, size: int, dtype: str, sign: int) -> int:
    if random.chance(50):
        return random.pick(far(dtype, sign))
    beyond = random.pick((0, 0, 1, 2, size, size + 1, 1000))
    return size + beyond if sign > 0 else -size - 1 - beyond


def _any_bound(random: Random, size: int, dtype: str) -> int:
    return random.pick(limits(dtype) if random.chance(20) else around(size))


# The one corner in which the spec and the common runtimes disagree.
DISPUTED_RULE = "onnx.Slice/backward-start-before-the-front"


DISPUTE = "walking back from before the front keeps element 0 in ONNX, and none in NumPy"
