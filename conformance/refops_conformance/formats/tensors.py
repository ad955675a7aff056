"""A tensor as a case file spells it."""

import base64
import math
import zlib
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from refops_conformance.formats.document import convert, one_of
from refops_conformance.graph import MOST_AXES, MOST_ELEMENTS, Tensor, UsageError
from refops_conformance.graph.huge import MOST_HUGE_BYTES, is_abridged
from refops_conformance.graph.tensors import (
    ALL_DTYPES,
    ALL_FLOATS,
    ALL_INTEGERS,
    COMPLEX,
    NARROW,
    NUMBERS,
    NUMPY_DTYPE,
    PACKED_BITS,
    Array,
    to_array,
    to_tensor,
)
from refops_conformance.spec.record import require_size
from refops_conformance.triage.formulas import MOST_FIRST, Count, filled, formula_of

_ONNX_NAMES = {"float": "float32", "double": "float64"}
_ITEM_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "bool": (bool, int)}
MOST_LISTED = 512


class TensorSpec(Struct, forbid_unknown_fields=True):
    dtype: str | None = None
    shape: list[Annotated[int, Meta(ge=0)]] | None = None
    values: Any = None
    fill: str | int | float | None = None
    first: int = 0
    period: Annotated[int, Meta(ge=1, le=MOST_ELEMENTS)] | None = None
    hex: str | None = None
    zlib: str | None = None
    dims: list[int | str | None] | None = None  # of an input
    default: Any = None  # of an input
    node: bool = False  # of a constant


def read_spec(written: Any, where: str) -> TensorSpec:
    """A bare list or number is short for a table with only `values`."""
    return convert(written if isinstance(written, dict) else {"values": written}, TensorSpec, where)


def build_tensor(spec: TensorSpec, where: str, default_dtype: str | None = None) -> Tensor:
    if spec.shape is not None:
        require_size(where, spec.shape)
    is_empty = spec.shape is not None and 0 in spec.shape
    given = [key for key in ("values", "fill", "hex", "zlib") if getattr(spec, key) is not None]
    if len(given) != 1 and (given or not is_empty):
        raise UsageError(f"{where}: give exactly one of `values`, `fill`, `hex` and `zlib`")
    if spec.period and not isinstance(spec.fill, str):
        raise UsageError(f'{where}: `period` is for fill = "arange"')
    dtype = default_dtype
    if spec.dtype is not None:
        dtype = one_of(_ONNX_NAMES.get(spec.dtype.lower(), spec.dtype), ALL_DTYPES, "dtype", where)
    if spec.values is not None:
        array = _from_values(spec.values, dtype, where)
    elif spec.shape is None or dtype is None:
        raise UsageError(f"{where}: without `values`, the keys `dtype` and `shape` are needed")
    elif spec.hex is not None:
        array = _from_hex(spec.hex, dtype, where)
    elif spec.zlib is not None:
        array = _from_zlib(spec.zlib, dtype, math.prod(spec.shape), where)
    else:
        array = _filled(spec, dtype, math.prod(spec.shape), where)
    if dtype in PACKED_BITS and max(array.tobytes(), default=0) >> PACKED_BITS[dtype]:
        raise UsageError(f"{where}: give each {dtype} element a byte, with the high bits 0")
    if spec.shape is None:
        require_size(where, array.shape)
        return to_tensor(array)
    if array.size != math.prod(spec.shape) or array.shape not in ((array.size,), tuple(spec.shape)):
        raise UsageError(
            f"{where}: `shape` is {spec.shape}, but the values have {list(array.shape)}"
        )
    return to_tensor(array.reshape(spec.shape))


def build_abridged(spec: TensorSpec, where: str) -> Tensor:
    """Take an input of a huge case that is past the usual limit."""
    if not (isinstance(spec.fill, str) and spec.period and spec.dtype and spec.shape):
        raise UsageError(f'{where}: so long a tensor needs a dtype, fill = "arange" and a `period`')
    dtype, _, data = build_tensor(msgspec.structs.replace(spec, shape=[spec.period]), where)
    tensor = Tensor(dtype, tuple(spec.shape), data)
    if dtype not in (*NUMBERS, "bool") or not is_abridged(tensor) or len(spec.shape) > MOST_AXES:
        raise UsageError(f"{where}: so long a tensor needs numbers, and a shorter `period`")
    if math.prod(spec.shape) * NUMPY_DTYPE[dtype].itemsize > MOST_HUGE_BYTES:
        raise UsageError(f"{where} has shape {spec.shape}; the limit is {MOST_HUGE_BYTES:,} bytes")
    return tensor


