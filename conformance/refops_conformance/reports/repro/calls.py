"""What a script has to know of a backend's task, and what it asks for in return."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from refops_conformance.graph import Graph, Node, Port, Tensor
from refops_conformance.reports.repro.literals import array, listed, quoted


class Task(NamedTuple):
    graph: Graph  # with its outputs declared
    options: Mapping[str, str]
    modes: Sequence[str]  # in which the fault shows
    is_parallel: bool
    is_large: bool
    feeds: Mapping[str, Tensor] = {}

    @property
    def threads(self) -> int:
        return 4 if self.is_parallel else 1

    @property
    def variables(self) -> dict[str, str]:
        """The script's name for each node's output. A user's name could be one of its own."""
        names = [name for node in self.graph.nodes for name in node.outputs]
        are_ours = all(re.fullmatch(r"y[0-9]*(_[0-9]+)?", name) for name in names)
        return {name: name if are_ours else f"y{n}" for n, name in enumerate(names, 1)}

    @property
    def outputs(self) -> list[tuple[str, Port]]:
        return [(self.variables[port.name], port) for port in self.graph.outputs]

    @property
    def is_onnx(self) -> bool:
        return self.graph.nodes[-1].op.startswith("onnx.")

    @property
    def sources(self) -> dict[str, tuple[str, str]]:
        """An expression for each input and constant as an array, and its dtype."""
        fed = {p.name: (f"feeds[{quoted(p.name)}]", p.dtype) for p in self.graph.inputs}
        return fed | {name: (array(t), t.dtype) for name, t, _ in self.graph.constants}

    def nodes(self, tensors: dict[str, str]) -> Iterator[tuple[str, str, list[str], Node]]:
        """Yield each node's variable, operator and inputs, given an expression for each source."""
        known = tensors | self.variables
        for node in self.graph.nodes:
            inputs = [known.get(name, "None") for name in node.inputs]
            yield (
                ", ".join(known[name] for name in node.outputs),
                node.op.partition(".")[2],
                inputs,
                node,
            )

    def returning(self, expression: str) -> str:
        """Return the statement that takes the outputs from a sequence."""
        return f"{listed(variable for variable, _ in self.outputs)} = {expression}"


class Calls(NamedTuple):
    """Statements. They may use `feeds`, and `model` if the graph is ONNX."""

    prepare: list[str]  # once for a graph
    run: list[str]  # leaves an array in the variable of each output
