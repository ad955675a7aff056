"""Write a small model and its feeds as one expression.

An operand is another `op(...)`, one of the outputs of `split(...)`, a `feed(...)`, a
`ConstantNode`, None for an input skipped by an empty name, or else an array or (nested) list of
integers, which becomes an initializer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from planted.graph import Array
from planted.runtime import CompiledModel, Hooks


class Witness(NamedTuple):
    """A valid model, and the feeds to run in order on one compiled copy of it."""

    model: onnx.ModelProto
    feeds: list[dict[str, Array]]


@dataclass(frozen=True, eq=False)
class Op:
    op_type: str
    operands: tuple[object, ...]
    attributes: dict[str, Any]
    output_count: int = 1


@dataclass(frozen=True, eq=False)
class LaterOutput:
    """An output of a node past the first, for which the node itself stands."""

    node: Op
    position: int


Value: TypeAlias = Op | LaterOutput


@dataclass(frozen=True, eq=False)
class Feed:
    # One array for each run; the last one is fed again, as the same object, in later runs.
    runs: tuple[Array, ...]
    symbolic_axes: tuple[int, ...]
    default: Array | None


@dataclass(frozen=True, eq=False)
class ConstantNode:
    value: ArrayLike


def op(op_type: str, *operands: object, **attributes: Any) -> Op:
    return Op(op_type, operands, attributes)


def split(count: int, *operands: object, **attributes: Any) -> list[Value]:
    node = Op("Split", operands, attributes, count)
    return [node, *(LaterOutput(node, position) for position in range(1, count))]


def feed(*runs: ArrayLike, symbolic: Sequence[int] = (), default: ArrayLike | None = None) -> Feed:
    stored = None if default is None else np.asarray(default)
    return Feed(tuple(map(np.asarray, runs)), tuple(symbolic), stored)


def ramp(*shape: int, dtype: DTypeLike = np.float32, first: int = 1) -> Array:
    """Return consecutive numbers, so that a misplaced element shows."""
    return np.arange(first, first + math.prod(shape)).astype(dtype).reshape(shape)


def fed_ramp(*shape: int, dtype: DTypeLike = np.float32, first: int = 1) -> Feed:
    return feed(ramp(*shape, dtype=dtype, first=first))


def build_witness(outputs: Sequence[Value], opset: int) -> Witness:
    writer = _GraphWriter()
    names = [writer.name_of(output) for output in outputs]
    writer.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    opsets = [helper.make_opsetid("", opset)]
    # The 2-bit types of opset 25 need a later IR version.
    ir_version = 13 if opset >= 25 else 10
    model = helper.make_model(writer.graph, opset_imports=opsets, ir_version=ir_version)
    feeds = [
        {name: runs[min(run, len(runs) - 1)] for name, runs in writer.runs.items()}
        for run in range(max(map(len, writer.runs.values()), default=1))
    ]
    # A fault-free run is the shortest way to each output's dtype and rank.
    results = CompiledModel(model, Hooks()).run(feeds[0])
    for declared, result in zip(model.graph.output, results, strict=True):
        declared.CopyFrom(_value_info(declared.name, result, [None] * result.ndim))
    return Witness(model, feeds)


def _value_info(name: str, array: Array, dims: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), dims)


class _GraphWriter:
    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="witness")
        self.runs: dict[str, list[Array]] = {}
        self._names: dict[int, str] = {}

    def name_of(self, operand: object) -> str:
        if operand is None:
            return ""
        if isinstance(operand, LaterOutput):
            return f"{self.name_of(operand.node)}.{operand.position}"
        if id(operand) not in self._names:
            self._names[id(operand)] = name = f"v{len(self._names)}"
            self._write(name, operand)
        return self._names[id(operand)]

    def _write(self, name: str, operand: object) -> None:
        match operand:
            case Op(op_type, operands, attributes, count):
                outputs = [name, *(f"{name}.{position}" for position in range(1, count))]
                inputs = [self.name_of(each) for each in operands]
                self.graph.node.append(helper.make_node(op_type, inputs, outputs, **attributes))
            case ConstantNode(value):
                tensor = numpy_helper.from_array(np.asarray(value))
                self.graph.node.append(helper.make_node("Constant", [], [name], value=tensor))
            case Feed(runs, symbolic_axes, default):
                dims = [
                    f"{name}_{axis}" if axis in symbolic_axes else size
                    for axis, size in enumerate(runs[0].shape)
                ]
                self.graph.input.append(_value_info(name, runs[0], dims))
                # Copies, because a fault may write to its feeds.
                self.runs[name] = [array.copy() for array in runs]
                if default is not None:
                    self._write(name, default)
            case _:
                self.graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
