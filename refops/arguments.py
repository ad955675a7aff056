"""Turn what callers pass into arrays and Python integers, or say why that cannot be done."""

import functools
import math
import reprlib
from collections.abc import Collection, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from refops.errors import InvalidArgument

Array: TypeAlias = NDArray[Any]
Integer: TypeAlias = int | np.integer[Any]
Integers: TypeAlias = Sequence[Integer] | Array
Mask: TypeAlias = Integer | Integers

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
MOST_AXES = 64  # of a NumPy array
MOST_ELEMENTS = 2**31  # of a result
element_limit = ContextVar("element_limit", default=MOST_ELEMENTS)  # the kit lowers it


def is_typed(value: object) -> bool:
    """Return whether `value` declares a dtype, which lists and Python numbers do not."""
    return isinstance(value, (np.ndarray, np.generic))


def is_text(array: Array) -> bool:
    return array.dtype.kind in "OSUT"


def is_float(dtype: np.dtype[Any]) -> bool:
    # bfloat16 comes from ml_dtypes, and NumPy files it under the kind of raw bytes.
    return dtype.kind == "f" or (dtype.kind == "V" and dtype.name == "bfloat16")


def is_numeric(dtype: np.dtype[Any]) -> bool:
    """Return whether NumPy can do arithmetic on it, as on bool and the types of ml_dtypes."""
    return np.can_cast(dtype, np.clongdouble)


@functools.lru_cache(maxsize=256)  # NumPy spells a name anew each time, which takes microseconds
def dtype_name(dtype: np.dtype[Any]) -> str:
    """Return NumPy's name, or "string" for each of the ways in which it holds text."""
    return "string" if dtype.kind in "OSUT" else dtype.name


def tensor(op: str, name: str, value: ArrayLike) -> Array:
    if type(value) is np.ndarray:
        return value
    try:
        array = np.asarray(value)
    except ValueError:
        array = None
    if array is None or (
        array.dtype == object and not all(isinstance(item, (str, bytes)) for item in array.flat)
    ):
        raise InvalidArgument(
            f"{op}/tensor",
            f"{name} is {reprlib.repr(value)}; it must be an array, or lists of equal length "
            "that hold 64-bit numbers or strings",
        )
    return array