def _from_values(values: Any, dtype: str | None, where: str) -> Array:
    try:
        exact = np.array(values, object)
    except ValueError:
        raise UsageError(f"{where}: the lists in `values` are not all of one length") from None
    items = exact.ravel().tolist()
    kinds = set(map(type, items))
    if list in kinds:
        raise UsageError(f"{where}: the lists in `values` are not all of one length")
    if dtype is None:
        dtype = (
            "string"
            if str in kinds
            else "bool"
            if bool in kinds
            else "float32"
            if float in kinds
            else "int64"
        )
    allowed = _ITEM_TYPES.get(dtype, (int, float))
    odd = next((item for item in items if type(item) not in allowed), None)
    if odd is not None or type(None) in kinds:
        raise UsageError(f"{where}: `values` holds {odd!r}, which is not a {dtype} value")
    try:
        if dtype == "string":
            "".join(items).encode()
        with np.errstate(over="raise"):
            array = (exact.astype(float) if dtype in ALL_FLOATS else exact).astype(
                NUMPY_DTYPE[dtype]
            )
    except (OverflowError, ValueError, FloatingPointError):
        array = None
    # A narrow float would round far, or turn what it cannot hold into its limit or NaN.
    is_exact = dtype in (*ALL_INTEGERS, *NARROW, "bool")
    if array is None or (is_exact and not all(map(_is_same, array.ravel().tolist(), items))):
        raise UsageError(f"{where}: `values` holds a value that does not fit in {dtype}")
    return array


def _is_same(held: float, written: float) -> bool:
    return held == written or (math.isnan(held) and math.isnan(written))


def _from_hex(digits: str, dtype: str, where: str) -> Array:
    try:
        return np.frombuffer(bytes.fromhex(digits), NUMPY_DTYPE[dtype])
    except ValueError:
        raise UsageError(f"{where}: `hex` is not the bytes of {dtype} elements") from None


def _from_zlib(text: str, dtype: str, size: int, where: str) -> Array:
    most = size * NUMPY_DTYPE[dtype].itemsize + 1  # so that a short text cannot fill the memory
    try:
        inflater = zlib.decompressobj()
        data = inflater.decompress(base64.b64decode(text), most)
        if inflater.eof:
            return np.frombuffer(data, NUMPY_DTYPE[dtype])
    except (ValueError, zlib.error):
        pass
    raise UsageError(f"{where}: `zlib` is not the packed bytes of {size} {dtype} elements")


def _filled(spec: TensorSpec, dtype: str, size: int, where: str) -> Array:
    if not isinstance(spec.fill, str):
        return np.repeat(_from_values([spec.fill] if size else [], dtype, where), size)
    one_of(spec.fill, ["arange"], "fill", where)
    if abs(spec.first) > MOST_FIRST:
        raise UsageError(f"{where}: `first` is {spec.first}; the limit is 2^62")
    return filled(Count(spec.first, spec.period), dtype, (size,))


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def write_tensor(tensor: Tensor) -> dict[str, Any]:
    """Return the table for a JSON file, with bytes where JSON cannot hold the values."""
    table: dict[str, Any] = {"dtype": tensor.dtype, "shape": list(tensor.shape)}
    formula = formula_of(tensor)
    if isinstance(formula, Count):
        period = {"period": formula.period} if formula.period else {}
        return table | {"fill": "arange", "first": formula.first} | period
    if formula is not None:
        return table | {"fill": int(formula) if tensor.dtype == "bool" else formula}
    flat = to_array(tensor).ravel()
    if isinstance(tensor.data, bytes):
        is_float = tensor.dtype in ALL_FLOATS
        if flat.size > MOST_LISTED:
            return table | {"zlib": packed(tensor.data)}
        if tensor.dtype in COMPLEX or (is_float and not np.isfinite(flat).all()):
            return table | {"hex": tensor.data.hex()}
        flat = flat.astype(float) if is_float else flat
    return table | {"values": flat.tolist()}
