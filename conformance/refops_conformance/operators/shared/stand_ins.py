"""The few operators that the rest of the kit needs for purposes of its own."""

from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.tensors import index_list
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.request import Arguments

NO_OP = "onnx.Identity"
STAND_IN = "onnx.Abs"  # for a node that keeps the shape, and that no optimiser can remove
PLACEHOLDERS = (NO_OP, STAND_IN)  # what the shrinker puts in place of any other node
ARITHMETIC = ("onnx.Add", "onnx.Sub", "onnx.Mul")


def plain_copy(data: Tensor, start: int, end: int, opset: int) -> Case:
    """Return a case that even a runtime with very few operators can run."""
    bounds = {"starts": start, "ends": end, "axes": 0, "steps": 1}
    arguments: Arguments = {name: index_list((at,)) for name, at in bounds.items()}
    return open_case("onnx.Slice", data, arguments, opset)
