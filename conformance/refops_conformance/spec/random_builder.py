"""The ways in which a tensor can reach a node, and a graph that is built in one such style."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import DEFAULT_OPSET, Case, Dims, Node, Tensor, UsageError
from refops_conformance.graph.tensors import Array, dtype_name, index_list
from refops_conformance.spec.builder import (
    Form,
    GraphBuilder,
    Source,
    attributes_of,
    inputs_of,
    symbolic,
)
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Role, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Arguments
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, ValueKind, fill

FORMS: tuple[Form, ...] = ("input", "initializer", "node")


_MOST_DRAWS = 50


class Redraw(Exception):
    """The choices so far cannot make a valid graph, so the generator draws again."""


REDRAW_ERRORS = (Redraw, InvalidArgument, UnspecifiedResult, UsageError)


class RandomGraphBuilder(GraphBuilder):
    """A builder with its source of choices, and the form in which it takes its arguments."""

    def __init__(self, random: Random, form: Form | None, opset: int = DEFAULT_OPSET) -> None:
        """With no `form`, each argument draws its own."""
        super().__init__(opset)
        self.random = random
        self.form = form
        self.value_kind: ValueKind = "plain"
        # As after an exporter has pooled them: equal constants are one tensor with several uses.
        self._pools = random.chance(25)
        self._tested: set[str] = set()

    @classmethod
    def for_optimisers(cls, random: Random, subject: Spelling) -> "RandomGraphBuilder":
        """Most rewrite rules wait for constant arguments."""
        forms: tuple[Form | None, ...] = (*FORMS[1:2] * 5, *FORMS, "node", None, None)
        return cls(random, random.pick(forms), subject.draw_opset(random, 25))

    def _results(self, node: Node) -> tuple[Array, ...]:
        is_plain = None if node.op in self._tested else spelling_of(node.op).is_plain
        if is_plain and not is_plain(*(self.value(name) for name in node.inputs if name)):
            raise Redraw
        return super()._results(node)

    def data(
        self, dtype: str, shape: Shape, constant: int = 8, open_dims: int = 30, after: int = 0
    ) -> str:
        """Add data. It is constant, or has open dims, in the given percent of cases."""
        random = self.random
        tensor = fill(random, dtype, shape, self.value_kind, after)
        if random.chance(constant):
            return self.give("data", Source(tensor, random.pick(FORMS[1:])))
        name = self.new_name("data")
        dims = self._open(name, shape) if shape and random.chance(open_dims) else None
        return self.give(name, Source(tensor, "input", dims))

    def _open(self, name: str, shape: Shape) -> Dims:
        named = symbolic(name, len(shape))
        style = self.random.below(5)
        if style < 2:
            return named
        if style == 2:
            return (None,) * len(shape)
        axis = 0 if style == 3 else self.random.below(len(shape))
        return (*shape[:axis], named[axis], *shape[axis + 1 :])

    def argument(self, name: str, tensor: Tensor, is_attribute: bool = False) -> str:
        form = self.form or self.random.pick(FORMS)
        if is_attribute or self.opset < 10:  # older runtimes take few arguments at run time
            form = "initializer"
        if form != "input":
            return self._stored(name, Source(tensor, form))
        name = self.new_name(name)
        is_open = tensor.shape and self.random.chance(15)
        dims = symbolic(name, len(tensor.shape)) if is_open else None
        return self.give(name, Source(tensor, form, dims))

    def constant(self, name: str, tensor: Tensor) -> str:
        return self._stored(name, Source(tensor, "node" if self.form == "node" else "initializer"))

    def _stored(self, name: str, source: Source) -> str:
        equal = (n for n, other in self.sources.items() if other == source and self._pools)
        return next(equal, None) or self.give(name, source)

    def integers(self, name: str, values: Sequence[int]) -> str:
        return self.constant(name, index_list(tuple(values)))

    def shape(self, name: str) -> Shape:
        return self.value(name).shape

    def dtype(self, name: str) -> str:
        return dtype_name(self.value(name))

    def axis(self, axis: int, rank: int) -> int:
        """Spell an axis from the front or, where the opset allows it, from the back."""
        return axis - rank if self.opset >= 11 and self.random.chance(30) else axis

    def node(self, op: str, data: str, arguments: Arguments, **attributes: Any) -> str:
        spelling = spelling_of(op)
        self._tested.add(op)
        stored = {each.name for each in spelling.inputs if self.opset < each.attribute_before}
        if own := arguments.get("data"):
            self._refill(data, own)
        inputs = [
            self.argument(name, tensor, name in stored) if tensor else ""
            for name, tensor in arguments.items()
            if name != "data"
        ]
        return self.add(op, *spelling.with_data(data, inputs), **attributes)

    def _is_free(self, name: str) -> bool:
        return name in self.sources and not any(name in node.inputs for node in self.nodes)

    def _refill(self, name: str, tensor: Tensor) -> None:
        if self._is_free(name):
            self.replace(name, tensor)

    def apply(
        self, subject: Spelling, data: str, generator: ArgumentGenerator | None = None
    ) -> str:
        """Add the operator on a value, with any valid arguments. Unused data is made to fit."""
        random, shape, dtype = self.random, self.shape(data), self.dtype(data)
        if subject.near_rank(len(shape)) != len(shape) or dtype not in subject.all_dtypes:
            raise Redraw
        generator = generator or subject.generator_for(random, len(shape), dtype, self.opset)
        if self._is_free(data) and (fitting := generator.fit(random, shape)) != shape:
            self._refill(data, fill(random, dtype, fitting, self.value_kind))
        arguments = generator.draw(random, self.shape(data), self.value_kind)
        if arguments is None:
            raise Redraw
        return self.node(subject.name, data, arguments, **generator.attributes)

    def again(self, node: Node, data: str) -> str:
        """Add a node like this one, on other data."""
        spelling = spelling_of(node.op)
        others = [name for i, name in enumerate(node.inputs) if i != spelling.data_position]
        return self.add(node.op, *spelling.with_data(data, others), **attributes_of(node))

    def case(self, *outputs: str) -> Case:
        """A node's further outputs are the graph's too, unless another node takes them."""
        nodes = super().case(*outputs).graph.nodes if any(n.outputs[1:] for n in self.nodes) else ()
        taken = {name for node in nodes for name in node.inputs}
        more = (name for node in nodes for name in node.outputs[1:] if name not in taken)
        return super().case(*outputs, *more)


def until_valid(build: Callable[[Random], Case]) -> Callable[[Random], Iterator[Case]]:
    """Draw until the oracle accepts the graph. Yield it, and runs of it with other feeds."""

    def draw(random: Random) -> Iterator[Case]:
        for _ in range(_MOST_DRAWS):
            try:
                case = build(random)
            except REDRAW_ERRORS:
                continue
            yield case
            yield from run_again(random, case)
            return

    return draw


def run_again(random: Random, case: Case) -> Iterator[Case]:
    """Yield the same graph with other data, and with longer and shorter open dims.

    The graph may not be valid for another shape; such cases are left out later.
    """
    ports = case.graph.inputs
    fixed = {name for node in case.graph.nodes for name in inputs_of(node, Role.OPERAND)}
    data = [
        i for i, port in enumerate(ports) if port.name.startswith("data") and port.name not in fixed
    ]
    if not data:
        return
    has_open_dims = any(not isinstance(dim, int) for i in data for dim in ports[i].dims)
    for growth in random.shuffled((random.between(1, 3), -1)) if has_open_dims else (0,):
        feeds = list(case.feeds)
        for i in data:
            pairs = zip(ports[i].dims, feeds[i].shape, strict=True)
            shape = tuple(n if isinstance(dim, int) else max(n + growth, 1) for dim, n in pairs)
            feeds[i] = fill(random, ports[i].dtype, shape, after=1 + 10 * i)
        yield case._replace(feeds=tuple(feeds))
