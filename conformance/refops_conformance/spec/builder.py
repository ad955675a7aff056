"""A case that is being built or changed. Families, lowering and the shrinker all work on one."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from refops_conformance.graph import DEFAULT_OPSET, Case, Constant, Dims, Graph, Node, Port, Tensor
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.spec.record import OUTPUTS, Role
from refops_conformance.spec.table import compute, results_of, spelling_of

Form: TypeAlias = Literal["input", "initializer", "node"]


class Source(NamedTuple):
    """A tensor that enters the graph, and how."""

    tensor: Tensor
    form: Form = "input"
    dims: Dims | None = None  # of an input whose dims are not all fixed
    default: Tensor | None = None  # of an input that is an initializer too

    def holding(self, tensor: Tensor) -> "Source":
        """Return this source with another tensor. Open dims stay open."""
        dims = self.dims
        if dims is not None:
            old = dims if len(dims) == len(tensor.shape) else (None,) * len(tensor.shape)
            dims = tuple(
                n if isinstance(d, int) else d for d, n in zip(old, tensor.shape, strict=True)
            )
        source = Source(tensor, self.form, dims, self.default)
        return source if source.has_default else source._replace(default=None)

    @property
    def has_default(self) -> bool:
        """Whether it has one that fits the input as it is declared."""
        port = Port("", "", self.tensor.shape if self.dims is None else self.dims)
        return bool(
            self.default and self.default.dtype == self.tensor.dtype and port.admits(self.default)
        )


class GraphBuilder:
    def __init__(self, opset: int = DEFAULT_OPSET, runs: int = 1, layout: str = "") -> None:
        self.sources: dict[str, Source] = {}
        self.nodes: list[Node] = []
        self.outputs: list[str] = []
        self.opset = opset
        self.runs = runs
        self.layout = layout
        self.is_huge = False
        self._values: dict[str, Array] = {}

    @classmethod
    def of(cls, case: Case) -> Self:
        graph = case.graph
        builder = cls(graph.opset, case.runs, graph.layout)
        for (name, _, dims), feed in zip(graph.inputs, case.feeds, strict=True):
            default = dict(graph.defaults).get(name)
            builder.sources[name] = Source(
                feed, "input", None if dims == feed.shape else dims, default
            )
        for name, tensor, as_node in graph.constants:
            builder.sources[name] = Source(tensor, "node" if as_node else "initializer")
        builder.nodes, builder.is_huge = list(graph.nodes), graph.is_huge
        builder.outputs = [port.name for port in graph.outputs]
        return builder

    def copy(self) -> "GraphBuilder":
        builder = GraphBuilder(self.opset, self.runs, self.layout)
        builder.sources, builder.nodes = dict(self.sources), list(self.nodes)
        builder.outputs, builder.is_huge = list(self.outputs), self.is_huge
        return builder

    def changed(self, sources: Mapping[str, Source] = {}, **fields: object) -> "GraphBuilder":
        builder = self.copy()
        builder.sources.update(sources)
        vars(builder).update(fields)
        return builder

    def with_node(self, old: Node, new: Node) -> "GraphBuilder":
        return self.changed(nodes=[new if node is old else node for node in self.nodes])

    def new_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.sources or any(name in node.outputs for node in self.nodes):
            number += 1
            name = f"{wanted}{number}"
        return name

    def give(self, wanted: str, source: Source) -> str:
        """Add a source, and return its name."""
        name = self.new_name(wanted)
        self.sources[name] = source
        return name

    def replace(self, name: str, tensor: Tensor) -> None:
        """Give a source that no node takes yet another tensor."""
        self.sources[name] = self.sources[name].holding(tensor)
        self._values.pop(name, None)

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return the name of its first output."""
        self.nodes.append(make_node(op, inputs, attributes, self.new_name("y")))
        return self.nodes[-1].output

    def maker(self, name: str) -> Node:
        return next(node for node in self.nodes if name in node.outputs)

    def value(self, name: str) -> Array:
        """Return the oracle's value for a name. Raises what the oracle raises."""
        if name not in self._values:
            if name in self.sources:
                self._values[name] = to_array(self.sources[name].tensor)
            else:
                node = self.maker(name)
                self._values.update(zip(node.outputs, self._results(node), strict=True))
        return self._values[name]

    def _results(self, node: Node) -> tuple[Array, ...]:
        return results_of(compute(node, self.opset, {n: self.value(n) for n in node.inputs if n}))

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
            if not needed.isdisjoint(node.outputs):
                needed.update(node.inputs)
                nodes.append(node)
        inputs, feeds, constants, defaults = [], [], [], []
        for name, (tensor, form, dims, default) in self.sources.items():
            if name not in needed:
                continue
            if form == "input":
                inputs.append(Port(name, tensor.dtype, tensor.shape if dims is None else dims))
                feeds.append(tensor)
                if default and self.sources[name].has_default:
                    defaults.append((name, default))
            else:
                constants.append(Constant(name, tensor, form == "node"))
        ports = tuple(map(Port, names))
        parts = (*nodes[::-1],), (*inputs,), (*constants,), ports
        graph = Graph(*parts, self.opset, (*defaults,), self.layout, self.is_huge)
        return Case(graph, tuple(feeds), self.runs)


def symbolic(name: str, rank: int) -> Dims:
    return tuple(f"{name}_{axis}" for axis in range(rank))


def make_node(op: str, inputs: Iterable[str], attributes: Mapping[str, Any], output: str) -> Node:
    """An attribute of None is left out. Further outputs are named after the first."""
    given = sorted((k, v) for k, v in attributes.items() if v is not None and k != OUTPUTS)
    more = (f"{output}_{number}" for number in range(1, attributes.get(OUTPUTS) or 1))
    return Node(op, tuple(inputs), (output, *more), tuple(given))


def attributes_of(node: Node) -> dict[str, Any]:
    """Return what `make_node` takes to make another like it."""
    count = {OUTPUTS: len(node.outputs)} if spelling_of(node.op).has_many_outputs else {}
    return dict(node.attributes) | count


def data_of(node: Node) -> str:
    return node.inputs[spelling_of(node.op).data_position]


def inputs_of(node: Node, *roles: Role) -> list[str]:
    at = spelling_of(node.op).input
    return [name for i, name in enumerate(node.inputs) if name and at(i).role in roles]


def data_sources(builder: GraphBuilder) -> dict[str, Source]:
    """Return the sources that hold data, as opposed to indices and shapes."""
    names = {name for node in builder.nodes for name in inputs_of(node, Role.DATA)}
    names = names or {name for node in builder.nodes for name in inputs_of(node, Role.OPERAND)}
    return {name: source for name, source in builder.sources.items() if name in names}
