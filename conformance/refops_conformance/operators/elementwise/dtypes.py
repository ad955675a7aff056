"""The dtypes that ONNX's schemas allow for the elementwise operators, each with its first opset."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from refops import InvalidArgument
from refops.dialects.onnx import require_opset
from refops.dialects.onnx_schemas import SCHEMAS
from refops_conformance.graph.tensors import NARROW, NUMBERS, ONNX_TYPE, SIGNED
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.spec.record import ANY_DTYPE_SINCE

Since: TypeAlias = Mapping[str, int]

_IEEE = ("float32", "float64", "float16")
_LONG = ("int32", "int64", "uint32", "uint64")


def _growing(steps: Mapping[int, Sequence[str]]) -> Since:
    """Each step is an opset, and dtypes that the schema allows from then on."""
    since: dict[str, int] = {}
    for opset, dtypes in steps.items():
        since |= {dtype: opset for dtype in dtypes if dtype not in since}
    return since | {"bfloat16": 13}


_ARITHMETIC = _growing({1: _IEEE, 6: _LONG, 14: NUMBERS})
_NARROW = {dtype: SCHEMAS["Reshape"].dtype_since[dtype] for dtype in NARROW}
_CAST = {**_growing({1: (*NUMBERS, "bool"), 9: ("string",)}), **_NARROW}

_ALLOWED: dict[str, Since] = {
    "onnx.Identity": _NARROW | ANY_DTYPE_SINCE,
    "onnx.Cast": _CAST,
    **dict.fromkeys(ARITHMETIC, _ARITHMETIC),
    "onnx.Div": _ARITHMETIC,
    **dict.fromkeys(("onnx.Max", "onnx.Min"), _growing({1: _IEEE, 12: NUMBERS})),
    "onnx.Less": _growing({1: _IEEE, 9: NUMBERS}),
    "onnx.Equal": _growing({1: ("bool", "int32", "int64"), 11: NUMBERS, 19: ("string",)}),
    "onnx.Not": {"bool": 1},
    "onnx.Abs": _growing({1: _IEEE, 6: NUMBERS}),
    "onnx.Neg": _growing({1: _IEEE, 6: SIGNED}),
    "onnx.Relu": _growing({1: _IEEE, 14: SIGNED}),
}

# By the number of onnx.TensorProto. The last two are the 6-bit floats, which the kit cannot hold.
_CAST_TARGETS = {ONNX_TYPE[dtype]: since for dtype, since in _CAST.items()} | {27: 28, 28: 28}


def require_dtypes(op: str, opset: int, dtypes: Sequence[str]) -> None:
    since, dtype = _ALLOWED[op], dtypes[0]
    if len(set(dtypes)) > 1:
        raise InvalidArgument(
            f"{op}/arguments", f"the dtypes are {', '.join(dtypes)}; the values must have one"
        )
    if dtype not in since:
        raise InvalidArgument(
            f"{op}/arguments", f"an input has dtype {dtype}; it must be {' or '.join(since)}"
        )
    require_opset(op, f"an input of {dtype}", opset, since[dtype])


def require_cast_target(opset: int, to: int) -> None:
    if to not in _CAST_TARGETS:
        raise InvalidArgument(
            "onnx.Cast/arguments", f"to is {to}; it must name a dtype that is not complex"
        )
    require_opset("onnx.Cast", f"a cast to type {to}", opset, _CAST_TARGETS[to])
