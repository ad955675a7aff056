"""The runtime's own form of a model, with the queries and edits that passes need."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from planted.signature import Signature

Array: TypeAlias = NDArray[Any]
# None stands for a symbolic or unknown dimension.
Shape: TypeAlias = tuple[int | None, ...]
Source: TypeAlias = Literal["initializer", "Constant", "feed", "computed", "empty name", "omitted"]
# A compiled graph: it takes its inputs and the outer values that it reads, all by name.
Runner: TypeAlias = Callable[[dict[str, Array]], list[Array]]


@dataclass(eq=False)
class Node:
    op: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]
    opset: int
    more_outputs: tuple[str, ...] = ()
    # A node that a rewrite made has none, so it may use the form of any opset.
    signature: Signature | None = None
    # The values of the enclosing graph that the node's bodies read.
    captures: tuple[str, ...] = ()

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.output, *self.more_outputs)

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.inputs, *self.captures)

    @property
    def bodies(self) -> dict[str, "Graph"]:
        return {name: value for name, value in self.attributes.items() if isinstance(value, Graph)}

    def input(self, position: int) -> str:
        """Return the name of an input, or "" if it is absent."""
        return self.inputs[position] if position < len(self.inputs) else ""

    def become(self, op: str, *inputs: str, **attributes: Any) -> None:
        """Compute the same output name in another way."""
        self.op, self.inputs, self.attributes = op, list(inputs), attributes
        self.signature, self.captures = None, ()


@dataclass
class Graph:
    nodes: list[Node] = field(default_factory=list)
    # Only a body may leave the type of an input out.
    inputs: dict[str, np.dtype[Any] | None] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)
    constants: dict[str, Array] = field(default_factory=dict)
    # An initializer that is also a graph input can be overridden, so it is no constant.
    defaults: dict[str, Array] = field(default_factory=dict)
    from_constant_nodes: set[str] = field(default_factory=set)
    # A value of unknown rank has no entry.
    shapes: dict[str, Shape] = field(default_factory=dict)
    # Of a body: the outer values that it reads, and what it declares about its outputs.
    captures: list[str] = field(default_factory=list)
    output_types: dict[str, tuple[np.dtype[Any] | None, Shape | None]] = field(default_factory=dict)

    def source(self, node: Node, position: int) -> Source:
        """Say in which form the model supplies an input of a node."""
        if position >= len(node.inputs):
            return "omitted"
        name = node.inputs[position]
        if not name:
            return "empty name"
        if name in self.constants:
            return "Constant" if name in self.from_constant_nodes else "initializer"
        return "feed" if name in self.inputs or name in self.captures else "computed"

    def static_shape(self, name: str) -> tuple[int, ...] | None:
        shape = self.shapes.get(name)
        if shape is None or None in shape:
            return None
        return tuple(size for size in shape if size is not None)

    def producer(self, name: str, op: str) -> Node | None:
        """Return the node that computes a value, if it is of the given operator."""
        return next((node for node in self.nodes if name in node.outputs and node.op == op), None)

    def consumers(self, name: str) -> list[Node]:
        return [node for node in self.nodes if name in node.reads]

    def share_with(self, body: "Graph") -> None:
        """Tell a body what is known about the outer values that it reads."""
        for name in body.captures:
            if name in self.constants:
                body.constants[name] = self.constants[name]
            if name in self.from_constant_nodes:
                body.from_constant_nodes.add(name)
            if name in self.shapes:
                body.shapes[name] = self.shapes[name]

    def add_constant(self, value: Array) -> str:
        name = f"<constant {len(self.constants)}>"
        self.constants[name] = value
        self.shapes[name] = value.shape
        return name

    def insert_before(self, node: Node, op: str, *inputs: str, **attributes: Any) -> Node:
        added = Node(op, list(inputs), f"<value {len(self.nodes)}>", attributes, node.opset)
        self.nodes.insert(self.nodes.index(node), added)
        return added


@dataclass
class Site:
    """What a kernel can see besides its inputs. It lives as long as the compiled model."""

    graph: Graph
    node: Node
    memory: dict[Any, Any] = field(default_factory=dict)
    runners: dict[str, Runner] = field(default_factory=dict)

    def source(self, position: int) -> Source:
        return self.graph.source(self.node, position)

    def is_constant(self, position: int) -> bool:
        return self.node.input(position) in self.graph.constants

    def is_dynamic(self, position: int, axis: int) -> bool:
        """Say whether a dimension of an input was unknown when the model was compiled."""
        shape = self.graph.shapes.get(self.node.input(position))
        return shape is None or shape[axis] is None
