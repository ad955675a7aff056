"""Hold a call to the version of its operator that an opset puts in force."""

from numpy.typing import ArrayLike

from refops.arguments import Array, Integer, dtype_name, integer, tensor
from refops.dialects.onnx_schemas import SCHEMAS
from refops.errors import InvalidArgument, UnspecifiedResult


def require_opset(op: str, feature: str, opset: int, since: int) -> None:
    if integer(op, "opset", opset) < since:
        raise InvalidArgument(f"{op}/opset", f"the opset is {opset}; {feature} needs {since}")


def checked_data(op: str, opset: int, data: ArrayLike, name: str = "data") -> Array:
    """Return `data` as an array, if the opset has the operator and gives it that dtype."""
    schema, array = SCHEMAS[op.removeprefix("onnx.")], tensor(op, name, data)
    require_opset(op, "the operator", opset, schema.versions[0])
    if schema.until is not None and opset >= schema.until:
        raise InvalidArgument(
            f"{op}/opset", f"the opset is {opset}; the operator is deprecated from {schema.until}"
        )
    dtype = dtype_name(array.dtype)
    since = schema.dtype_since.get(dtype)
    if since is None:
        allowed = ", ".join(sorted(schema.dtypes(opset)))
        raise InvalidArgument(f"{op}/dtype", f"{name} has dtype {dtype}; it must be in {allowed}")
    if opset < since:
        require_opset(op, dtype, opset, since)
    return array


def doubt_negative_axis(op: str, opset: int, axis: Integer | None, result: Array | None) -> None:
    """For an operator whose text, before opset 11, neither allows nor forbids one."""
    if opset < 11 and axis is not None and axis < 0:
        raise UnspecifiedResult(
            f"{op}/negative-axis", "negative axes have a meaning only from opset 11", result
        )
