"""The table of supported operators.

A kernel takes its site and then the node's inputs, with None for one skipped by an empty name.
It returns a new array and changes no input.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from planted.graph import Array, Node
from planted.kernels import elementwise, generators, layout
from planted.kernels.gather import gather_kernel, run_gather
from planted.kernels.gather_elements import gather_elements_kernel, run_gather_elements
from planted.kernels.gather_nd import gather_nd_kernel, run_gather_nd
from planted.kernels.scatter_elements import run_scatter_elements, scatter_elements_kernel
from planted.kernels.scatter_nd import run_scatter, scatter_kernel
from planted.kernels.slice import run_slice, slice_kernel
from planted.kernels.trilu import run_trilu, trilu_kernel

Kernel: TypeAlias = Callable[..., Array]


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
    "Concat": Operator(layout.concat, 1, sys.maxsize, required_attribute="axis"),
    "Expand": Operator(layout.expand, 2),
    "Identity": Operator(layout.identity),
    "Pad": Operator(layout.pad, 1, 3),
    "Reshape": Operator(layout.reshape, 2),
    "Shape": Operator(layout.shape_of),
    "Squeeze": Operator(layout.squeeze, 1, 1),
    "Transpose": Operator(layout.transpose),
    "Unsqueeze": Operator(layout.unsqueeze, 1, 1),
    "Abs": Operator(elementwise.arithmetic(np.absolute)),
    "Add": Operator(elementwise.arithmetic(np.add), 2),
    "Mul": Operator(elementwise.arithmetic(np.multiply), 2),
    "Neg": Operator(elementwise.arithmetic(np.negative)),
    "Sub": Operator(elementwise.arithmetic(np.subtract), 2),
    "Cast": Operator(elementwise.cast, required_attribute="to"),
    "Relu": Operator(elementwise.relu),
    "Where": Operator(elementwise.where, 3),
    "ConstantOfShape": Operator(generators.constant_of_shape),
    "NonZero": Operator(generators.non_zero),
    "Range": Operator(generators.range_of, 3, since=11),
}
