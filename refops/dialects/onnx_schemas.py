"""At which opsets each ONNX operator changed, and which dtypes its data takes.

>>> SCHEMAS["Where"].versions, "bfloat16" in SCHEMAS["Where"].dtypes(15)
((9, 16), False)
"""

from collections.abc import Mapping
from dataclasses import dataclass

NEWEST_OPSET = 29

_FLOATS = ("float16", "float32", "float64")
_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_BASIC = (*_FLOATS, *_INTEGERS, "bool", "complex64", "complex128", "string")
_BFLOAT16 = ("bfloat16",)
_FLOAT8 = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
_INT4, _INT2 = ("int4", "uint4"), ("int2", "uint2")
_FLOAT4, _EXPONENT = ("float4_e2m1fn",), ("float8_e8m0fnu",)
_NARROW = {21: _FLOAT8 + _INT4, 23: _FLOAT4, 24: _EXPONENT, 25: _INT2}


@dataclass(frozen=True)
class Schema:
    """`dtype_since` gives each dtype's first opset, and `until` the opset that deprecates."""

    versions: tuple[int, ...]
    dtype_since: Mapping[str, int]
    until: int | None = None

    def dtypes(self, opset: int) -> frozenset[str]:
        """Return the dtypes of the data: none before the first version, or once deprecated."""
        if self.until is not None and opset >= self.until:
            return frozenset()
        return frozenset(name for name, since in self.dtype_since.items() if since <= opset)


def _schema(dtypes: Mapping[int, tuple[str, ...]], until: int | None = None) -> Schema:
    """Take each version with the dtypes that it allows beside the earlier ones."""
    since = {name: version for version in sorted(dtypes, reverse=True) for name in dtypes[version]}
    return Schema(tuple(sorted(dtypes)), since, until)


# The data of OneHot is `values`, and that of Where its second and third inputs.
SCHEMAS: Mapping[str, Schema] = {
    "CenterCropPad": _schema({18: _BASIC + _BFLOAT16}),
    "Compress": _schema({9: _BASIC, 11: (), 28: _BFLOAT16}),
    "Concat": _schema({1: _FLOATS, 4: _BASIC, 11: (), 13: _BFLOAT16}),
    "DepthToSpace": _schema({1: _BASIC, 11: (), 13: _BFLOAT16, 28: ()}),
    "Expand": _schema({8: _BASIC, 13: _BFLOAT16}),
    "EyeLike": _schema({9: (*_FLOATS, *_INTEGERS, "bool"), 22: _BFLOAT16}),
    "Flatten": _schema({1: _FLOATS, 9: _BASIC, 11: (), 13: _BFLOAT16, **_NARROW}),
    "Gather": _schema({1: _BASIC, 11: (), 13: _BFLOAT16}),
    "GatherElements": _schema({11: _BASIC, 13: _BFLOAT16}),
    "GatherND": _schema({11: _BASIC, 12: (), 13: _BFLOAT16, 29: ()}),
    "NonZero": _schema({9: _BASIC, 13: _BFLOAT16}),
    "OneHot": _schema({9: _BASIC, 11: (), 28: _BFLOAT16}),
    "Pad": _schema(
        {1: _FLOATS, 2: (), 11: _INTEGERS, 13: _BASIC + _BFLOAT16, 18: (), 19: (), **_NARROW}
    ),
    "Range": _schema(
        {11: ("float32", "float64", "int16", "int32", "int64"), 27: ("float16", "bfloat16")}
    ),
    "Reshape": _schema({1: _FLOATS, 5: _BASIC, 13: _BFLOAT16, 14: (), 19: _FLOAT8, **_NARROW}),
    "ReverseSequence": _schema({10: _BASIC, 28: _BFLOAT16}),
    "Scatter": _schema({9: _BASIC, 11: ()}, until=11),
    "ScatterElements": _schema({11: _BASIC, 13: _BFLOAT16, 16: (), 18: (), 29: ()}),
    "ScatterND": _schema({11: _BASIC, 13: _BFLOAT16, 16: (), 18: (), 29: ()}),
    "Shape": _schema({1: _BASIC, 13: _BFLOAT16, 15: (), 19: _FLOAT8, **_NARROW}),
    "Size": _schema({1: _BASIC, 13: _BFLOAT16, 19: _FLOAT8, **_NARROW}),
    "Slice": _schema({1: _BASIC, 10: (), 11: (), 13: _BFLOAT16}),
    "SpaceToDepth": _schema({1: _BASIC, 13: _BFLOAT16, 28: ()}),
    "Split": _schema({1: _FLOATS, 2: _BASIC, 11: (), 13: _BFLOAT16, 18: ()}),
    "Squeeze": _schema({1: _BASIC, 11: (), 13: _BFLOAT16, **_NARROW}),
    "TensorScatter": _schema({24: _BASIC + _BFLOAT16 + _FLOAT8 + _INT4 + _FLOAT4 + _EXPONENT}),
    "Tile": _schema({1: _FLOATS, 6: _BASIC, 13: _BFLOAT16}),
    "Transpose": _schema({1: _BASIC, 13: _BFLOAT16, **_NARROW}),
    "Trilu": _schema({14: _BASIC + _BFLOAT16}),
    "Unsqueeze": _schema({1: _BASIC, 11: (), 13: _BFLOAT16, **_NARROW}),
    "Where": _schema({9: _BASIC, 16: _BFLOAT16}),
}
