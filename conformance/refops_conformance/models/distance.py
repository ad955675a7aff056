"""How far apart two results of a model are, and how far rounding alone could put them."""

import copy
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from refops_conformance.evaluate.notation import element_texts
from refops_conformance.evaluate.verdict import Verdict, compare
from refops_conformance.graph import INFERRED, Tensor
from refops_conformance.graph.tensors import (
    ALL_FLOATS,
    COMPLEX,
    FLOATS,
    ONNX_TYPE,
    Array,
    float_info,
    to_array,
    to_tensor,
)
from refops_conformance.models.arrays import Values
from refops_conformance.models.protos import stored_tensors

# Above any number that a model computes, and below those by which it masks.
_HUGE = 1e4
_FLOAT_TYPES = {ONNX_TYPE[dtype] for dtype in FLOATS}
_LEAST_NUDGE = 2**-18
# For the tensors in turn; 0 is a drawn one per element. In a quotient, equal ones would cancel.
_DIRECTIONS = ((0,), (1, -1), (-1, 1), (1,), (-1,))


class Difference(NamedTuple):
    output: str
    size: float  # relative to the values; infinite if they cannot even be subtracted
    text: str
    first: int = 0  # the flat index at which it is largest
    verdict: Verdict = Verdict.WRONG_VALUES


def difference(name: str, wanted: Tensor, got: Tensor) -> Difference | None:
    """Values are compared as numbers, whatever their dtypes."""
    if got.dtype == INFERRED and compare(wanted, got) is Verdict.PASS:
        return None
    if got.shape != wanted.shape:
        text = f"has shape {list(got.shape)}, not {list(wanted.shape)}"
        return Difference(name, math.inf, text, verdict=Verdict.WRONG_SHAPE)
    if got == wanted or not math.prod(got.shape):
        return None
    a, b = to_array(wanted).ravel(), to_array(got).ravel()
    if {wanted.dtype, got.dtype}.isdisjoint((*ALL_FLOATS, *COMPLEX)) or "string" in (
        wanted.dtype,
        got.dtype,
    ):
        sizes = np.where(a.astype(object) == b.astype(object), 0, math.inf)
        amount = "differs"
    else:
        wide = np.complex128 if {wanted.dtype, got.dtype} & {*COMPLEX} else np.float64
        sizes, apart = _relative(a.astype(wide), b.astype(wide))
        amount = f"is off by up to {apart:.3g}"
    if not sizes.any():
        return None
    at = int(np.argmax(sizes))
    pair = ", not ".join(element_texts(each, at, 1)[0] for each in (got, wanted))
    return Difference(name, float(sizes[at]), f"{amount}: element {at:,} is {pair}", at)


def _relative(a: Array, b: Array) -> tuple[Array, float]:
    """An element near zero is measured by the typical one, from which its rounding comes."""
    with np.errstate(all="ignore"):
        ordinary = np.abs(a[np.abs(a) < _HUGE])
        typical = ordinary.mean() if ordinary.size else 0
        apart = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.abs(a - b))
        apart = np.nan_to_num(apart, nan=math.inf, posinf=math.inf)
        sizes = np.where(apart == 0, 0, apart / (np.maximum(np.abs(a), np.abs(b)) + typical))
    return np.nan_to_num(sizes, nan=math.inf, posinf=math.inf), float(apart.max())


def differences(wanted: Mapping[str, Tensor], got: Values, least: float = 0) -> list[Difference]:
    """Return those that are larger than `least`, and than rounding usually is in their dtype."""
    found = (difference(name, wanted[name], got[name]) for name in wanted)
    return [
        each
        for each in found
        if each and each.size > max(least, _usual_rounding(got[each.output].dtype))
    ]


def _usual_rounding(dtype: str) -> float:
    return (
        1e-4 if dtype in ("float32", "float64", *COMPLEX) else 0.02 if dtype == "float16" else 0.1
    )


def nudged(
    model: onnx.ModelProto, feeds: Values, least_elements: int
) -> Iterator[tuple[onnx.ModelProto, Values]]:
    """Yield the model and its inputs with their floats moved by a few roundings.

    What that does to a result, another order of the arithmetic may do too. Shorter constants than
    `least_elements` stay.
    """
    random = np.random.default_rng(0)
    for pattern in _DIRECTIONS:
        directions = itertools.cycle(pattern)

        def moved(array: Array, directions: Iterator[int] = directions) -> Array:
            step = max(2 * float(float_info(array.dtype).eps), _LEAST_NUDGE)
            signs = next(directions) or random.integers(-1, 2, array.shape, np.int8)
            with np.errstate(all="ignore"):
                result = np.asarray(array * (1 + np.float32(step) * signs)).astype(array.dtype)
            return np.where(np.isfinite(result), result, array)

        other = copy.deepcopy(model)
        for tensor in stored_tensors(other):
            if tensor.data_type in _FLOAT_TYPES and math.prod(tensor.dims) >= least_elements:
                new = moved(numpy_helper.to_array(tensor))
                tensor.CopyFrom(numpy_helper.from_array(new, tensor.name))
        floats = {k: to_tensor(moved(to_array(t))) for k, t in feeds.items() if t.dtype in FLOATS}
        yield other, feeds | floats
