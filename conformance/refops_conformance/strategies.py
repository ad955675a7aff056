"""Hypothesis strategies for valid arguments that have exactly one right answer.

Each draws a dict of keyword arguments for the oracle function that its docstring names.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from hypothesis import assume, reject
from hypothesis import strategies as st
from numpy.typing import DTypeLike

from refops.strided_slice import Masks
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.graph import DEFAULT_OPSET, UsageError
from refops_conformance.graph.tensors import to_array
from refops_conformance.operators import SPELLINGS
from refops_conformance.search.catalogue import operators_named
from refops_conformance.spec.builder import Source
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import ValueKind, fill, long_shape, small_shape

__all__ = [
    "gather_arguments",
    "gather_elements_arguments",
    "gather_nd_arguments",
    "onnx_arguments",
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
    return _arguments("onnx.Slice", dtypes, {"axes": None, "steps": None})


def strided_slice_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.strided_slice`: data, begin, end, strides (or None) and the five bit masks."""
    return _arguments("tensorflow.StridedSlice", dtypes, {"strides": None, **Masks()._asdict()})


def scatter_nd_arguments(
    dtypes: _Dtypes = ("float32",), *, reductions: Iterable[str] = _REDUCTIONS
) -> _Strategy:
    """For `refops.scatter_nd_update`: data, indices, updates and an ONNX 18 reduction."""
    return _arguments("onnx.ScatterND", dtypes, {"reduction": "none"}, reductions)


def gather_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather`: data, indices and axis."""
    return _arguments("onnx.Gather", dtypes, {"axis": 0})


def gather_nd_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather_nd`: data, indices and batch_dims."""
    return _arguments("onnx.GatherND", dtypes, {"batch_dims": 0})


def gather_elements_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.gather_elements`: data, indices and axis."""
    return _arguments("onnx.GatherElements", dtypes, {"axis": 0})


def scatter_elements_arguments(
    dtypes: _Dtypes = ("float32",), *, reductions: Iterable[str] = _REDUCTIONS
) -> _Strategy:
    """For `refops.scatter_elements`: data, indices, updates, axis and reduction."""
    return _arguments("onnx.ScatterElements", dtypes, {"axis": 0, "reduction": "none"}, reductions)


def trilu_arguments(dtypes: _Dtypes = ("float32",)) -> _Strategy:
    """For `refops.dialects.onnx.trilu`: data, k and upper."""
    return _arguments("onnx.Trilu", dtypes, {"k": 0, "upper": 1})


def onnx_arguments(
    op: str, dtypes: _Dtypes = ("float32",), *, opset: int | None = None
) -> _Strategy:
    """For the function of any ONNX operator in `refops.dialects.onnx`, such as `pad` for "Pad".

    It draws the inputs and attributes that the node would have, and `opset`, which by default is
    the newest that has the operator.
    """
    names = [name for name in operators_named(op) if SPELLINGS[name].is_onnx]
    if not names:
        raise UsageError(f"{op!r} is not an operator of ONNX")
    spelling = SPELLINGS[min(names, key=len)]
    opset = spelling.last_opset if opset is None else opset
    if opset not in range(spelling.since, spelling.last_opset + 1):
        raise UsageError(f"opset is {opset!r}; {op} has {spelling.since} to {spelling.last_opset}")
    drawn = _arguments(spelling.name, dtypes, {"opset": opset}, (*_REDUCTIONS, "mean"), opset)
    return drawn.map(partial(_as_keywords, spelling))


def _as_keywords(spelling: Spelling, drawn: dict[str, Any]) -> dict[str, Any]:
    if spelling.is_variadic:
        keys = [key for key in drawn if key.rstrip("0123456789") == spelling.data]
        return {spelling.data: [drawn.pop(key) for key in ("data", *keys)], **drawn}
    return drawn if len(spelling.inputs) == 1 else {spelling.data: drawn.pop("data"), **drawn}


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
    op: str,
    dtypes: _Dtypes,
    defaults: Mapping[str, Any],
    reductions: Iterable[str] = _REDUCTIONS,
    opset: int = DEFAULT_OPSET,
) -> _Strategy:
    subject = SPELLINGS[op]
    allowed = tuple(dtype for dtype in subject.all_dtypes if subject.takes(dtype, opset))
    names = _chosen("dtypes", dtypes, allowed, _dtype_name)
    wanted = _chosen("reductions", reductions, _REDUCTIONS + ("mean",) * ("opset" in defaults), str)

    @st.composite
    def arguments(draw: st.DrawFn) -> dict[str, Any]:
        random = Random(lambda count: draw(st.integers(0, count - 1)))
        rank = subject.near_rank(random.pick((1, 2, 3, 4, 0, 5, 6)))
        dtype, value_kind = random.pick(names), random.pick(_VALUE_KINDS)
        shape = (long_shape if rank and random.chance(10) else small_shape)(random, rank)
        generators = (subject.generator_for(random, rank, dtype, opset) for _ in range(20))
        fitting = (r for r in generators if (r.attributes.get("reduction") or "none") in wanted)
        generator = next(fitting, None) or reject()
        shape = generator.fit(random, shape)
        drawn, data = (
            generator.draw(random, shape, value_kind),
            fill(random, dtype, shape, value_kind),
        )
        assume(drawn is not None)
        builder = RandomGraphBuilder(random, "initializer", opset)
        result = builder.node(
            op, builder.give("data", Source(data)), drawn or {}, **generator.attributes
        )
        expectation = expect(builder.case(result))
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
