"""A graph that is being grown. The oracle gives each node's values as the node is added."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from refops_conformance.graph import Case, Dims, Tensor
from refops_conformance.graph.bodies import bodies_of, every_node, local_names
from refops_conformance.operators.shared.spans import INT64_MAX
from refops_conformance.spec.bodies import exact_results
from refops_conformance.spec.builder import Form, GraphBuilder, Source, make_node
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, REDRAW_ERRORS, RandomGraphBuilder, Redraw
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape

MOST_NODES = 20
_MOST_ELEMENTS, _MOST_RANK = 800, 6
# A fixed list, so that a new operator does not change the cases of the others. Those for which
# optimisers have the most rules come most often.
_PARTNERS = {
    16: "Slice Transpose",
    10: "Reshape Concat Gather",
    8: "Unsqueeze Squeeze Pad Expand",
    5: "Split Tile",
    3: "Flatten Where ScatterND",
    2: "GatherND GatherElements ScatterElements Trilu DepthToSpace SpaceToDepth",
    1: "Shape Size Range NonZero Compress CenterCropPad ReverseSequence OneHot EyeLike",
}


@cache
def partners(opset: int) -> list[Spelling]:
    every = [
        spelling_of(f"onnx.{name}") for n, names in _PARTNERS.items() for name in names.split() * n
    ]
    return [each for each in every if each.exists_at(opset)]


class Growth(RandomGraphBuilder):
    def __init__(
        self, random: Random, form: Form | None, opset: int, palette: Sequence[Spelling]
    ) -> None:
        """`palette` are the operators that it mostly uses. Few of them meet each other often."""
        super().__init__(random, form, opset)
        self.palette = palette
        self.pool: list[str] = []  # the values to build on, oldest first
        self.numbers: list[int] = []  # that its arguments have
        self.is_dynamic = random.chance(33)
        self.may_be_empty = random.chance(9)
        self.computed_percent = random.pick(
            (0, 0, 25, 60, 60) if self.is_dynamic else (0,) * 7 + (30,)
        )  # of the arguments
        self._symbols: dict[int, list[str]] = {}  # by length
        self._names: set[str] = set()
        self._elements = 0

    def new_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._names:
            number += 1
            name = f"{wanted}{number}"
        return name

    def _taken(self, wanted: str) -> str:
        """A name is never given twice, so what is known of a withdrawn node does no harm."""
        self._names.add(name := self.new_name(wanted))
        return name

    def adopt(self, case: Case) -> None:
        """Take over the sources of another graph, and leave its other names unused."""
        graph = case.graph
        self.sources = GraphBuilder.of(case).sources
        self.pool = [name for name in self.sources if name.startswith("data")]
        bodies = [body for node in every_node(graph.nodes) for body in bodies_of(node).values()]
        self._names = {*self.sources, *(name for body in bodies for name in local_names(body))}
        self._names |= {dim for port in graph.inputs for dim in port.dims if isinstance(dim, str)}

    def give(self, wanted: str, source: Source) -> str:
        self.sources[name := self._taken(wanted)] = source
        return name

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        node = make_node(op, inputs, attributes, self.new_name("y"))
        results = exact_results(node, self.opset, {n: self.value(n) for n in inputs if n})
        for result in results:
            size = result.size or math.prod(filter(None, result.shape))
            is_modest = size <= _MOST_ELEMENTS and result.ndim <= _MOST_RANK
            if not (is_modest and (result.size or self.may_be_empty)):
                raise Redraw
        self._values.update(zip(node.outputs, results, strict=True))
        self._names.add(node.output)
        self.nodes.append(node)
        return node.output

    def attempt(self, step: Callable[..., str], *arguments: Any) -> str | None:
        """Return the step's result. If it is not valid, withdraw the step."""
        nodes, pool = len(self.nodes), len(self.pool)
        try:
            result = step(self, *arguments)
            if len(self.nodes) <= MOST_NODES:
                return result
        except REDRAW_ERRORS:
            pass
        del self.nodes[nodes:], self.pool[pool:]
        return None

    def keep(self, value: str) -> str:
        """Add the value to the pool, after the other outputs of its node."""
        if value not in self.pool:
            siblings = () if value in self.sources else self.maker(value).outputs
            others = [name for name in siblings if name != value and name not in self.pool]
            self.pool += [*(others if self.random.chance(85) else ()), value]
        return value

    def some_value(self) -> str:
        """Mostly the newest. A value of few elements can show few faults."""
        random = self.random
        value = self.pool[-1] if random.chance(72) else random.pick(self.pool)
        if self.value(value).size < 3 and random.chance(60):
            return random.pick([name for name in self.pool if self.value(name).size > 2] or [value])
        return value

    def more_data(self, dtype: str, shape: Shape, constant: int = 40) -> str:
        """Its values differ from those of the data so far."""
        self._elements += math.prod(shape)
        return self.data(dtype, shape, constant, 100 * self.is_dynamic, self._elements % 90)

    def stored(self, name: str, tensor: Tensor) -> str:
        """Add data with these values."""
        form = self.random.pick(("input", "input", *FORMS))
        dims = self._open(name, tensor.shape) if self.is_dynamic and form == "input" else None
        return self.give(name, Source(tensor, form, dims))

    def _open(self, name: str, shape: Shape) -> Dims:
        """Dims of one length mostly share a symbol, and at times only happen to be equal."""
        random, is_first = self.random, not self._symbols
        percent = random.pick((100, 100, 50))
        dims: list[int | str | None] = []
        for length in shape:
            symbols = self._symbols.get(length)
            if symbols and random.chance(60):
                dims.append(random.pick(symbols))
            elif random.chance(percent if is_first else 40):
                dims.append(None if random.chance(15) else self._taken("n"))
            else:
                dims.append(length)
            if isinstance(dim := dims[-1], str):
                self._symbols.setdefault(length, []).append(dim)
        return tuple(dims)

    def number(self, shape: Shape, near: int) -> int:
        """Draw a number to put in the place of `near`, which may coincide with another."""
        random = self.random
        length = random.pick(shape or (1,))
        known = random.pick(self.numbers or (1,))
        other = random.pick(self.shape(random.pick(self.pool)) or (1,))
        ends = (0, 1, -1, length, -length, length - 1, length // 2, INT64_MAX)
        nearby = (near + 1, near - 1, -near, near - length, known + random.pick((1, -1)))
        number = random.pick((known, known, other, other, random.pick(ends), *nearby[:2], *nearby))
        return max(-INT64_MAX - 1, min(number, INT64_MAX))
