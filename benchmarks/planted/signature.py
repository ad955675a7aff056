"""Hold a node to its schema: its form when it is loaded, its element types when it runs."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsInt, cast

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, defs, helper


class Signature(NamedTuple):
    schema: defs.OpSchema
    # The type variable and the dtypes of each formal input; the last entry serves variadic ones.
    inputs: list[tuple[str, frozenset[np.dtype[Any]]]]
    output_dtypes: frozenset[np.dtype[Any]]

    def check_form(self, proto: onnx.NodeProto) -> None:
        schema, op = self.schema, f"{proto.op_type} {self.schema.since_version}"
        optional = [i.option == schema.FormalParameterOption.Optional for i in schema.inputs]
        if not schema.min_input <= len(proto.input) <= schema.max_input or not all(
            name or optional[min(position, len(optional) - 1)]
            for position, name in enumerate(proto.input)
        ):
            raise ValueError(f"{op} cannot take the inputs {list(proto.input)}")
        if not schema.min_output <= len(proto.output) <= schema.max_output:
            raise ValueError(f"{op} cannot have {len(proto.output)} outputs")
        known, given = schema.attributes, {each.name: each.type for each in proto.attribute}
        for name, kind in given.items():
            if name not in known or int(cast(SupportsInt, known[name].type)) != kind:
                raise ValueError(f"{op} has no attribute {name!r} of that type")
        for name, attribute in known.items():
            if attribute.required and name not in given:
                raise ValueError(f"{op} needs the attribute {name!r}")

    def check_dtypes(self, arrays: Sequence[NDArray[Any] | None]) -> None:
        bound: dict[str, np.dtype[Any]] = {}
        for position, array in enumerate(arrays):
            variable, allowed = self.inputs[min(position, len(self.inputs) - 1)]
            if array is not None and (
                array.dtype not in allowed or bound.setdefault(variable, array.dtype) != array.dtype
            ):
                raise ValueError(f"input {position} of {self.schema.name} cannot be {array.dtype}")


@functools.cache
def signature_of(op: str, opset: int) -> Signature:
    try:
        schema = defs.get_schema(op, opset)
    except defs.SchemaError:
        raise ValueError(f"opset {opset} has no operator {op}") from None
    inputs = [(formal.type_str, _dtypes(formal)) for formal in schema.inputs]
    return Signature(schema, inputs, _dtypes(schema.outputs[0]))


def _dtypes(formal: defs.OpSchema.FormalParameter) -> frozenset[np.dtype[Any]]:
    tensors = (text for text in formal.types if text.startswith("tensor("))
    names = (text.removeprefix("tensor(").removesuffix(")").upper() for text in tensors)
    return frozenset(helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name)) for name in names)
