"""The dtypes that ONNX allows for these operators, and conversion between tensors and arrays."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from refops_conformance.graph import Graph, Port, Tensor

Array: TypeAlias = NDArray[Any]

FLOATS = ("float32", "float64", "float16", "bfloat16")
SIGNED = ("int32", "int64", "int8", "int16")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTEGERS
COMPLEX = ("complex64", "complex128")
DTYPES = (*NUMBERS, "bool", *COMPLEX, "string")

# Few operators take these, so they have families of their own. `smoke` has only the first few.
NARROW = (
    *("int4", "float8_e4m3fn", "float4_e2m1fn", "uint4", "int2", "uint2"),
    *("float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
)
# A tensor has a byte for each of these elements too. Only models and runtimes pack them.
PACKED_BITS = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}
ALL_DTYPES = (*DTYPES, *sorted(NARROW))
ALL_FLOATS = (*FLOATS, *(dtype for dtype in NARROW if dtype.startswith("float")))
ALL_INTEGERS = (*INTEGERS, *(dtype for dtype in NARROW if dtype not in ALL_FLOATS))
FROM_ML_DTYPES = ("bfloat16", *NARROW)  # NumPy lacks them, and so do most bindings

_SPECIAL: dict[str, Any] = {n: getattr(ml_dtypes, n) for n in FROM_ML_DTYPES} | {"string": object}
NUMPY_DTYPE: dict[str, np.dtype[Any]] = {n: np.dtype(_SPECIAL.get(n, n)) for n in ALL_DTYPES}
_NAME = {dtype: name for name, dtype in NUMPY_DTYPE.items() if name != "string"}
_new = tuple.__new__  # cheaper than calling Tensor, on the hottest path

# The numbers of onnx.TensorProto, here so that only workers need to import onnx.
ONNX_TYPE = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int16": 5,
    "int32": 6,
    "int64": 7,
    "string": 8,
    "bool": 9,
    "float16": 10,
    "float64": 11,
    "uint32": 12,
    "uint64": 13,
    "complex64": 14,
    "complex128": 15,
    "bfloat16": 16,
    "float8_e4m3fn": 17,
    "float8_e4m3fnuz": 18,
    "float8_e5m2": 19,
    "float8_e5m2fnuz": 20,
    "uint4": 21,
    "int4": 22,
    "float4_e2m1fn": 23,
    "float8_e8m0fnu": 24,
    "uint2": 25,
    "int2": 26,
}
DTYPE_OF_NUMBER = {number: name for name, number in ONNX_TYPE.items()}


def to_array(tensor: Tensor) -> Array:
    """Return the tensor's elements. Numbers are a read-only view of its bytes."""
    dtype, shape, data = tensor
    if isinstance(data, bytes):
        return np.ndarray(shape, NUMPY_DTYPE.get(dtype, dtype), data)
    return np.array(data, object).reshape(shape)


def to_fields(array: Array) -> Tensor:
    """Return a plain tuple that equals the tensor. It is much cheaper to pickle."""
    name = _NAME.get(array.dtype)
    return (name, array.shape, array.tobytes()) if name else to_tensor(array)  # type: ignore[return-value]


def to_tensor(array: Array) -> Tensor:
    name = _NAME.get(array.dtype)
    if name:
        return _new(Tensor, (name, array.shape, array.tobytes()))
    if array.dtype.kind in "OSUT":
        items = array.ravel().tolist()
        texts = items if set(map(type, items)) <= {str} else map(_text, items)
        return Tensor("string", array.shape, tuple(texts))
    native = array.astype(array.dtype.newbyteorder("="))
    return Tensor(native.dtype.name, array.shape, native.tobytes())


def tensor_of(values: ArrayLike, dtype: str) -> Tensor:
    return to_tensor(np.asarray(values, NUMPY_DTYPE[dtype]))


@lru_cache(maxsize=2**14)
def index_list(values: tuple[int, ...], dtype: str = "int64") -> Tensor:
    """Return a 1-D index tensor. Equal lists are one object, which crosses a pipe only once."""
    return tensor_of(values, dtype)


@lru_cache(maxsize=1024)
def index_scalar(value: int) -> Tensor:
    return tensor_of(value, "int64")


float_info: Callable[[np.dtype[Any]], Any] = ml_dtypes.finfo  # NumPy's does not know bfloat16


def dtype_name(array: Array) -> str:
    return _NAME.get(array.dtype, "string")


def narrow_dtypes_in(graph: Graph) -> set[str]:
    given = {port.dtype for port in graph.inputs} | {c.tensor.dtype for c in graph.constants}
    return given.intersection(NARROW)


def _text(item: object) -> str:
    return item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)


def growth(port: Port, tensor: Tensor) -> list[tuple[int, int]]:
    """Return how to pad an input so that its open dims have other lengths, for `np.pad`.

    Tracers take a length of 0 or 1 for fixed, so those stay.
    """
    pairs = zip(port.dims, tensor.shape, strict=True)
    return [(0, 0 if isinstance(dim, int) or length < 2 else 2) for dim, length in pairs]
