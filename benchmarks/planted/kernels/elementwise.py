"""Supporting operators that compute each element on its own."""

import functools
from collections.abc import Callable
from decimal import Decimal, InvalidOperation

import numpy as np
from onnx import TensorProto, helper

from planted.graph import Array, Site
from planted.kernels.arguments import require_one_dtype
from planted.kernels.call import Call


def _require_real(site: Site, array: Array) -> None:
    if array.dtype.kind in "bcO":
        raise ValueError(f"{site.node.op} takes real numbers, not {array.dtype}")


def _refuse_axis(site: Site) -> None:
    if "axis" in site.node.attributes:
        raise NotImplementedError("broadcasting from an axis, before opset 7, is not supported")


def arithmetic(function: np.ufunc) -> Callable[..., Array]:
    def kernel(site: Site, *operands: Array) -> Array:
        _refuse_axis(site)
        require_one_dtype(*operands)
        _require_real(site, operands[0])
        return np.asarray(function(*operands))

    return kernel


def folded(function: Callable[[Array, Array], Array]) -> Callable[[Call], Array]:
    """Apply a function of two tensors to all inputs, from left to right."""

    def compute(call: Call) -> Array:
        _refuse_axis(call.site)
        # The copy is for Max and Min of one input.
        return np.array(functools.reduce(function, call.tensors()), order="C")

    return compute


def _require_divisor(divisor: Array) -> None:
    if divisor.dtype.kind in "iu" and not divisor.all():
        raise ValueError("an integer divisor must not be 0")


def divide(dividend: Array, divisor: Array) -> Array:
    _require_divisor(divisor)
    if dividend.dtype.kind not in "iu":
        return np.asarray(dividend / divisor)
    # ONNX rounds towards zero and NumPy down, so the division is made exact first.
    return np.asarray((dividend - np.fmod(dividend, divisor)) // divisor)


def modulo(call: Call) -> Array:
    _require_divisor(call.tensor(1))
    return folded(np.fmod if call.attributes.get("fmod") else np.mod)(call)


def logical_not(call: Call) -> Array:
    return np.asarray(~call.data)


def relu(site: Site, data: Array) -> Array:
    _require_real(site, data)
    return np.asarray(np.maximum(data, np.zeros((), data.dtype)))


def cast(site: Site, data: Array) -> Array:
    to = site.node.attributes["to"]
    # Version 1 gives the type by name.
    to = TensorProto.DataType.Value(to) if isinstance(to, str) else to
    # Later types are the narrow ones, with their own rules for saturation.
    if to > TensorProto.BFLOAT16:
        raise NotImplementedError(f"Cast to element type {to} is not supported")
    if to <= 0 or to in (TensorProto.COMPLEX64, TensorProto.COMPLEX128) or data.dtype.kind == "c":
        raise ValueError(f"cannot cast {data.dtype} to element type {to}")
    dtype = helper.tensor_dtype_to_np_dtype(to)
    if dtype.kind == "O" and data.dtype.kind != "O":
        numbers = data.astype(np.uint8) if data.dtype.kind == "b" else data
        return np.array([str(number) for number in numbers.flat], object).reshape(data.shape)
    if data.dtype.kind == "O" and dtype.kind != "O":
        return _parse(data, dtype.kind in "iu").astype(dtype)
    return data.astype(dtype)


def _parse(texts: Array, as_integers: bool) -> Array:
    if not as_integers:
        return texts.astype(np.float64)
    try:
        # Decimal keeps integers past 2**53 exact and still accepts "1.5" and "1e3".
        wrapped = [int(Decimal(text)) % 2**64 for text in texts.flat]
    except (InvalidOperation, OverflowError):
        raise ValueError("a string does not spell a finite number") from None
    return np.array(wrapped, np.uint64).reshape(texts.shape)
