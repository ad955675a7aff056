"""Hypothesis strategies for valid arguments that have exactly one right answer.

Each draws a dict of keyword arguments for the oracle function that its docstring names.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from hypothesis import assume, reject
from hypothesis import strategies as st
from numpy.typing import DTypeLike

from refops.strided_slice import Masks
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.graph import DEFAULT_OPSET, UsageError
from refops_conformance.graph.tensors import to_array
from refops_conformance.operators.elements import families as elements
from refops_conformance.operators.gather import families as gather
from refops_conformance.operators.scatter_nd import families as scatter_nd
from refops_conformance.operators.slice import families as slice
from refops_conformance.operators.strided_slice import families as strided_slice
from refops_conformance.operators.trilu import families as trilu
from refops_conformance.search.one_node import open_case
from refops_conformance.spec.family import Spelling
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import ValueKind, fill, long_shape, small_shape

__all__ = [
    "gather_arguments",
    "gather_elements_arguments",
    "gather_nd_arguments",
    "scatter_elements_arguments",
    "scatter_nd_arguments",
    "slice_arguments",
    "strided_slice_arguments",
    "trilu_arguments",
]

_Dtypes: TypeAlias = Iterable[DTypeLike]
_Strategy: TypeAlias = st.SearchStrategy[dict[str, Any]]

_REDUCTIONS = ("none", "add", "mul", "max", "min")
_VALUE_KINDS: tuple[ValueKind, ...] = ("plain", "plain", "signed", "special")


def slice_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.slice`: data, starts, ends, axes and steps, of which the last two may be None."""
    return _arguments(slice.SUBJECT, dtypes, {"axes": None, "steps": None})


def strided_slice_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.strided_slice`: data, begin, end, strides (or None) and the five bit masks."""
    return _arguments(strided_slice.SUBJECT, dtypes, {"strides": None, **Masks()._asdict()})


def scatter_nd_arguments(
    dtypes: _Dtypes = ("float32",), *, reductions: Iterable[str] = _REDUCTIONS
) -> _Strategy:
    """For `refops.scatter_nd_update`: data, indices, updates and an ONNX 18 reduction."""
    return _arguments(scatter_nd.SUBJECT, dtypes, {"reduction": "none"}, reductions)


def gather_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather`: data, indices and axis."""
    return _arguments(gather.GATHER_SUBJECT, dtypes, {"axis": 0})


def gather_nd_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather_nd`: data, indices and batch_dims."""
    return _arguments(gather.GATHER_ND_SUBJECT, dtypes, {"batch_dims": 0})


def gather_elements_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather_elements`: data, indices and axis."""
    return _arguments(elements.GATHER_SUBJECT, dtypes, {"axis": 0})


def scatter_elements_arguments(
    dtypes: _Dtypes = ("float32",), *, reductions: Iterable[str] = _REDUCTIONS
) -> _Strategy:
    """For `refops.scatter_elements`: data, indices, updates, axis and reduction."""
    return _arguments(
        elements.SCATTER_SUBJECT, dtypes, {"axis": 0, "reduction": "none"}, reductions
    )


def trilu_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.dialects.onnx.trilu`: data, k and upper."""
    return _arguments(trilu.SUBJECT, dtypes, {"k": 0, "upper": 1})


def _chosen(
    what: str, given: Iterable[Any], allowed: tuple[str, ...], name: Callable[[Any], str]
) -> list[str]:
    try:
        names = set(map(name, given))
    except TypeError:
        names = set()
    if not names or not names <= set(allowed):
        raise UsageError(f"{what} is {given!r}; list some of {', '.join(allowed)}")
    return [each for each in allowed if each in names]


def _dtype_name(dtype: DTypeLike) -> str:
    return dtype if isinstance(dtype, str) else np.dtype(dtype).name


def _arguments(
    subject: Spelling,
    dtypes: _Dtypes,
    defaults: Mapping[str, Any],
    reductions: Iterable[str] = _REDUCTIONS,
) -> _Strategy:
    names = _chosen("dtypes", dtypes, subject.dtypes, _dtype_name)
    wanted = _chosen("reductions", reductions, _REDUCTIONS, str)

    @st.composite
    def arguments(draw: st.DrawFn) -> dict[str, Any]:
        random = Random(lambda count: draw(st.integers(0, count - 1)))
        rank = max(random.pick((1, 2, 3, 4, 0, 5, 6)), subject.least_rank)
        dtype, value_kind = random.pick(names), random.pick(_VALUE_KINDS)
        shape = (long_shape if rank and random.chance(10) else small_shape)(random, rank)
        generators = (subject.generator_for(random, rank, dtype, DEFAULT_OPSET) for _ in range(20))
        fitting = (r for r in generators if (r.attributes.get("reduction") or "none") in wanted)
        generator = next(fitting, None) or reject()
        drawn, data = (
            generator.draw(random, shape, value_kind),
            fill(random, dtype, shape, value_kind),
        )
        assume(drawn is not None)
        expectation = expect(open_case(subject.name, data, drawn or {}, **generator.attributes))
        assume(
            isinstance(expectation, Returns) and not (expectation.tolerance or expectation.disputed)
        )
        tensors = {"data": data, **(drawn or {})}
        arrays = {name: to_array(tensor).copy() for name, tensor in tensors.items() if tensor}
        scalars = {name: int(arrays[name]) for name in arrays.keys() & {"k"}}
        attributes = {
            name: value for name, value in generator.attributes.items() if value is not None
        }
        return {**defaults, **arrays, **scalars, **attributes}

    return arguments()
