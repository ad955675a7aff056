"""Run graphs on a library that is called from Python."""

from collections.abc import Mapping
from functools import cache, cached_property, partial
from typing import Any

import ml_dtypes
import numpy as np

from refops_conformance.backends.asking import PROGRAM, ask
from refops_conformance.backends.interface import Modes, Run
from refops_conformance.backends.program import Library, Program, fixed_inputs
from refops_conformance.graph import Graph, Tensor
from refops_conformance.graph.tensors import to_array, to_tensor


class Loaded:
    """A library with the modules that its templates name."""

    def __init__(self, library: Library, **modules: Any) -> None:
        self.library, self._modules = library, modules

    @property
    def modes(self) -> Modes:
        return {mode: partial(self.prepare, call) for mode, call in self.library.modes.items()}

    @cached_property
    def _scope(self) -> dict[str, Any]:
        """Set up in the process that serves, as threads would not survive the fork before it."""
        scope = {"np": np, "ml_dtypes": ml_dtypes, **self._modules}
        execute(list(self.library.setup), scope)
        return scope

    def define(self, graph: Graph, feeds: Mapping[str, Tensor]) -> tuple[Program, dict[str, Any]]:
        """Return the graph's program, and the names among which to execute it."""
        stored = {name: to_array(tensor).copy() for name, tensor, _ in graph.constants}
        program = Program(self.library, graph, feeds, lambda name, _: f"stored[{name!a}]")
        return program, self._scope | {"stored": stored}

    def prepare(self, function: str, graph: Graph, _parallel: bool) -> Run:
        @cache
        def compiled(*fixed: tuple[str, Tensor]) -> Run:
            program, scope = self.define(graph, dict(fixed))
            outputs = [f"y{number}" for number in range(len(graph.outputs))]
            body = [*program.call("function", outputs), f"return [{', '.join(outputs)}]"]
            run = ["def run(feeds):", *(f"    {line}" for line in body)]
            execute([*program.definition, f"function = {function}", *run], scope)
            return partial(ask, scope["run"])

        if not (names := sorted(fixed_inputs(self.library, graph))):
            return compiled()
        return lambda feeds: compiled(*((name, to_tensor(feeds[name])) for name in names))(feeds)


def execute(statements: list[str], scope: dict[str, Any]) -> None:
    ask(exec, compile("\n".join(statements), PROGRAM, "exec"), scope)
