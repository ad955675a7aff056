"""A case that is being built or changed. Suites, lowering and the shrinker all work on one."""

import math
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from refops_conformance.evaluate.expectation import OPERATORS, compute
from refops_conformance.graph import DEFAULT_OPSET, Case, Constant, Dims, Graph, Node, Port, Tensor
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.spec.record import Answer, Role

Form: TypeAlias = Literal["input", "initializer", "node"]


class Source(NamedTuple):
    """A tensor that enters the graph, and how."""

    tensor: Tensor
    form: Form = "input"
    dims: Dims | None = None  # of an input whose dims are not all fixed
    default: Tensor | None = None  # of an input that is an initializer too

    def holding(self, tensor: Tensor) -> "Source":
        """Return this source with another tensor. Open dims stay open."""
        default = self.default if self.default and self.default[:2] == tensor[:2] else None
        dims = self.dims
        if dims is not None:
            old = dims if len(dims) == len(tensor.shape) else (None,) * len(tensor.shape)
            dims = tuple(
                n if isinstance(d, int) else d for d, n in zip(old, tensor.shape, strict=True)
            )
        return Source(tensor, self.form, dims, default)


class GraphBuilder:
    def __init__(self, opset: int = DEFAULT_OPSET, runs: int = 1) -> None:
        self.sources: dict[str, Source] = {}
        self.nodes: list[Node] = []
        self.outputs: list[str] = []
        self.opset = opset
        self.runs = runs
        self._values: dict[str, Array] = {}

    @classmethod
    def of(cls, case: Case) -> Self:
        graph = case.graph
        builder = cls(graph.opset, case.runs)
        for (name, _, dims), feed in zip(graph.inputs, case.feeds, strict=True):
            default = dict(graph.defaults).get(name)
            builder.sources[name] = Source(
                feed, "input", None if dims == feed.shape else dims, default
            )
        for name, tensor, as_node in graph.constants:
            builder.sources[name] = Source(tensor, "node" if as_node else "initializer")
        builder.nodes = list(graph.nodes)
        builder.outputs = [port.name for port in graph.outputs]
        return builder

    def copy(self) -> "GraphBuilder":
        builder = GraphBuilder(self.opset, self.runs)
        builder.sources, builder.nodes = dict(self.sources), list(self.nodes)
        builder.outputs = list(self.outputs)
        return builder

    def new_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.sources or any(node.output == name for node in self.nodes):
            number += 1
            name = f"{wanted}{number}"
        return name

    def give(self, wanted: str, source: Source) -> str:
        """Add a source, and return its name."""
        name = self.new_name(wanted)
        self.sources[name] = source
        return name

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return the name of its output. An attribute of None is left out."""
        given = tuple(sorted(item for item in attributes.items() if item[1] is not None))
        node = Node(op, inputs, self.new_name("y"), given)
        self.nodes.append(node)
        return node.output

    def value(self, name: str) -> Array:
        """Return the oracle's value for a name. Raises what the oracle raises."""
        if name not in self._values:
            if name in self.sources:
                self._values[name] = to_array(self.sources[name].tensor)
            else:
                node = next(node for node in self.nodes if node.output == name)
                result = compute(node, self.opset, {n: self.value(n) for n in node.inputs if n})
                self._values[name] = result.result if isinstance(result, Answer) else result
        return self._values[name]

    @property
    def elements(self) -> int:
        """Count those of the sources, and of the values that have been computed so far."""
        shapes = {name: source.tensor.shape for name, source in self.sources.items()}
        shapes |= {name: value.shape for name, value in self._values.items()}
        return sum(map(math.prod, shapes.values()))

    def case(self, *outputs: str) -> Case:
        """Return the case, with these outputs added and without what no output depends on."""
        names = list(dict.fromkeys([*self.outputs, *outputs]))
        needed, nodes = set(names), []
        for node in reversed(self.nodes):
            if node.output in needed:
                needed.update(node.inputs)
                nodes.append(node)
        inputs, feeds, constants, defaults = [], [], [], []
        for name, (tensor, form, dims, default) in self.sources.items():
            if name not in needed:
                continue
            if form == "input":
                inputs.append(Port(name, tensor.dtype, tensor.shape if dims is None else dims))
                feeds.append(tensor)
                if default and default[:2] == tensor[:2]:
                    defaults.append((name, default))
            else:
                constants.append(Constant(name, tensor, form == "node"))
        ports = tuple(map(Port, names))
        graph = Graph(
            tuple(nodes[::-1]), tuple(inputs), tuple(constants), ports, self.opset, tuple(defaults)
        )
        return Case(graph, tuple(feeds), self.runs)


def symbolic(name: str, rank: int) -> Dims:
    return tuple(f"{name}_{axis}" for axis in range(rank))


def inputs_of(node: Node, *roles: Role) -> list[str]:
    role = OPERATORS[node.op].role
    return [name for position, name in enumerate(node.inputs) if role(position) in roles]


def data_sources(builder: GraphBuilder) -> dict[str, Source]:
    """Return the sources that hold data, as opposed to indices and shapes."""
    names = {name for node in builder.nodes for name in inputs_of(node, Role.DATA)}
    return {name: source for name, source in builder.sources.items() if name in names}
