"""Range, and how much of a range of floats every way of computing it agrees on."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, dtype_name, integer, of_one_dtype, require_result_size
from refops.errors import InvalidArgument, UnspecifiedResult

_OP = "onnx.Range"
_SIGNIFICANT_BITS = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}
_STASH_FLOAT32 = 1
_STASH_TYPES = (_STASH_FLOAT32, 10, 11, 16)  # ONNX's numbers for its floats


def range(start: ArrayLike, limit: ArrayLike, delta: ArrayLike, stash_type: Integer = 1) -> Array:
    """Return `start + i * delta` for each i below `ceil((limit - start) / delta)`.

    With a `stash_type` of 1, floats of 16 bits are computed in float32.

    >>> range(10, 4, -2).tolist()
    [10, 8, 6]
    """
    bounds = range_bounds(start, limit, delta)
    stash_type, dtype = integer(_OP, "stash_type", stash_type), bounds[0].dtype
    if dtype.kind != "i" and dtype_name(dtype) not in _SIGNIFICANT_BITS:
        raise InvalidArgument(
            f"{_OP}/dtype", f"start has dtype {dtype}; it must be a signed integer or a float"
        )
    if bounds[2].item() == 0:
        raise UnspecifiedResult(f"{_OP}/zero-delta", "the spec divides by delta, which is 0", None)
    if dtype.kind == "i":
        result, is_open = _integers(dtype, *(bound.item() for bound in bounds)), None
    else:
        is_stashed = dtype.itemsize == 2 and stash_type == _STASH_FLOAT32
        working = np.dtype(np.float32) if is_stashed else dtype
        result, is_open = _floats(dtype, working, *(float(bound.item()) for bound in bounds))
    if any(bound.ndim for bound in bounds):
        raise UnspecifiedResult(
            f"{_OP}/one-element", "an input has shape [1]; the spec asks for scalars", result
        )
    if dtype.kind != "i" and dtype.itemsize == 2 and stash_type not in _STASH_TYPES:
        raise UnspecifiedResult(
            f"{_OP}/stash-type", f"stash_type is {stash_type}, which is no type of float", result
        )
    if is_open is not None:
        raise UnspecifiedResult(
            f"{_OP}/inexact", "some elements depend on how they are computed", result, is_open
        )
    return result


def range_bounds(start: ArrayLike, limit: ArrayLike, delta: ArrayLike) -> list[Array]:
    bounds = of_one_dtype(_OP, {"start": start, "limit": limit, "delta": delta})
    for bound in bounds:
        if bound.shape not in ((), (1,)):
            raise InvalidArgument(
                f"{_OP}/rank", f"an input has shape {list(bound.shape)}; it must be a scalar"
            )
    return bounds


def _count(start: int, limit: int, delta: int) -> int:
    count = max(-((start - limit) // delta), 0)
    require_result_size(_OP, [count])
    return count


def _integers(dtype: np.dtype[Any], start: int, limit: int, delta: int) -> Array:
    # A product may wrap, but then the sum wraps back: each element lies between two int64.
    result = (np.arange(_count(start, limit, delta), dtype=np.int64) * delta + start).astype(dtype)
    half = 1 << (8 * dtype.itemsize - 1)
    if not -half <= limit - start < half:
        raise UnspecifiedResult(
            f"{_OP}/overflow", f"limit - start is {limit - start}, which no {dtype} holds", result
        )
    return result


def _floats(
    dtype: np.dtype[Any], working: np.dtype[Any], start: float, limit: float, delta: float
) -> tuple[Array, Array | None]:
    """Return the elements, and a mask of those that are open if any are."""
    if not all(map(math.isfinite, (start, limit, delta))):
        raise UnspecifiedResult(f"{_OP}/not-finite", "an input is infinite or NaN", None)
    first, last, step = _as_integers(start, limit, delta)
    count = _count(first, last, step)
    with np.errstate(all="ignore"):
        result = (np.arange(count) * delta + start).astype(dtype)
        rounded = [
            float((kind(limit) - kind(start)) / kind(delta))
            for kind in {dtype.type, working.type, np.float64}
        ]
    if not all(q <= count and (q > count - 1 or count == 0) for q in rounded):
        raise UnspecifiedResult(
            f"{_OP}/inexact-count", "the number of elements depends on rounding", result
        )
    exact = _exact_elements(first, step, _SIGNIFICANT_BITS[dtype_name(working)])
    # The first entry is `start`, and also `start + 0 * delta`, which loses the sign of -0.0.
    loses_sign = start == 0 and math.copysign(1, start) < 0 < delta
    if count == 0 or (count <= exact and not loses_sign):
        return result, None
    is_open = np.arange(count) >= exact
    is_open[0] = loses_sign
    return result, is_open


def _as_integers(*values: float) -> list[int]:
    """Scale floats by one power of two, so that arithmetic on them is exact."""
    ratios = [value.as_integer_ratio() for value in values]
    scale = max(denominator for _, denominator in ratios)
    return [numerator * (scale // denominator) for numerator, denominator in ratios]


def _exact_elements(first: int, step: int, bits: int) -> int:
    """Return how many elements need no rounding, whether by multiplying or by adding up."""
    unit = (first | step) & -(first | step)  # the lowest bit that either has
    reach = unit << bits
    if abs(first) > reach:
        return 1
    ahead = first if step > 0 else -first
    return (reach - max(ahead, 0)) // abs(step) + 1
