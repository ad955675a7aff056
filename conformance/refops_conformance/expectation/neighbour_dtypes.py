"""The dtypes that ONNX's schemas allow for the neighbours, each with its first opset."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from refops import InvalidArgument
from refops.dialects.onnx import require_opset
from refops_conformance.graph.tensors import DTYPES, FLOATS, NUMBERS, ONNX_TYPE, SIGNED

Since: TypeAlias = Mapping[str, int]

_IEEE = ("float32", "float64", "float16")
_LONG = ("int32", "int64", "uint32", "uint64")


def _growing(steps: Mapping[int, Sequence[str]], bfloat16: int = 13) -> Since:
    """Each step is an opset, and dtypes that the schema allows from then on."""
    since: dict[str, int] = {}
    for opset, dtypes in steps.items():
        since |= {dtype: opset for dtype in dtypes if dtype not in since}
    return since | {"bfloat16": bfloat16}


_ANY, _INT64 = _growing({1: DTYPES}), {"int64": 1}
_ARITHMETIC = _growing({1: _IEEE, 6: _LONG, 14: NUMBERS})
_CAST = _growing({1: (*NUMBERS, "bool"), 9: ("string",)})

# A constraint per input. The last covers all the remaining inputs, which share one dtype.
_CONSTRAINTS: dict[str, tuple[Since, ...]] = {
    "onnx.Identity": (_ANY,),
    "onnx.Transpose": (_ANY,),
    "onnx.Reshape": (_growing({1: _IEEE, 5: DTYPES}), _INT64),
    "onnx.Concat": (_growing({1: _IEEE, 4: DTYPES}),),
    "onnx.Pad": (_growing({1: _IEEE, 11: NUMBERS, 13: DTYPES}), _INT64),
    "onnx.Cast": (_CAST,),
    "onnx.Squeeze": (_ANY, _INT64),
    "onnx.Unsqueeze": (_ANY, _INT64),
    "onnx.Shape": (_ANY,),
    "onnx.NonZero": (_growing({9: DTYPES}),),
    "onnx.Range": (
        _growing({11: ("float32", "float64", "int16", "int32", "int64"), 27: FLOATS}, bfloat16=27),
    ),
    "onnx.Expand": (_growing({8: DTYPES}), _INT64),
    "onnx.Where": ({"bool": 9}, _growing({9: DTYPES}, bfloat16=16)),
    "onnx.Add": (_ARITHMETIC,),
    "onnx.Sub": (_ARITHMETIC,),
    "onnx.Mul": (_ARITHMETIC,),
    "onnx.Abs": (_growing({1: _IEEE, 6: NUMBERS}),),
    "onnx.Neg": (_growing({1: _IEEE, 6: SIGNED}),),
    "onnx.Relu": (_growing({1: _IEEE, 14: SIGNED}),),
}

# By the number of onnx.TensorProto. From 17 on, these are narrow types that the kit cannot hold.
_CAST_TARGETS = {ONNX_TYPE[dtype]: since for dtype, since in _CAST.items()} | {
    **dict.fromkeys((17, 18, 19, 20), 19),  # 8-bit floats
    **dict.fromkeys((21, 22), 21),  # 4-bit integers
    23: 23,  # the 4-bit float
    24: 24,  # the 8-bit power of two
    **dict.fromkeys((25, 26), 25),  # 2-bit integers
    **dict.fromkeys((27, 28), 28),  # 6-bit floats
}


def require_dtypes(op: str, opset: int, dtypes: Sequence[str]) -> None:
    """Hold the dtypes of a neighbour's inputs to its schema."""
    constraints = _CONSTRAINTS[op]
    if len(set(dtypes[len(constraints) - 1 :])) > 1:
        raise InvalidArgument(
            f"{op}/arguments", f"the dtypes are {', '.join(dtypes)}; the values must have one"
        )
    for dtype, since in zip(dtypes, constraints, strict=False):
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
