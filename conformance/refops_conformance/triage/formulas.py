"""Contents that one line of NumPy gives, so that a large tensor need not be written out."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.huge import is_abridged, period_of
from refops_conformance.graph.tensors import NUMPY_DTYPE, Array, to_array, to_tensor

MOST_SHORT = 64  # elements that are easier to read as a list than as a formula
MOST_FIRST = 2**62  # so that a count stays within int64


class Count(NamedTuple):
    """Counts up from `first`, and starts again after `period` elements."""

    first: int = 0
    period: int | None = None


Formula: TypeAlias = Count | int | float  # a number stands for every element


def filled(formula: Formula, dtype: str, shape: tuple[int, ...]) -> Array:
    if not isinstance(formula, Count):
        return np.full(shape, formula, NUMPY_DTYPE[dtype])
    counts = np.arange(math.prod(shape))
    counts = (counts % formula.period if formula.period else counts) + formula.first
    with np.errstate(over="ignore"):
        values = counts.astype(str) if dtype == "string" else counts
        return values.astype(NUMPY_DTYPE[dtype]).reshape(shape)


def formula_of(tensor: Tensor) -> Formula | None:
    """Return the formula that gives the very bytes of a long tensor, if there is one."""
    if math.prod(tensor.shape) <= MOST_SHORT:
        return None
    if is_abridged(tensor):
        period = period_of(tensor)
        return Count(int(period[0]), len(period))
    guesses = _guesses(to_array(tensor).ravel())
    return next((f for f in guesses if to_tensor(filled(f, *tensor[:2])) == tensor), None)


def _guesses(flat: Array) -> Iterator[Formula]:
    (head,) = flat[:1].tolist()
    if isinstance(head, int | float) and math.isfinite(head):
        yield head
    try:
        first = int(head.real if isinstance(head, complex) else head)
    except (ValueError, OverflowError):  # a word, NaN or an infinity
        return
    if abs(first) <= MOST_FIRST:
        yield Count(first)
        yield Count(first, int(np.argmax(flat[1:] == flat[0])) + 1)
