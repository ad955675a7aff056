"""Cut any nodes out of a model, as a model of their own with real values at the cut."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from refops_conformance.backends.onnx_model import declare, write_tensor
from refops_conformance.graph import Dims, Port, Tensor
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.models.arrays import Values
from refops_conformance.models.loading import without_weights
from refops_conformance.models.protos import reads_of
from refops_conformance.models.scope import declared_operand, op_of, opset_of

CUT_PREFIX = "refops stand-in for "  # begins the name of a node at a cut, and of its outer value
# Each is its own inverse, and has a kernel everywhere.
_INVERTING = dict.fromkeys(("float32", "float64", "float16", "int32", "int64"), "Neg")
_INVERTING |= {"bool": "Not"}
_NO_TENSORS = (
    *("SplitToSequence", "SequenceConstruct", "SequenceEmpty", "SequenceInsert", "SequenceErase"),
    *("SequenceMap", "Optional", "ZipMap"),
)


class Style(NamedTuple):
    # An optimiser spares a node that touches an input or an output of its graph. Without another
    # node at each cut, a piece would need innocent neighbours.
    has_stand_ins: bool = True
    # The cuts have fixed dims, and are constants where the model's data has no part in them. That
    # is what a runtime may have worked out from the nodes that are gone.
    is_folded: bool = False


class Piece(NamedTuple):
    nodes: tuple[onnx.NodeProto, ...]  # without the constants and the stand-ins
    model: onnx.ModelProto
    feeds: Values
    wanted: Values  # what its outputs were in the whole model


class Cutter:
    def __init__(self, model: onnx.ModelProto, feeds: Values) -> None:
        self.model, graph = model, model.graph
        self.values = dict(feeds)  # `learn` adds those of the nodes
        self.nodes = [node for node in graph.node if op_of(node) != "onnx.Constant"]
        self._constants = {n.output[0]: n for n in graph.node if op_of(n) == "onnx.Constant"}
        self._stored = {tensor.name: tensor for tensor in graph.initializer}
        self._inputs = {port.name: port for port in graph.input}
        self._outputs = {port.name: port for port in graph.output}
        self._reads = [reads_of(node) for node in self.nodes]
        self._makers = {name: at for at, node in enumerate(self.nodes) for name in node.output}
        self._untrue: set[str] = set()  # symbols that stand for several lengths
        self._takers: defaultdict[str, set[int]] = defaultdict(set)
        for at, names in enumerate(self._reads):
            for name in names:
                self._takers[name].add(at)

    @cached_property
    def _inferred(self) -> dict[str, onnx.ValueInfoProto]:
        graph = without_weights(copy.deepcopy(self.model), Path()).graph
        return {port.name: port for port in (*graph.value_info, *graph.input, *graph.output)}

    def showing(self, nodes: Iterable[onnx.NodeProto]) -> onnx.ModelProto:
        """Return the model in which the tensors that these nodes make are outputs too."""
        model = copy.deepcopy(self.model)
        for node in (node for node in nodes if node.op_type not in _NO_TENSORS):
            for name in (name for name in node.output if name and name not in self._outputs):
                port = self._inferred.get(name) or onnx.ValueInfoProto(name=name)
                if port.type.WhichOneof("value") in (None, "tensor_type"):
                    model.graph.output.add(name=name)
                    if kind := port.type.tensor_type.elem_type:
                        model.graph.output[-1].type.tensor_type.elem_type = kind
        return model

    def learn(self, values: Values) -> None:
        self.values |= values
        lengths = defaultdict(set)
        for name, tensor in self.values.items():
            for dim, length in zip(self._declared_dims(name) or (), tensor.shape, strict=False):
                lengths[dim].add(length)
        self._untrue = {d for d, seen in lengths.items() if isinstance(d, str) and len(seen) > 1}

    def _declared_dims(self, name: str) -> Dims | None:
        return declared_operand(self._inferred[name]).dims if name in self._inferred else None

    def _dims(self, name: str) -> Dims:
        """Return what shape inference says, as far as that is true."""
        tensor, dims = self.values[name], self._declared_dims(name)
        if dims is None or not Port("", "", dims).admits(tensor):
            return (None,) * len(tensor.shape)
        return tuple(None if dim in self._untrue else dim for dim in dims)

    @cached_property
    def _foldable(self) -> set[str]:
        known = {*self._constants, *self._stored} - self._inputs.keys()
        for node, reads in zip(self.nodes, self._reads, strict=True):
            is_measured = op_of(node) in ("onnx.Shape", "onnx.Size") and reads[0] in self.values
            if known.issuperset(reads) or (
                is_measured and self._dims(reads[0]) == self.values[reads[0]].shape
            ):
                known.update(node.output)
        return known

    def sources_of(self, names: Iterable[str]) -> list[int]:
        """Return the positions of the nodes on which these values depend."""
        needed, found = set(names), []
        for at in reversed(range(len(self.nodes))):
            if not needed.isdisjoint(self.nodes[at].output):
                needed.update(self._reads[at])
                found.append(at)
        return found[::-1]

    def _closed(self, kept: Collection[int]) -> list[int]:
        """Add the nodes whose values cannot be fed, such as sequences."""
        closed, waiting = set(kept), list(kept)
        while waiting:
            for name in self._reads[waiting.pop()]:
                maker = self._makers.get(name)
                if maker is not None and maker not in closed and name not in self.values:
                    closed.add(maker)
                    waiting.append(maker)
        return sorted(closed)

    def piece(self, kept: Collection[int], style: Style) -> Piece:
        """`kept` are positions in `nodes`."""
        own, positions = self.model, self._closed(kept)
        model = onnx.ModelProto(ir_version=own.ir_version, producer_name=own.producer_name)
        model.opset_import.extend(own.opset_import)
        model.functions.extend(own.functions)
        model.graph.name = "piece"
        piece = Piece(tuple(self.nodes[at] for at in positions), model, {}, {})
        made = dict.fromkeys(name for node in piece.nodes for name in node.output if name)
        for name in dict.fromkeys(name for at in positions for name in self._reads[at]):
            if name not in made:
                self._give(piece, name, style)
        model.graph.node.extend(piece.nodes)
        inside = set(positions)
        for name in (name for name in made if name in self.values):
            if name in self._outputs:
                model.graph.output.append(self._outputs[name])
                piece.wanted[name] = self.values[name]
            elif not self._takers[name] <= inside:
                self._take(piece, name, style)
        inner = made.keys() - piece.wanted.keys()
        model.graph.value_info.extend(port for port in own.graph.value_info if port.name in inner)
        return piece

    def _give(self, piece: Piece, name: str, style: Style) -> None:
        graph = piece.model.graph
        if name in self._inputs:
            graph.input.append(self._inputs[name])
        if name in self._constants:
            graph.node.append(self._constants[name])
        elif name in self._stored:
            graph.initializer.append(self._stored[name])
        elif name in self._inputs:
            piece.feeds[name] = self.values[name]
        elif name not in self.values:
            graph.sparse_initializer.extend(
                each for each in self.model.graph.sparse_initializer if each.values.name == name
            )
        elif style.is_folded and name in self._foldable:
            write_tensor(graph.initializer.add(), name, self.values[name])
        else:
            outer, piece_value, op = self._across(name, style)
            dims = piece_value.shape if style.is_folded else self._dims(name)
            declare(graph.input, [Port(outer, piece_value.dtype, dims)])
            piece.feeds[outer] = piece_value
            graph.node.extend([helper.make_node(op, [outer], [name], outer)] if op else [])

    def _take(self, piece: Piece, name: str, style: Style) -> None:
        graph, (outer, tensor, op) = piece.model.graph, self._across(name, style)
        declare(graph.output, [Port(outer, tensor.dtype, (None,) * len(tensor.shape))])
        piece.wanted[outer] = tensor
        graph.node.extend([helper.make_node(op, [name], [outer], outer)] if op else [])

    def _across(self, name: str, style: Style) -> tuple[str, Tensor, str]:
        """Return a value's name and elements outside the cut, and the operator between."""
        tensor = self.values[name]
        if not style.has_stand_ins or tensor.dtype not in _INVERTING or opset_of(self.model) < 7:
            return name, tensor, ""
        invert = np.logical_not if tensor.dtype == "bool" else np.negative
        return (
            CUT_PREFIX + name,
            to_tensor(np.asarray(invert(to_array(tensor)))),
            _INVERTING[tensor.dtype],
        )
