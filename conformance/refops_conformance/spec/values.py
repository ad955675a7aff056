"""Shapes, and values in which a misplaced or damaged element shows."""

import math
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    NARROW,
    NUMPY_DTYPE,
    PACKED_BITS,
    UNSIGNED,
    Array,
    float_info,
    to_tensor,
)
from refops_conformance.spec.random import Random

Shape: TypeAlias = tuple[int, ...]
# Distinct positive whole numbers; those with signs and fractions; those mixed with a dtype's
# hardest values; or only its hardest values.
ValueKind: TypeAlias = Literal["plain", "signed", "special", "hardest"]

# Primes, so that the values do not repeat in step with a row.
_PERIOD = {"int8": 127, "uint8": 251, "bfloat16": 251, "float16": 2039, "int16": 32749}
_PERIOD |= {"uint16": 65521}
_STRINGS = ("", " ", "é", "日本語", "🙂", "a b\tc\n", "0", "long " * 12)
_WIDTHS = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024)


def distinct_array(dtype: str, shape: Shape, first: int = 1) -> Array:
    """Count up from `first`, never through zero, as far as the dtype holds values exactly."""
    if dtype in NARROW:
        places = np.arange(math.prod(shape)) + (first - 1)
        return _plain_narrow(dtype).take(places, mode="wrap").reshape(shape)
    size, period = math.prod(shape), _PERIOD.get(dtype, 16777213)
    counts = np.arange(first, first + size)
    if not 0 < first <= period - size:  # a remainder is dear, and few tensors need it
        counts = (counts - 1) % period + 1
    values: Array
    if dtype == "bool":
        values = (counts * counts // 3 + counts) % 5 > 1
    elif dtype == "string":
        values = np.array([f"s{count}" for count in counts.tolist()], object)
    elif dtype in COMPLEX:
        values = counts + 1j * (counts % 3 + 1)
    else:
        values = counts
    return values.astype(NUMPY_DTYPE[dtype]).reshape(shape)


def _every_value(dtype: str) -> Array:
    """Of a narrow dtype, in the order of their bits."""
    return np.arange(2 ** PACKED_BITS.get(dtype, 8), dtype=np.uint8).view(NUMPY_DTYPE[dtype])


@cache
def _plain_narrow(dtype: str) -> Array:
    """Return a prime number of values. A packed dtype has too few that are whole and positive."""
    every = _every_value(dtype)
    with np.errstate(all="ignore"):
        x = every.astype(np.float64)
    is_plain = (x >= 1) & (x <= 2**24) & (x == np.round(x))
    others = every[~is_plain & (x != 0)] if dtype in PACKED_BITS else every[:0]
    values = np.concatenate([every[is_plain], others])
    return values[: max(n for n in range(2, len(values) + 1) if all(n % k for k in range(2, n)))]


def distinct(dtype: str, shape: Shape, first: int = 1) -> Tensor:
    if math.prod(shape) <= 256:
        return _small_distinct(dtype, shape, first)
    return to_tensor(distinct_array(dtype, shape, first))


@lru_cache(maxsize=4096)
def _small_distinct(dtype: str, shape: Shape, first: int) -> Tensor:
    return to_tensor(distinct_array(dtype, shape, first))


def fill(
    random: Random, dtype: str, shape: Shape, value_kind: ValueKind = "plain", after: int = 0
) -> Tensor:
    """`after` moves the values past those of another tensor of that many elements."""
    first = 1 + random.below(20) + (after and after + 20)
    if value_kind == "plain":
        return distinct(dtype, shape, first)
    return to_tensor(
        apply_value_kind(random, dtype, distinct_array(dtype, shape, first), value_kind)
    )


def apply_value_kind(random: Random, dtype: str, values: Array, value_kind: ValueKind) -> Array:
    """Give whole, positive values their kind."""
    if value_kind == "plain" or not values.size:
        return values
    rolls = random.bulk.random(values.shape)
    if value_kind == "hardest":
        rolls, value_kind = rolls / 2, "special"
    if value_kind == "special":
        hardest = special_values(dtype)
        chosen = hardest.take((rolls * 2 * len(hardest)).astype(np.intp), mode="clip")
        return np.where(rolls < 0.5, chosen, values).astype(values.dtype)
    if dtype in NARROW:  # few enough for any of them to come up
        every = _every_value(dtype)
        return np.asarray(every.take((rolls * len(every)).astype(np.intp)))
    if dtype in ("bool", "string", *UNSIGNED):
        return values
    factor = random.pick((1, 0.5, 0.1)) if dtype not in INTEGERS else 1
    negative = rolls < random.pick((0.5, 0.5, 1))
    return np.asarray(np.where(negative, -factor, factor) * values).astype(values.dtype)


@cache
def special_values(dtype: str) -> Array:
    numpy_dtype = NUMPY_DTYPE[dtype]
    if dtype in PACKED_BITS:
        return _every_value(dtype)
    if dtype in NARROW:
        # In every format, these bytes have the zeros, a subnormal, the limits, NaN and infinity.
        ends = [0x00, 0x01, 0x7B, 0x7C, 0x7E, 0x7F]
        return _every_value(dtype)[[*ends, *(0x80 + end for end in ends)]]
    if dtype in FLOATS:
        info = float_info(numpy_dtype)
        limits = [info.smallest_subnormal, -info.tiny / 2, info.tiny, info.max, info.min]
        numbers = [-0.0, 0.0, math.nan, math.inf, -math.inf, 1 / 3, -2.7, 1 + float(info.eps)]
        return np.array([*numbers, *map(float, limits)], numpy_dtype)
    if dtype in COMPLEX:
        parts = special_values("float32" if dtype == "complex64" else "float64")
        return np.stack([parts, np.roll(parts, 5)], axis=1).view(numpy_dtype).ravel()
    if dtype in INTEGERS:
        low, high = np.iinfo(numpy_dtype).min, np.iinfo(numpy_dtype).max
        # One past what float32, int32, uint32 and float64 hold, and what the signed twin holds.
        edges = [2**24 + 1, 2**31 + 1, 2**32 + 1, 2**53 + 1, 2**62 + 1, high // 2 + 2, high // 3]
        whole = [0, -1, low, high, high - 1, *edges, *(-edge for edge in edges)]
        return np.array([value for value in whole if low <= value <= high], numpy_dtype)
    return np.array(_STRINGS if dtype == "string" else [False, True], numpy_dtype)


def small_shape(random: Random, rank: int) -> Shape:
    lengths = (3, 2, 4, 5, 6, 1, 4, 7) if rank <= 3 else (2, 3, 1, 2, 4) if rank <= 5 else (2, 1, 2)
    shape = [random.pick(lengths) for _ in range(rank)]
    if rank > 5:
        shape[random.below(rank)] = random.between(3, 4)
    if rank and random.chance(3):
        shape[random.below(rank)] = 0
    return tuple(shape)


def long_shape(random: Random, rank: int) -> Shape:
    """One axis around a vector width or block size; at times two, for tiled kernels."""
    shape = [random.pick((2, 3, 1, 4) if rank <= 3 else (2, 1)) for _ in range(rank)]
    axis = rank - 1 if random.chance(60) else random.below(rank)
    if random.chance(50):
        shape[axis] = random.pick(_WIDTHS) + random.between(-1, 2)
    else:
        shape[axis] = random.between(7, random.pick((40, 80, 600)))
    if rank > 1 and random.chance(15):
        other = axis - 1 if axis else 1
        shape[other] = min(random.between(7, 140), 12000 // math.prod(shape) + 2)
        if shape[axis] < 140 and random.chance(30):
            shape[other] = shape[axis]
    return tuple(shape)


def large_shape(random: Random, rank: int, elements: int) -> Shape:
    """A little over `elements`: on one very long axis, or spread over two."""
    shape = [random.pick((1, 2, 3)) for _ in range(rank)]
    long, *others = random.shuffled(range(rank))
    if others and random.chance(60):
        shape[others[0]] = random.pick((math.isqrt(elements), 64, 16)) + random.below(2)
    shape[long] = 1
    shape[long] = elements // math.prod(shape) + random.between(1, 9)
    return tuple(shape)


def cropped(shape: Shape, most: int) -> Shape:
    """Halve the longest axis until the tensor has at most so many elements."""
    dims = list(shape)
    while math.prod(filter(None, dims)) > most:
        longest = dims.index(max(dims))
        dims[longest] = -(-dims[longest] // 2)
    return tuple(dims)
