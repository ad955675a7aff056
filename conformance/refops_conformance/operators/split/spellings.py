"""Split in each dialect."""

from refops import InvalidArgument
from refops.dialects import onnx, openvino
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.moving import moving
from refops_conformance.operators.split import draw
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import (
    AXIS,
    DATA,
    Input,
    Kind,
    Role,
    without_opset,
)
from refops_conformance.spec.traits import at_least, names_where_true


def _variadic(data: Array, split_lengths: Array, axis: int, outputs: int) -> tuple[Array, ...]:
    parts = openvino.variadic_split(data, axis, split_lengths)
    if len(parts) != outputs:
        raise InvalidArgument(
            "openvino.VariadicSplit/outputs",
            f"the node has {outputs} outputs; it must have {len(parts)}",
        )
    return parts


def _traits(call: Call) -> set[str]:
    shapes = {part.shape for part in call.results}
    return at_least("parts", len(call.results)) | names_where_true(
        one_part=len(call.results) == 1,
        uneven_parts=len(shapes) > 1,
        split_left_out=len(call.inputs) == 1,
        inferred_length=-1 in call.values("split_lengths"),
    )


SPLIT = moving(
    "onnx.Split",
    onnx.split,
    (DATA, Input("split", Role.LIST, "optional", attribute_before=13)),
    AXIS | {"num_outputs": Kind.INTEGER},
    rule="Cut the axis into parts of the listed lengths, or into num_outputs parts whose length "
    "is rounded up, so that the last may be shorter. (ONNX Split 18)",
    has_many_outputs=True,
    generator=draw.generator,
    least_rank=1,
    since=2,
    usual_opsets=(18, 13),
    traits=_traits,
    phrases={
        "uneven_parts": "parts of unequal length",
        "split_left_out": "split left out",
        "one_part": "only one part",
    },
)
OPENVINO = moving(
    "openvino.VariadicSplit",
    without_opset(_variadic),
    (DATA, Input("split_lengths", Role.LIST)),
    AXIS,
    rule="Cut the axis into parts of the listed lengths. One may be -1, for what the others "
    "leave. (OpenVINO VariadicSplit-1)",
    has_many_outputs=True,
    required_attributes=("axis",),
    generator=draw.openvino_generator,
    least_rank=1,
    traits=_traits,
    phrases={"inferred_length": "a length of -1"},
    aliases=("split",),
)
