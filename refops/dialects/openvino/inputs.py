"""Rules on inputs that several of OpenVINO's operations share."""

from numpy.typing import ArrayLike

from refops.arguments import Array, index_tensor, integer, is_numeric
from refops.errors import InvalidArgument, UnspecifiedResult


def axis_input(op: str, axis: ArrayLike) -> int:
    """Return the value of an axis that comes as a tensor."""
    array = index_tensor(op, "axis", axis)
    if array.shape not in ((), (1,)):
        raise InvalidArgument(
            f"{op}/axis-shape", f"axis has shape {list(array.shape)}; it must be [] or [1]"
        )
    return integer(op, "axis", array.item())


def require_numbers(op: str, data: Array) -> None:
    if not is_numeric(data.dtype):
        raise InvalidArgument(f"{op}/dtype", f"data has dtype {data.dtype}; it must hold numbers")


def refuse_bool(op: str, result: Array) -> None:
    if result.dtype == bool:
        raise UnspecifiedResult(
            f"{op}/bool",
            "the spec asks for a numeric type, and does not say if bool is one",
            result,
        )
