"""The tables of supported operators.

A kernel takes its site and then the node's inputs, with None for one skipped by an empty name.
It returns a new array, or a list of them for several outputs, and changes no input.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from planted.graph import Node
from planted.kernels import (
    blocks,
    control,
    elementwise,
    generators,
    layout,
    padding,
    pieces,
    quantization,
    selection,
    sequences,
)
from planted.kernels.call import Call, Result, call_kernel
from planted.kernels.gather import gather_kernel, run_gather
from planted.kernels.gather_elements import gather_elements_kernel, run_gather_elements
from planted.kernels.gather_nd import gather_nd_kernel, run_gather_nd
from planted.kernels.scatter_elements import (
    deprecated_scatter,
    run_scatter_elements,
    scatter_elements_kernel,
)
from planted.kernels.scatter_nd import run_scatter, scatter_kernel
from planted.kernels.slice import run_slice, slice_kernel
from planted.kernels.trilu import run_trilu, trilu_kernel

Kernel: TypeAlias = Callable[..., Result]


@dataclass(frozen=True)
class Operator:
    kernel: Kernel
    required_inputs: int = 1
    optional_inputs: int = 0
    since: int = 1
    required_attribute: str = ""

    def check(self, node: Node) -> None:
        if node.opset < self.since:
            raise ValueError(f"{node.op} needs opset {self.since}; the model has {node.opset}")
        if node.more_outputs:
            raise ValueError(f"{node.op} has {len(node.outputs)} outputs; it must have one")
        extra = len(node.inputs) - self.required_inputs
        if not 0 <= extra <= self.optional_inputs or "" in node.inputs[: self.required_inputs]:
            raise ValueError(f"{node.op} cannot take the inputs {node.inputs}")
        if self.required_attribute and self.required_attribute not in node.attributes:
            raise ValueError(f"{node.op} needs the attribute {self.required_attribute!r}")


OPERATORS = {
    "Slice": Operator(slice_kernel(run_slice), 1, 4),
    "ScatterND": Operator(scatter_kernel(run_scatter), 3, since=11),
    "Trilu": Operator(trilu_kernel(run_trilu), 1, 1, since=14),
    "Gather": Operator(gather_kernel(run_gather), 2),
    "GatherND": Operator(gather_nd_kernel(run_gather_nd), 2, since=11),
    "GatherElements": Operator(gather_elements_kernel(run_gather_elements), 2, since=11),
    "ScatterElements": Operator(scatter_elements_kernel(run_scatter_elements), 3, since=11),
    "Identity": Operator(layout.identity),
    "Abs": Operator(elementwise.arithmetic(np.absolute)),
    "Add": Operator(elementwise.arithmetic(np.add), 2),
    "Mul": Operator(elementwise.arithmetic(np.multiply), 2),
    "Neg": Operator(elementwise.arithmetic(np.negative)),
    "Sub": Operator(elementwise.arithmetic(np.subtract), 2),
    "Cast": Operator(elementwise.cast, required_attribute="to"),
    "Relu": Operator(elementwise.relu),
    "ConstantOfShape": Operator(generators.constant_of_shape, since=9),
}

# Operators whose inputs, attributes and element types are checked against the ONNX schema.
SCHEMA_OPERATORS: dict[str, Callable[[Call], Result]] = {
    "CenterCropPad": padding.center_crop_pad,
    "Compress": selection.compress,
    "Concat": pieces.concat,
    "DepthToSpace": blocks.depth_to_space,
    "Expand": pieces.expand,
    "EyeLike": generators.eye_like,
    "Flatten": layout.flatten,
    "NonZero": selection.non_zero,
    "OneHot": generators.one_hot,
    "Pad": padding.pad,
    "Range": generators.range_of,
    "Reshape": layout.reshape,
    "ReverseSequence": sequences.reverse_sequence,
    "Scatter": deprecated_scatter,
    "Shape": layout.shape_of,
    "Size": layout.size_of,
    "SpaceToDepth": blocks.space_to_depth,
    "Split": pieces.split,
    "Squeeze": layout.squeeze,
    "TensorScatter": sequences.tensor_scatter,
    "Tile": pieces.tile,
    "Transpose": layout.transpose,
    "Unsqueeze": layout.unsqueeze,
    "Where": selection.where,
}

# These are held to their schemas too. They surround the operators above and carry no faults.
SUPPORTING_OPERATORS: dict[str, Callable[[Call], Result]] = {
    "And": elementwise.folded(np.logical_and),
    "DequantizeLinear": quantization.dequantize,
    "Div": elementwise.folded(elementwise.divide),
    "Equal": elementwise.folded(np.equal),
    "Greater": elementwise.folded(np.greater),
    "Less": elementwise.folded(np.less),
    "Max": elementwise.folded(np.maximum),
    "Min": elementwise.folded(np.minimum),
    "Mod": elementwise.modulo,
    "Not": elementwise.logical_not,
    "Or": elementwise.folded(np.logical_or),
    "QuantizeLinear": quantization.quantize,
}

# Their kernels get the outer values that the bodies read after the node's own inputs.
CONTROL_OPERATORS: dict[str, Callable[[Call], Result]] = {
    "If": control.branch,
    "Loop": control.loop,
    "Scan": control.scan,
}

KERNELS: dict[str, Kernel] = {
    **{op: operator.kernel for op, operator in OPERATORS.items()},
    **{op: call_kernel(compute) for op, compute in SCHEMA_OPERATORS.items()},
    **{op: call_kernel(compute) for op, compute in SUPPORTING_OPERATORS.items()},
    **{op: call_kernel(compute) for op, compute in CONTROL_OPERATORS.items()},
}
