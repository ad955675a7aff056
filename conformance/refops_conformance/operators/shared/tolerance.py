"""How far a right scatter may be from the oracle's in-order result.

A runtime may combine the terms of an element in any order and at any higher precision. With unit
roundoff u, n roundings move a sum by at most ((1 + u)^n - 1) times the sum of the magnitudes, and a
product by that factor times its magnitude (Higham, Accuracy and Stability of Numerical Algorithms,
chapters 3 and 4). The oracle rounds too, so the tolerance is twice that. Where no order can round,
as with small whole numbers or a single update, there is none. The types are IEEE 754's, so to
flush a subnormal to zero is wrong.
"""

from collections.abc import Callable

import numpy as np

from refops import UnspecifiedResult
from refops.scatter import Writes
from refops_conformance.graph.tensors import Array, float_info
from refops_conformance.spec.record import Answer

_EITHER_ZERO = np.finfo(np.float64).smallest_subnormal


def reduced(
    compute: Callable[[], Array], writes: Callable[[], Writes], reduction: str
) -> Array | Answer:
    """Return a scatter's result with its tolerance. Unspecified elements may be anything."""
    open_elements = None
    try:
        result = compute()
    except UnspecifiedResult as unspecified:
        if unspecified.where is None or unspecified.result is None:
            raise
        result, open_elements = unspecified.result, unspecified.where
    if reduction == "none":
        return result
    tolerance = reduction_tolerance(writes(), reduction, result)
    if open_elements is not None:
        tolerance = np.where(open_elements, np.inf, 0 if tolerance is None else tolerance)
    return result if tolerance is None else Answer(result, tolerance)


def reduction_tolerance(writes: Writes, reduction: str, result: Array) -> Array | None:
    """Return the tolerance per element, or None if there is one right answer."""
    kind = result.dtype.kind
    if kind == "b" or not writes.targets.size:
        return None
    if reduction in ("max", "min") and result.all():  # only the sign of a zero is open
        return None
    with np.errstate(all="ignore"):
        if kind in "iu":
            tolerance = _overflow_tolerance(writes, reduction)
        else:
            tolerance = _rounding_tolerance(
                writes, "add" if reduction == "sub" else reduction, result.ravel()
            )
    return tolerance.reshape(result.shape) if tolerance is not None and tolerance.any() else None


def _overflow_tolerance(writes: Writes, reduction: str) -> Array | None:
    """The spec does not say whether integers wrap or saturate, nor how wide a mean's sum is."""
    if reduction in ("max", "min"):
        return None
    data, values = (np.abs(x.astype(np.float64)).ravel() for x in (writes.data, writes.values))
    reach = _reach(data, writes.targets, values, reduction)
    # A float64 cannot tell the last few int64 values apart, so stop just short of them.
    limit = min(np.iinfo(writes.data.dtype).max, 2**63 * (1 - 2**-40))
    tolerance = np.zeros(data.size)
    tolerance[writes.targets[reach[writes.targets] > limit]] = np.inf
    if reduction == "sub" and writes.data.dtype.kind == "u":  # it may pass below zero
        exact = writes.data.astype(object).ravel()
        np.subtract.at(exact, writes.targets, writes.values.astype(object))
        tolerance[exact < 0] = np.inf
    return tolerance


def _rounding_tolerance(writes: Writes, reduction: str, result: Array) -> Array:
    info = float_info(result.dtype)
    is_complex = result.dtype.kind == "c"
    wide = np.complex128 if is_complex else np.float64
    data, targets, values = writes.data.astype(wide).ravel(), writes.targets, writes.values
    values, answer = values.astype(wide), result.astype(wide)
    tiny, largest = float(info.tiny), float(info.max)
    updates = np.bincount(targets, minlength=data.size)

    def any_term(in_data: Array, in_values: Array) -> Array:
        in_data[targets[in_values]] = True
        return in_data

    # The sign of a zero depends on the order, and on whether the updates are summed first.
    has_zero = (answer.real == 0) | (answer.imag == 0) if is_complex else answer == 0
    tolerance = np.where(has_zero, _EITHER_ZERO, 0.0)
    if reduction in ("add", "mul", "mean"):
        sizes = [np.where(np.isfinite(x), np.abs(x), 0) for x in (data, values)]
        reach = _reach(sizes[0], targets, sizes[1], reduction)
        exact = ~any_term(data != np.round(data), values != np.round(values))
        exact &= reach <= 2 ** (info.nmant + 1)
        roundings = updates * (3 if is_complex else 1) + 2 * (reduction == "mean")
        error = 2 * np.expm1(roundings * np.log1p(float(info.eps) / 2))
        if reduction == "mean":
            tolerance += error * np.where(exact, np.abs(answer), reach / (updates + 1))
            tolerance += float(info.smallest_subnormal)  # the quotient may underflow
        else:
            scale = np.abs(answer) if reduction == "mul" else reach
            tolerance += np.where(exact | (roundings == 1), 0, error * scale)
        tolerance[~np.isfinite(answer)] = 0
        in_range = reach <= largest / 2
        if reduction == "mul":
            least = np.where(sizes[0] > 0, np.minimum(sizes[0], 1), 1)
            np.multiply.at(least, targets, np.where(sizes[1] > 0, np.minimum(sizes[1], 1), 1))
            in_range &= least >= tiny
        tolerance[~in_range & (roundings > 1)] = np.inf
        if is_complex:  # libraries disagree on complex infinities
            tolerance[any_term(~np.isfinite(data), ~np.isfinite(values))] = np.inf
    tolerance[updates == 0] = 0
    return tolerance


def _reach(data: Array, targets: Array, values: Array, reduction: str) -> Array:
    """Return the greatest magnitude that any order can pass through, from the terms' magnitudes."""
    if reduction != "mul":
        return np.asarray(data + np.bincount(targets, values, minlength=data.size))
    reach = np.maximum(data, 1)
    np.multiply.at(reach, targets, np.maximum(values, 1))
    return np.asarray(reach)