def integer(op: str, name: str, value: object) -> int:
    """Return a Python int, on which arithmetic near the int64 limits cannot wrap."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise InvalidArgument(
            f"{op}/integer", f"{name} is {reprlib.repr(value)}; it must be an integer"
        )
    if not INT64_MIN <= int(value) <= INT64_MAX:
        raise InvalidArgument(f"{op}/integer", f"{name} is {value}; it must fit in an int64")
    return int(value)


def integers(op: str, name: str, values: Integers) -> list[int]:
    if isinstance(values, np.ndarray):
        if values.ndim == 1 and values.dtype.kind == "i":
            return values.tolist()  # type: ignore[no-any-return]
        is_list = values.ndim == 1
    else:
        is_list = isinstance(values, (list, tuple, range))
    if not is_list:
        raise InvalidArgument(
            f"{op}/list", f"{name} is {reprlib.repr(values)}; it must be a 1-D list of integers"
        )
    return [integer(op, f"{name}[{i}]", value) for i, value in enumerate(values)]


def index_tensor(op: str, name: str, value: ArrayLike) -> Array:
    array = tensor(op, name, value)
    if array.size == 0 and not is_typed(value):
        return array.astype(np.int64)  # NumPy takes an empty list for float64
    if array.dtype.kind not in "iu":
        raise InvalidArgument(
            f"{op}/index-type", f"{name} has dtype {array.dtype}; it must hold integers"
        )
    return array


def int64_list(op: str, name: str, values: Integers) -> list[int]:
    listed = integers(op, name, values)
    if isinstance(values, np.ndarray) and dtype_name(values.dtype) != "int64":
        require_index_type(op, name, values, ("int64",))
    return listed


def condition_tensor(op: str, value: ArrayLike) -> Array:
    array = tensor(op, "condition", value)
    if array.dtype.kind == "b":
        return array
    if array.size == 0 and not is_typed(value):
        return array.astype(bool)
    raise InvalidArgument(
        f"{op}/condition-type", f"condition has dtype {array.dtype}; it must be bool"
    )


def require_mode(op: str, mode: str, allowed: Collection[str]) -> None:
    if not isinstance(mode, str) or mode not in allowed:
        raise InvalidArgument(
            f"{op}/mode", f"mode is {mode!r}; it must be one of {', '.join(allowed)}"
        )


def require_index_type(op: str, name: str, value: object, allowed: Sequence[str]) -> None:
    """Hold an array to the index types of one dialect. A list takes whichever type is due."""
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype not in allowed:
        raise InvalidArgument(
            f"{op}/index-type",
            f"{name} has dtype {value.dtype}; it must be {' or '.join(allowed)}",
        )


def require_equal_lengths(op: str, **lists: Sequence[int]) -> None:
    if len(set(map(len, lists.values()))) > 1:
        given = ", ".join(f"{name} has {len(values)}" for name, values in lists.items())
        raise InvalidArgument(f"{op}/lengths", f"{given}; the lists must be of equal length")


def require_rank(op: str, name: str, array: Array, least: int) -> None:
    if array.ndim < least:
        raise InvalidArgument(
            f"{op}/rank", f"{name} has rank {array.ndim}; it must have rank {least} or more"
        )


def require_result_rank(op: str, rank: int) -> None:
    if rank > MOST_AXES:
        raise InvalidArgument(f"{op}/rank", f"the result has rank {rank}; NumPy allows {MOST_AXES}")


def require_result_size(op: str, shape: Sequence[int]) -> None:
    """Refuse a result before any memory is asked for."""
    require_result_rank(op, len(shape))
    count, most = math.prod(shape), element_limit.get()
    # NumPy counts the bytes of an empty array too, as if its empty axes were not there.
    if count > most or (count == 0 and math.prod(filter(None, shape)) > INT64_MAX // 16):
        raise InvalidArgument(
            f"{op}/size",
            f"the result has shape {list(shape)}; refops makes at most {most:,} elements",
        )


def axis_number(op: str, axis: int, rank: int) -> int:
    """Return `axis` counted from the front."""
    if not -rank <= axis < rank:
        allowed = f"it must be in [{-rank}, {rank - 1}]" if rank else "a scalar has no axis"
        raise InvalidArgument(f"{op}/axis", f"axis is {axis} and the rank is {rank}; {allowed}")
    return axis % rank


def wrap_indices(op: str, indices: Array, axis: int, size: int) -> Array:
    """Return int64 indices counted from the front of an axis."""
    if indices.size > 32:
        low, high = int(indices.min()), int(indices.max())
    else:  # Python is quicker with a few
        few = indices.ravel().tolist()
        low, high = min(few, default=0), max(few, default=-1)
    if low < -size or high >= size:
        allowed = f"it must be in [{-size}, {size - 1}]" if size else "the axis is empty"
        raise InvalidArgument(
            f"{op}/index", f"an index on axis {axis} is {low if low < -size else high}; {allowed}"
        )
    indices = indices.astype(np.int64, copy=False)
    return indices if low >= 0 else indices % size


def refuse_negative(op: str, indices: ArrayLike) -> None:
    array = index_tensor(op, "indices", indices)
    if array.size and array.min() < 0:
        raise InvalidArgument(
            f"{op}/negative-index", f"an index is {array.min()}; it must be 0 or more"
        )


def shape_argument(op: str, name: str, values: Integers) -> tuple[int, ...]:
    shape = integers(op, name, values)
    if min(shape, default=0) < 0:
        raise InvalidArgument(f"{op}/shape", f"{name} is {shape}; a length must be 0 or more")
    return tuple(shape)


def broadcast_value(op: str, name: str, value: Array, shape: tuple[int, ...]) -> Array:
    """Broadcast as an assignment does, which also drops surplus leading axes of length 1."""
    surplus = max(value.ndim - len(shape), 0)
    try:
        return np.broadcast_to(value.squeeze(tuple(range(surplus))), shape)
    except ValueError:
        raise InvalidArgument(
            f"{op}/{name}-shape",
            f"{name} has shape {list(value.shape)}; it must broadcast to {list(shape)}",
        ) from None


def broadcast_exactly(op: str, name: str, value: Array, shape: tuple[int, ...]) -> Array:
    """Broadcast as an operand does, which may not have more axes than the result."""
    if value.ndim > len(shape):
        raise InvalidArgument(
            f"{op}/{name}-shape",
            f"{name} has shape {list(value.shape)}; it must broadcast to {list(shape)}",
        )
    return broadcast_value(op, name, value, shape)


def bit_field(op: str, name: str, mask: Mask) -> int:
    """Return a mask as a bit field, in which bit i stands for position i."""
    if isinstance(mask, (list, tuple)) or (isinstance(mask, np.ndarray) and mask.ndim):
        flags = mask.tolist() if isinstance(mask, np.ndarray) else mask
        if not all(isinstance(f, (int, np.integer, np.bool_)) and f in (0, 1) for f in flags):
            raise InvalidArgument(
                f"{op}/mask", f"{name} is {reprlib.repr(mask)}; a list may hold only 0 and 1"
            )
        return sum(int(flag) << position for position, flag in enumerate(flags))
    return integer(op, name, mask)


def room_for(data: Array, values: Array) -> Array:
    """Return a copy of `data` to write to. A fixed-width string must not cut a value short."""
    fixed_width = data.dtype.kind in "SU" and values.size
    dtype = np.result_type(data, values.astype(data.dtype.kind)) if fixed_width else data.dtype
    return data.astype(dtype, order="C")


def values_like(op: str, name: str, value: ArrayLike, data: ArrayLike) -> Array:
    """Return `value` in the dtype of `data`. Two arrays must agree; a list is converted."""
    target, array = tensor(op, "data", data), tensor(op, name, value)
    if array.dtype == target.dtype or (is_text(array) and is_text(target)):
        return array
    if not (is_typed(value) and is_typed(data)):
        converted = _convert(value, array, target)
        if converted is not None:
            return converted
    raise InvalidArgument(
        f"{op}/dtype",
        f"{name} is {reprlib.repr(array.tolist())} of dtype {array.dtype}; "
        f"it must have the dtype of data, {target.dtype}",
    )


def of_one_dtype(op: str, values: Mapping[str, ArrayLike]) -> list[Array]:
    """Return arrays of one dtype: that of the first array, or else of the most general list."""
    arrays = [tensor(op, name, value) for name, value in values.items()]
    if len({array.dtype for array in arrays}) <= 1:
        return arrays
    model = next((np.asarray(value) for value in values.values() if is_typed(value)), None)
    if model is None:
        model = max(arrays, key=lambda array: (array.size > 0, "biufc".find(array.dtype.kind)))
    return [values_like(op, name, value, model) for name, value in values.items()]


def zero_like(data: Array) -> Array:
    """Return the zero of a dtype, with rank 0. That of strings is the empty one."""
    zero = np.zeros((), data.dtype)
    if data.dtype == object:
        zero[()] = b"" if data.size and isinstance(data.flat[0], bytes) else ""
    return zero


def _convert(value: ArrayLike, array: Array, target: Array) -> Array | None:
    """Convert if nothing is lost but the rounding of a float."""
    if array.size == 0:
        return np.empty(array.shape, target.dtype)
    if not (is_numeric(array.dtype) and is_numeric(target.dtype)):
        return None
    if array.dtype.kind == "c" != target.dtype.kind:
        return None
    if target.dtype.kind not in "biu":
        with np.errstate(over="ignore"):
            rounded = array.astype(target.dtype)
        return rounded if (np.isinf(rounded) == np.isinf(array)).all() else None
    # Python's own numbers: NumPy reads [1, 2**64 - 1] as floats.
    exact = np.asarray(value, dtype=object)
    try:
        converted = exact.astype(target.dtype)
    except (OverflowError, ValueError):
        return None
    return converted if converted.tolist() == exact.tolist() else None
